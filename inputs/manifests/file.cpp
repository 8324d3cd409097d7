#include "inputs/manifests/file.h"

#include <algorithm>
#include <vector>

#include "base/formats/yaml.h"
#include "base/text/text.h"
#include "inputs/manifests/admission.h"
#include "inputs/manifests/stream.h"

namespace headroom::inputs {
namespace {

constexpr size_t kLargestReadAtOnce = size_t{256}
                                      << 10U;  // yaml-cpp takes many times the memory of the text.
constexpr size_t kBatchSize = size_t{1} << 20U;
constexpr size_t kMostObjects = 2'000'000;
constexpr size_t kMostKeptText = size_t{1} << 30U;

// A pod from a cluster needs no admission, and so nothing from other objects. One that has a fault stays as
// JSON, for the command to report if it has a use for it. Throws DecodeError.
bool decode_early(JsonView json, Document& document) {
  if (!json.is_object() || json["kind"].view() != "Pod" || json["apiVersion"].view() != "v1") return false;
  const JsonView metadata = json["metadata"];
  if (!metadata["uid"] || metadata["namespace"].view().empty()) return false;
  check_name(metadata, "name", NameRule::Subdomain);
  check_name(metadata, "namespace", NameRule::Label);
  check_labels(metadata["labels"]);
  document.pod = std::make_shared<const kube::Pod>(kube::decode_pod(json));
  document.id = {"v1", "Pod", document.pod->meta.key.name};
  document.ns = document.pod->meta.key.ns;
  return true;
}

// Objects share parsers, since a parser takes more memory than most objects.
class Collector {
 public:
  Result<> add(Piece piece, std::string_view text) {
    if (++count_ > kMostObjects) return fail("there are more objects than the limit of {}", kMostObjects);
    const Result<JsonView> json = try_decode([&] { return scratch_.parse(text); });
    if (!json) return fail(json.error());
    if (!is_open_) documents_.emplace_back();
    is_open_ = piece == Piece::Item;
    Document& document = is_open_ ? documents_.back().items.emplace_back() : documents_.back().root;
    if (try_decode([&] { return decode_early(*json, document); }).value_or(false)) return {};

    kept_ += text.size();
    if (kept_ > kMostKeptText)
      return fail("the objects other than a cluster's pods pass the limit of {} GiB", kMostKeptText >> 30U);
    batch_ += batch_.empty() ? '[' : ',';
    batch_ += text;
    waiting_.push_back(&document);
    return batch_.size() < kBatchSize ? Result<>() : parse_batch();
  }

  Result<std::list<FileDocument>> finish() {
    if (const Result<> parsed = parse_batch(); !parsed) return fail(parsed.error());
    return std::move(documents_);
  }

 private:
  Result<> parse_batch() {
    if (waiting_.empty()) return {};
    return try_decode([&] {
      batch_ += ']';
      const auto parser = std::make_shared<JsonParser>();
      const std::vector<JsonView> values = parser->parse(batch_).items();
      for (size_t i = 0; i < waiting_.size(); ++i) {
        waiting_[i]->json = values.at(i).as_root();
        waiting_[i]->storage = parser;
      }
      waiting_.clear();
      batch_.clear();
    });
  }

  std::list<FileDocument> documents_;
  bool is_open_ = false;  // The last document has only its items so far.
  JsonParser scratch_;
  std::string batch_;
  std::vector<Document*> waiting_;  // For each value of the batch.
  size_t count_ = 0;
  size_t kept_ = 0;
};

// YAML's flow style starts with a brace too, but seldom quotes its keys.
bool starts_as_json(std::string_view text) {
  for (const char expected : {'{', '"'}) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
    if (!text.starts_with(expected)) return false;
    text.remove_prefix(1);
  }
  return true;
}

Result<std::list<FileDocument>> read_in_pieces(BlockReader& reader) {
  Collector collector;
  const PieceSink sink = [&](Piece piece, std::string_view json) { return collector.add(piece, json); };
  const Result<> split = starts_as_json(reader.start()) ? split_json(reader, sink) : split_yaml(reader, sink);
  if (!split) return fail(split.error());
  return collector.finish();
}

Result<std::list<FileDocument>> read_at_once(const std::string& text) {
  Result<std::vector<std::string>> texts = std::vector{text};
  if (!decode_json(text, [](JsonView) {})) texts = yaml_to_json(text);
  if (!texts) return fail(texts.error());
  Collector collector;
  for (const std::string& json : *texts) {
    if (const Result<> added = collector.add(Piece::Document, json); !added) return fail(added.error());
  }
  return collector.finish();
}

bool has_a_list_from_kubectl(std::string_view text) {
  return text.find("\nitems:") != std::string_view::npos ||
         text.find("\n    \"items\": [") != std::string_view::npos;
}

// yaml-cpp would refuse these too, and may take gigabytes to find that out.
bool is_final(std::string_view error) {
  return error.ends_with(kCutOff) || error.find("the limit of") != std::string_view::npos ||
         error.find("too deep") != std::string_view::npos;
}

// From a dump that was saved together with standard error.
bool starts_with_a_message(std::string_view text) {
  const bool is_logged = text.size() > 5 && (text[0] == 'E' || text[0] == 'W' || text[0] == 'I') &&
                         std::ranges::all_of(text.substr(1, 4), is_digit) && text[5] == ' ';
  return is_logged || text.starts_with("Warning: ") || text.starts_with("Error from server");
}

}  // namespace

Result<std::list<FileDocument>> read_manifest_file(const std::string& path, const std::string& name) {
  BlockReader reader(path, name);
  if (reader.failure()) return fail("cannot read {}: {}", name, *reader.failure());
  const std::string_view text = reader.start();
  if (text.starts_with("\x1F\x8B"))
    return fail("{} is compressed; pipe it through zcat, and give -f -", name);
  const bool at_once = text.size() <= kLargestReadAtOnce && !has_a_list_from_kubectl(text);
  auto documents = at_once ? read_at_once(std::string(text)) : read_in_pieces(reader);
  // yaml-cpp is the more lenient, and its errors name what a paste has left in a file.
  if (!documents && !at_once && reader.start_is_all() && !is_final(documents.error().message))
    documents = read_at_once(std::string(text));
  if (documents) return documents;
  return fail("{}: {}{}", name, documents.error().message,
              starts_with_a_message(text) ? " (line 1 is a message from kubectl; remove it)" : "");
}

}  // namespace headroom::inputs
