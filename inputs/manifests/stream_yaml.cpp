// libyaml gives a file's events one by one, and many times as fast as yaml-cpp.

#include <algorithm>
#include <map>
#include <new>
#include <utility>

#include <yaml.h>

#include "base/formats/json_writer.h"
#include "base/formats/yaml.h"
#include "inputs/manifests/stream.h"

namespace headroom::inputs {
namespace {

int read_for_libyaml(void* reader, unsigned char* buffer, size_t size, size_t* given) {
  BlockReader& blocks = *static_cast<BlockReader*>(reader);
  const std::string_view block = blocks.next(size);
  std::ranges::copy(block, buffer);
  *given = block.size();
  return blocks.failure() ? 0 : 1;
}

std::string name_of_anchor(const yaml_char_t* anchor) {
  return anchor == nullptr ? "" : reinterpret_cast<const char*>(anchor);
}

// Throws DecodeError.
class YamlSplitter {
 public:
  YamlSplitter(BlockReader& reader, const PieceSink& sink) : reader_(reader), sink_(sink) {
    if (yaml_parser_initialize(&parser_) == 0) throw std::bad_alloc();
    yaml_parser_set_input(&parser_, read_for_libyaml, &reader_);
  }
  YamlSplitter(const YamlSplitter&) = delete;
  YamlSplitter& operator=(const YamlSplitter&) = delete;
  ~YamlSplitter() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  void run() {
    while (advance() != YAML_STREAM_END_EVENT) {
      if (event_.type != YAML_DOCUMENT_START_EVENT) continue;
      anchors_.clear();
      anchored_ = 0;
      cost_ = 0;
      advance();
      if (const Json document = node(0); !document.is_null()) hand_over(Piece::Document, document);
    }
  }

 private:
  struct Anchored {
    Json value;
    size_t cost = 0;
    int levels = 0;  // Below the value itself.
  };

  [[noreturn]] void refuse(std::string_view cause) const {
    throw DecodeError(fmt::format("line {}: {}", event_.start_mark.line + 1, cause));
  }

  yaml_event_type_t advance() {
    yaml_event_delete(&event_);
    if (yaml_parser_parse(&parser_, &event_) != 0) return event_.type;
    const std::string cause = reader_.failure().value_or(parser_.problem == nullptr ? "" : parser_.problem);
    // Characters are checked a block ahead of the line that is being parsed.
    if (parser_.error == YAML_READER_ERROR)
      throw DecodeError(fmt::format("line {} or soon after: {}", parser_.mark.line + 1, cause));
    const bool at_end = parser_.eof != 0 && parser_.unread <= 1;  // libyaml adds a zero to the text.
    throw DecodeError(fmt::format("line {}, column {}: {}{}", parser_.problem_mark.line + 1,
                                  parser_.problem_mark.column + 1, cause,
                                  at_end ? "; the file may be cut off" : ""));
  }

  void hand_over(Piece piece, const Json& value) {
    if (const Result<> taken = sink_(piece, to_text(value)); !taken) refuse(taken.error().message);
    reader_.end_object();
  }

  [[noreturn]] void refuse_expansion() const {
    refuse(fmt::format("with its aliases written out it passes the limit of {} MiB",
                       kLargestExpandedYaml >> 20U));
  }

  void spend(size_t cost, int depth) {
    if (depth > kDeepestYaml) refuse(fmt::format("nested deeper than the limit of {} levels", kDeepestYaml));
    deepest_ = std::max(deepest_, depth);
    cost_ += cost;
    if (cost_ > kLargestExpandedYaml) refuse_expansion();
  }

  std::string scalar_text() const {
    return {reinterpret_cast<const char*>(event_.data.scalar.value), event_.data.scalar.length};
  }

  std::string anchor() const {
    if (event_.type == YAML_SCALAR_EVENT) return name_of_anchor(event_.data.scalar.anchor);
    return name_of_anchor(event_.type == YAML_MAPPING_START_EVENT ? event_.data.mapping_start.anchor
                                                                  : event_.data.sequence_start.anchor);
  }

  // From the event that starts it to the one that ends it.
  Json node(int depth) {
    if (event_.type == YAML_ALIAS_EVENT) return alias(depth);
    const std::string name = anchor();
    if (name.empty()) return content(depth);
    const size_t cost_before = cost_;
    const int deepest_before = std::exchange(deepest_, depth);
    Json value = content(depth);
    anchored_ += cost_ - cost_before + name.size();
    if (anchored_ > kLargestExpandedYaml) refuse_expansion();
    anchors_[name] = {value, cost_ - cost_before, deepest_ - depth};
    deepest_ = std::max(deepest_, deepest_before);
    return value;
  }

  Json alias(int depth) {
    constexpr size_t kMostGrowth = 64;  // Keeps a file's cost in proportion to its size.
    const auto found = anchors_.find(name_of_anchor(event_.data.alias.anchor));
    if (found == anchors_.end()) refuse("the referenced anchor is not defined");
    spend(found->second.cost, depth + found->second.levels);
    aliased_ += found->second.cost;
    if (aliased_ > kLargestExpandedYaml + (kMostGrowth * reader_.position())) refuse_expansion();
    return found->second.value;
  }

  Json content(int depth) {
    constexpr size_t kCostOfANode = 32;
    spend(kCostOfANode, depth);
    if (event_.type == YAML_MAPPING_START_EVENT) return map(depth);
    if (event_.type == YAML_SEQUENCE_START_EVENT) {
      Json items = Json::array();
      while (advance() != YAML_SEQUENCE_END_EVENT) items.push_back(node(depth + 1));
      return items;
    }
    std::string text = scalar_text();
    spend(text.size(), depth);
    if (event_.data.scalar.style != YAML_PLAIN_SCALAR_STYLE || event_.data.scalar.tag != nullptr) return text;
    if (text.empty() || text == "~" || text == "null" || text == "Null" || text == "NULL") return nullptr;
    return type_plain_scalar(text);
  }

  Json map(int depth) {
    Json fields = Json::object();
    while (advance() != YAML_MAPPING_END_EVENT) {
      if (event_.type != YAML_SCALAR_EVENT) refuse("a key must be plain text");
      const std::string key = scalar_text();
      spend(key.size(), depth);
      // Dumps that were joined with no --- between them.
      if (depth == 0 && key == "apiVersion" && fields.contains(key) && fields.contains("kind"))
        hand_over(Piece::Document, std::exchange(fields, Json::object()));
      advance();
      if (depth == 0 && key == "items" && event_.type == YAML_SEQUENCE_START_EVENT && anchor().empty()) {
        hand_over_items();
      } else if (key == "<<") {
        merge(node(depth + 1), fields);
      } else {
        fields[key] = node(depth + 1);
      }
    }
    return fields;
  }

  void merge(const Json& value, Json& fields) const {
    for (const Json& source : value.is_array() ? value : Json::array({value})) {
      if (!source.is_object()) refuse("<< merges only maps");
      fields.insert(source.begin(), source.end());
    }
  }

  void hand_over_items() {
    const size_t cost_of_document = cost_;
    while (advance() != YAML_SEQUENCE_END_EVENT) {
      hand_over(Piece::Item, node(2));
      cost_ = cost_of_document;
    }
  }

  BlockReader& reader_;
  const PieceSink& sink_;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
  std::map<std::string, Anchored> anchors_;
  size_t cost_ = 0;      // Of the object that is being read.
  size_t anchored_ = 0;  // In this document.
  size_t aliased_ = 0;   // In the file.
  int deepest_ = 0;
};

}  // namespace

Result<> split_yaml(BlockReader& reader, const PieceSink& sink) {
  return try_decode([&] { YamlSplitter(reader, sink).run(); });
}

}  // namespace headroom::inputs
