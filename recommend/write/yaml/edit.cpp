#include "recommend/write/yaml/edit.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/formats/json_writer.h"
#include "base/formats/yaml.h"
#include "base/text/text.h"
#include "recommend/write/yaml/source.h"

namespace headroom::recommend {
namespace {

using yaml::Node;
using Kind = Node::Kind;

bool has_typed_value(const Node& node) {
  return node.typed || std::ranges::any_of(node.children, has_typed_value);
}

// Walks a document beside its present and its wanted value, and collects the changes to its text.
class Editor {
 public:
  explicit Editor(std::string_view text) : text_(text), source_(text), style_(yaml::Style::of(source_)) {}

  std::string run(const Json& present, const Json& wanted) {
    if (source_.root().kind == Kind::Null)
      splices_.push_back({text_.size(), text_.size(), new_document(wanted)});
    else
      visit(source_.root(), nullptr, present, wanted);
    std::ranges::stable_sort(splices_, {}, &Splice::from);
    std::string edited;
    size_t done = 0;
    for (const Splice& splice : splices_) {
      if (splice.from < done) throw yaml::Unsupported("two changes overlap");
      edited.append(text_.substr(done, splice.from - done)).append(splice.text);
      done = splice.to;
    }
    return edited.append(text_.substr(done));
  }

 private:
  struct Splice {
    size_t from = 0;
    size_t to = 0;
    std::string text;
  };

  struct Change {
    const Json* present = nullptr;
    const Json* wanted = nullptr;
  };

  std::string new_document(const Json& wanted) const {
    const bool at_line_start = text_.empty() || text_.ends_with('\n');
    return style_.block(wanted, "").substr(at_line_start ? style_.line_end.size() : 0) + style_.line_end;
  }

  // Even what stays is visited, since an alias in it may refer to what does not.
  void visit(const Node& node, const Node* parent, const Json& present, const Json& wanted) {
    if (node.kind == Kind::Alias) {
      const auto changed = anchors_.find(node.anchor);
      if (wanted != (changed == anchors_.end() ? present : *changed->second.wanted))
        replace(node, parent, wanted);
      return;
    }
    if (node.anchor != 0 && present != wanted) anchors_[node.anchor] = {&present, &wanted};
    if (node.children.empty()) {
      if (present != wanted) replace(node, parent, wanted);
    } else if (present.type() != wanted.type() || wanted.size() < present.size()) {
      throw yaml::Unsupported("a value would have to be removed");
    } else if (node.kind == Kind::Map) {
      visit_map(node, present, wanted);
    } else {
      for (size_t i = 0; i < present.size(); ++i) visit(node.children.at(i), &node, present[i], wanted[i]);
      append(node,
             Json(Json::array_t(wanted.begin() + static_cast<ptrdiff_t>(present.size()), wanted.end())));
    }
  }

  void visit_map(const Node& map, const Json& present, const Json& wanted) {
    Json inherited = Json::object();
    std::set<std::string> own;
    for (size_t i = 0; i + 1 < map.children.size(); i += 2) {
      const std::string& key = map.children[i].scalar;
      const Node& value = map.children[i + 1];
      if (key == "<<") {
        visit_merge(value, map, wanted, inherited);
      } else if (wanted.contains(key) && present.contains(key)) {
        if (!own.insert(key).second && present[key] != wanted[key])
          throw yaml::Unsupported(fmt::format("the key {} is there twice", quote(key)));
        if (!is_overridden(map, i)) visit(value, &map, present[key], wanted[key]);
      }
    }
    Json added = Json::object();
    for (const auto& [key, value] : wanted.items()) {
      const Json& without = inherited.contains(key) ? inherited : present;
      if (!own.contains(key) && (!without.contains(key) || without[key] != value)) added[key] = value;
    }
    append(map, added);
  }

  static bool is_overridden(const Node& map, size_t key) {
    for (size_t i = key + 2; i < map.children.size(); i += 2) {
      if (map.children[i].scalar == map.children[key].scalar) return true;
    }
    return false;
  }

  // Collects what a merge key brings in from anchors that change. A key of its own can override any of that,
  // but cannot take a key away. So where the anchor gains one that is not wanted, its old value is written
  // out.
  void visit_merge(const Node& merged, const Node& parent, const Json& wanted, Json& inherited) {
    if (merged.kind == Kind::Sequence) {
      for (const Node& each : merged.children) visit_merge(each, merged, wanted, inherited);
    }
    const auto changed = anchors_.find(merged.anchor);
    if (merged.kind != Kind::Alias || changed == anchors_.end()) return;
    const Json& brought = *changed->second.wanted;
    for (const auto& [key, value] : brought.items()) {
      if (!wanted.contains(key)) return replace(merged, &parent, *changed->second.present);
    }
    inherited.insert(brought.begin(), brought.end());
  }

  // That of a scalar, or of the last one in a map or a sequence.
  yaml::Style style_at(const Node& node, const Node* around) const {
    yaml::Style style = style_;
    style.quotes_keys =
        around != nullptr && around->flow && source_.at(around->children.front().start) == '"';
    const Node& example = node.children.empty() ? node : node.children.back();
    const char first = source_.at(example.start);
    // A number in quotes has them only to be text.
    if (example.kind == Kind::Scalar && (first == '"' || first == '\'') &&
        (&example == &node || first == '\'' || !parse_double(example.scalar)))
      style.quote = first;
    return style;
  }

  // Where each entry of a flow map or sequence has a line of its own, their indentation.
  std::optional<std::string> entry_indentation(const Node& collection) const {
    const size_t last = collection.children.size() - (collection.kind == Kind::Map ? 2 : 1);
    const size_t start = collection.children[last].start;
    if (!source_.starts_line(start)) return std::nullopt;
    return std::string(source_.indentation(start));
  }

  void replace(const Node& node, const Node* parent, const Json& wanted) {
    if (node.typed || (node.kind == Kind::Alias && has_typed_value(source_.root())))
      throw yaml::Unsupported("a value has a tag such as !!int");
    const yaml::Style style = style_at(node, parent);
    const size_t end = source_.end(node);
    if (node.kind == Kind::Scalar && source_.at(node.start) == '|' && wanted.is_string()) {
      replace_literal(node, wanted.get<std::string>());
    } else if (parent != nullptr && parent->kind == Kind::Map && !parent->flow && wanted.is_structured() &&
               !wanted.empty()) {
      size_t start = node.start;
      while (source_.at(start - 1) == ' ') --start;
      splices_.push_back({start, end, ""});
      insert(source_.line_end(end), style.below_key(wanted, std::string(source_.column(parent->start), ' ')));
    } else {
      const auto indent = parent != nullptr && parent->flow ? entry_indentation(*parent) : std::nullopt;
      splices_.push_back(
          {node.start, end, (node.kind == Kind::Null ? " " : "") + style.flow(wanted, indent)});
    }
  }

  void replace_literal(const Node& node, std::string_view wanted) {
    const size_t start = source_.literal_start(node);
    const std::string indent(source_.indentation(start));
    std::vector<std::string> lines;
    for (const std::string_view line : split(trim(wanted), '\n'))
      lines.push_back((line.empty() || lines.empty() ? "" : indent) + std::string(line));
    splices_.push_back({start, source_.end(node), join(lines, style_.line_end)});
  }

  void append(const Node& collection, const Json& entries) {
    if (entries.empty()) return;
    const yaml::Style style = style_at(collection, collection.kind == Kind::Map ? &collection : nullptr);
    if (collection.flow)
      append_in_flow(collection, entries, style);
    else
      insert(source_.block_end(collection),
             style.block(entries, std::string(source_.column(collection.start), ' ')));
  }

  void append_in_flow(const Node& collection, const Json& entries, yaml::Style style) {
    style.quotes_keys |= source_.root().flow && source_.at(source_.root().children.front().start) == '"';
    const std::optional<std::string> indent = entry_indentation(collection);
    const std::string gap = indent ? style.line_end + *indent : " ";
    std::vector<std::string> added;
    for (const auto& [key, value] : entries.items())
      added.push_back(gap + (entries.is_object() ? style.key(key) + " " : "") + style.flow(value, indent));
    const size_t end = source_.end(collection.children.back());
    const size_t next = source_.next_token(end);
    // A comment behind the last entry stays with it.
    if (!indent || source_.end(collection) <= source_.line_end(end)) {
      insert(end, "," + join(added, ","));
    } else if (source_.at(next) == ',') {
      insert(source_.line_end(next), join(added, ",") + ",");
    } else {
      insert(end, ",");
      insert(source_.line_end(end), join(added, ","));
    }
  }

  void insert(size_t place, std::string text) { splices_.push_back({place, place, std::move(text)}); }

  std::string_view text_;
  yaml::Source source_;
  yaml::Style style_;
  std::map<size_t, Change> anchors_;  // Those whose values change.
  std::vector<Splice> splices_;
};

}  // namespace

std::vector<std::string_view> split_yaml(std::string_view text) {
  std::vector<std::string_view> pieces;
  size_t start = 0;
  for (size_t end = text.find("\n---"); end != std::string_view::npos; end = text.find("\n---", end + 1)) {
    if (text.substr(end + 4, 1).find_first_not_of(" \t\r\n") != std::string_view::npos) continue;
    pieces.push_back(text.substr(start, end + 1 - start));
    start = end + 1;
  }
  pieces.push_back(text.substr(start));
  return pieces;
}

Result<Json> parse_yaml_document(std::string_view text) {
  if (text.find('\n') == std::string_view::npos && text.find('\r') != std::string_view::npos)
    return fail("its lines end in carriage returns alone; save it with line feeds");
  const Result<std::vector<std::string>> documents = yaml_to_json(std::string(text));
  if (!documents) return fail(documents.error());
  if (documents->size() > 1) return fail("it has several documents with no --- between them");
  return documents->empty() ? Json() : Json::parse(documents->front());
}

Result<std::string> edit_yaml(std::string_view document, const Json& wanted) {
  const Result<Json> present = parse_yaml_document(document);
  if (!present) return fail(present.error());
  if (*present == wanted) return std::string(document);
  try {
    std::string edited = Editor(document).run(*present, wanted);
    if (const Result<Json> check = parse_yaml_document(edited); check && *check == wanted) return edited;
    return fail("it is written in a way that cannot be edited without changing something else");
  } catch (const yaml::Unsupported& error) {
    return fail(Error{error.what()});
  }
}

}  // namespace headroom::recommend
