#include "inputs/manifests/documents.h"

#include <algorithm>
#include <filesystem>
#include <list>
#include <map>
#include <tuple>

#include "base/formats/json_writer.h"
#include "base/text/text.h"
#include "inputs/manifests/file.h"

namespace headroom::inputs {
namespace {

void take_template(Document& rollout, Document& source) {
  const JsonView spec = source.json["spec"];
  const JsonView pod = source.id.kind == "PodTemplate" ? source.json["template"] : spec["template"];
  if (!pod) return;
  Json ours = Json::parse(rollout.json.dump());
  ours["spec"]["template"] = Json::parse(pod.dump());
  if (!rollout.json["spec"]["selector"] && spec["selector"])
    ours["spec"]["selector"] = Json::parse(spec["selector"].dump());
  const std::string_view scale_down = rollout.json["spec"]["workloadRef"]["scaleDown"].view();
  if (spec && !scale_down.empty() && scale_down != "never") {
    Json emptied = Json::parse(source.json.dump());
    emptied["spec"]["replicas"] = 0;
    source = source.with_json(to_text(emptied));
  }
  rollout = rollout.with_json(to_text(ours));
}

namespace fs = std::filesystem;

constexpr std::string_view kList = "List";

Result<std::vector<std::string>> manifest_files(const std::string& folder) {
  std::vector<std::string> files;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string extension = lowercase(entry->path().extension().string());
    std::error_code unreadable;
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if ((extension == ".yaml" || extension == ".yml" || extension == ".json") &&
               entry->is_regular_file(unreadable)) {
      files.push_back(entry->path());
    }
  }
  if (error) return fail("cannot read the folder {}: {}", folder, error.message());
  if (files.empty()) return fail("the folder {} has no .yaml, .yml or .json files", folder);
  std::ranges::sort(files);
  return files;
}

bool looks_like_a_manifest(const Document& document) {
  const JsonView json = document.json;
  return document.pod || (json.is_object() && (json["kind"] || json["metadata"]));
}

void decode_identity(Document& document) {
  const JsonView json = document.json;
  if (!json.is_object()) json.reject("this is not a Kubernetes object, which is a map with a kind");
  if (json["kind"]) document.id.kind = json["kind"].string();
  if (json["apiVersion"]) document.id.api_version = json["apiVersion"].string();
  if (document.id.kind.empty()) json.reject("kind is required");
  if (document.id.api_version.empty()) json.reject("apiVersion is required");
  const kube::ObjectKey key = kube::decode_key(json);
  document.id.name = key.name;
  document.ns = key.ns.empty() ? "default" : key.ns;
}

// `document` arrives with the kind that a typed list implies for its items, if any. `items` are those that
// were taken out of it.
Result<> unpack(Document document, std::list<Document> items, std::vector<Document>& objects) {
  if (document.pod) {
    objects.push_back(std::move(document));
    return {};
  }
  bool is_list = false;
  const Result<std::vector<JsonView>> inside = try_decode([&] {
    const JsonView json = document.json;
    if (json.is_object() && !json["kind"] && document.id.kind.empty() && (!items.empty() || json["items"]))
      json.reject("kind is required, and kubectl prints it after the items; the file may be cut off");
    decode_identity(document);
    is_list = document.id.kind.ends_with(kList) && document.id.name.empty();
    return is_list ? document.json["items"].items() : std::vector<JsonView>();
  });
  if (!inside) return fail("{}: {}", document.place, inside.error().message);
  if (!is_list) {
    objects.push_back(std::move(document));
    return {};
  }

  for (const JsonView item : *inside) items.push_back({.json = item.as_root(), .storage = document.storage});
  const std::string kind = document.id.kind.substr(0, document.id.kind.size() - kList.size());
  for (size_t number = 1; !items.empty(); ++number, items.pop_front()) {
    Document& item = items.front();
    item.place = fmt::format("{}, item {}", document.place, number);
    if (!item.pod) item.id = {kind.empty() ? "" : document.id.api_version, kind};
    if (Result<> unpacked = unpack(std::move(item), {}, objects); !unpacked) return unpacked;
  }
  return {};
}

Result<> read_into(Documents& documents, const std::string& path, bool found_in_folder) {
  const std::string name = path == "-" ? "standard input" : one_line(path);
  Result<std::list<FileDocument>> parsed = read_manifest_file(path == "-" ? "/dev/stdin" : path, name);
  if (!parsed) return fail(parsed.error());
  if (parsed->empty() && !found_in_folder) return fail("{} is empty", name);
  if (found_in_folder && std::ranges::none_of(*parsed, looks_like_a_manifest, &FileDocument::root)) {
    documents.foreign_files.push_back(name);
    return {};
  }
  size_t number = 0;
  for (FileDocument& each : *parsed) {
    each.root.place = parsed->size() == 1 ? name : fmt::format("{}, document {}", name, ++number);
    Result<> unpacked = unpack(std::move(each.root), std::move(each.items), documents.objects);
    if (!unpacked) return unpacked;
  }
  return {};
}

// An autoscaler's content gets it too, since `adopt` and `tune` print that. Throws DecodeError.
void give_namespace(Document& document, const std::string& ns) {
  if (document.pod || !kube::decode_key(document.json).ns.empty()) return;
  document.ns = ns;
  if (!document.id.kind.ends_with("Autoscaler") || document.id.name.empty()) return;
  Json json = Json::parse(document.json.dump());
  json["metadata"]["namespace"] = ns;
  document = document.with_json(to_text(json));
}

}  // namespace

std::optional<kube::Reference> workload_ref_of(const Document& document) {
  if (document.id.kind != "Rollout" || document.id.group() != "argoproj.io") return std::nullopt;
  const auto reference =
      try_decode([&] { return kube::decode_reference(document.json["spec"]["workloadRef"]); });
  return reference && !reference->name.empty() ? std::optional(*reference) : std::nullopt;
}

void follow_workload_refs(std::vector<Document>& documents) {
  std::map<std::tuple<std::string, std::string, std::string>, Document*> by_name;
  for (Document& document : documents) {
    if (!document.pod) by_name[{document.ns, document.id.kind, document.id.name}] = &document;
  }
  for (Document& document : documents) {
    const std::optional<kube::Reference> reference = workload_ref_of(document);
    if (!reference) continue;
    const auto source = by_name.find({document.ns, reference->kind, reference->name});
    // A source that is malformed is reported when it is read itself.
    if (source != by_name.end()) std::ignore = try_decode([&] { take_template(document, *source->second); });
  }
}

std::string Document::title() const {
  return fmt::format("{}: {}{}", place, one_line(id.kind), id.name.empty() ? "" : " " + quote(id.name));
}

Document Document::with_json(std::string_view text) const {
  const auto parser = std::make_shared<JsonParser>();
  return {place, id, ns, parser->parse(text), parser};
}

Result<Documents> read_documents(const std::vector<std::string>& paths, const std::string& ns) {
  Documents documents;
  for (const std::string& path : paths) {
    std::error_code unreadable;  // Reading it as a file gives the reason.
    const bool is_folder = path != "-" && fs::is_directory(path, unreadable);
    const Result<std::vector<std::string>> files = is_folder ? manifest_files(path) : std::vector{path};
    if (!files) return fail(files.error());
    for (const std::string& file : *files) {
      if (const Result<> read = read_into(documents, file, is_folder); !read) return fail(read.error());
    }
  }
  for (Document& document : documents.objects) {
    if (ns.empty()) break;
    if (const Result<> given = try_decode([&] { give_namespace(document, ns); }); !given)
      return fail("{}: {}", document.title(), given.error().message);
  }
  follow_workload_refs(documents.objects);
  return documents;
}

}  // namespace headroom::inputs
