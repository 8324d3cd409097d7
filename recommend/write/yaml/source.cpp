#include "recommend/write/yaml/source.h"

#include <algorithm>
#include <sstream>

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/mark.h>
#include <yaml-cpp/parser.h>

#include "base/formats/json_writer.h"
#include "base/formats/yaml.h"
#include "base/text/text.h"

namespace headroom::recommend::yaml {
namespace {

using Kind = Node::Kind;

class TreeBuilder : public YAML::EventHandler {
 public:
  Node take_root() {
    return open_.front().children.empty() ? Node() : std::move(open_.front().children.front());
  }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    add({Kind::Null, place(mark), anchor});
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    add({Kind::Alias, place(mark), anchor});
  }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    add({Kind::Scalar, place(mark), anchor, false, value, tag.size() > 1 && !tag.ends_with(":str")});
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value style) override {
    open_.push_back({Kind::Sequence, place(mark), anchor, style == YAML::EmitterStyle::Flow});
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value style) override {
    open_.push_back({Kind::Map, place(mark), anchor, style == YAML::EmitterStyle::Flow});
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  static size_t place(const YAML::Mark& mark) { return static_cast<size_t>(std::max(mark.pos, 0)); }
  void add(Node node) { open_.back().children.push_back(std::move(node)); }
  void close() {
    Node node = std::move(open_.back());
    open_.pop_back();
    add(std::move(node));
  }

  std::vector<Node> open_{1};
};

// A null that is left out of a sequence has no place of its own.
size_t last_start(const Node& node) {
  size_t last = node.kind == Kind::Null ? 0 : node.start;
  for (const Node& child : node.children) last = std::max(last, last_start(child));
  return last;
}

// How much further than its key the first block of that kind is indented.
std::optional<size_t> offset_of(Kind kind, const Source& source, const Node& node) {
  for (size_t i = 0; i < node.children.size() && !node.flow; ++i) {
    const Node& child = node.children[i];
    if (node.kind == Kind::Map && child.kind == kind && !child.flow)
      return source.column(child.start) - std::min(source.column(child.start), source.column(node.start));
    if (const std::optional<size_t> offset = offset_of(kind, source, child)) return offset;
  }
  return std::nullopt;
}

bool may_be_plain(const std::string& text) {
  return text.find_first_of(",[]{}:#\n") == std::string::npos &&
         decode_json(to_text(text), to_yaml).value_or("") == text + "\n";
}

bool has_entries(const Json& value) {
  return value.is_structured() && !value.empty();
}

}  // namespace

Source::Source(std::string_view text) : text_(text) {
  std::istringstream stream{std::string(text)};
  TreeBuilder builder;
  YAML::Parser(stream).HandleNextDocument(builder);
  root_ = builder.take_root();
  settle_starts(root_);
}

void Source::settle_starts(Node& node) const {
  if (node.kind == Kind::Map && !node.flow && !node.children.empty()) {
    node.start = node.children.front().start;
  } else if (node.kind != Kind::Null) {
    while (at(node.start) == '&' || at(node.start) == '!') node.start = next_token(word_end(node.start));
  }
  for (size_t i = 0; i < node.children.size(); ++i) {
    Node& child = node.children[i];
    settle_starts(child);
    if (node.kind != Kind::Map || i % 2 == 0 || child.kind != Kind::Null) continue;
    const size_t key_end = end(node.children[i - 1]);
    const size_t colon = next_token(key_end);
    child.start = at(colon) == ':' ? colon + 1 : key_end;
  }
}

size_t Source::line_start(size_t place) const {
  return place == 0 ? 0 : text_.rfind('\n', place - 1) + 1;
}

size_t Source::line_end(size_t place) const {
  return std::min(text_.find_first_of("\r\n", place), text_.size());
}

size_t Source::next_line(size_t place) const {
  return std::min(text_.find('\n', place), text_.size() - 1) + 1;
}

std::string_view Source::indentation(size_t place) const {
  const std::string_view line = text_.substr(line_start(place));
  return line.substr(0, line.find_first_not_of(" \t"));
}

size_t Source::next_token(size_t place) const {
  while (true) {
    place = std::min(text_.find_first_not_of(" \t\r\n", place), text_.size());
    if (at(place) != '#') return place;
    place = line_end(place);
  }
}

size_t Source::word_end(size_t place) const {
  return std::min(text_.find_first_of(" \t\r\n,]}", place), text_.size());
}

size_t Source::end(const Node& node) const {
  if (node.kind == Kind::Scalar) return scalar_end(node);
  if (node.kind == Kind::Alias) return word_end(node.start);
  if (node.kind == Kind::Null) {
    const size_t word = std::min(text_.find_first_not_of(" \t", node.start), text_.size());
    return at(word) == '#' || word_end(word) == word ? node.start : word_end(word);
  }
  size_t bracket = next_token(node.children.empty() ? node.start + 1 : end(node.children.back()));
  if (at(bracket) == ',') bracket = next_token(bracket + 1);
  return bracket + 1;
}

size_t Source::scalar_end(const Node& node) const {
  const char first = at(node.start);
  if (first == '|') return literal_end(node);
  if (first != '"' && first != '\'') {
    if (text_.substr(node.start).starts_with(node.scalar)) return node.start + node.scalar.size();
    throw Unsupported("a value is folded over several lines");
  }
  size_t place = node.start + 1;
  for (; place < text_.size(); ++place) {
    const bool escapes = first == '"' ? at(place) == '\\' : text_.substr(place).starts_with("''");
    if (!escapes && at(place) == first) break;
    place += escapes ? 1 : 0;
  }
  return place + 1;
}

size_t Source::literal_start(const Node& node) const {
  const size_t first = text_.find_first_not_of(" \r\n", line_end(node.start));
  return std::min(first, text_.size());
}

size_t Source::literal_end(const Node& node) const {
  const size_t first = literal_start(node);
  size_t last = line_end(first);
  for (size_t line = next_line(last); line < text_.size(); line = next_line(line)) {
    const size_t indent = indentation(line).size();
    if (line + indent == line_end(line)) continue;
    if (indent < column(first)) break;
    last = line_end(line);
  }
  return last;
}

// A map's last value may be a sequence that is not indented, or end in a bracket that is not.
size_t Source::block_end(const Node& node) const {
  const size_t own = column(node.start);
  const std::string_view outliers = node.kind == Kind::Map ? "-]}" : "]}";
  size_t last = line_end(last_start(node));
  for (size_t line = next_line(last); line < text_.size(); line = next_line(line)) {
    const size_t indent = indentation(line).size();
    const char first = at(line + indent);
    if (line + indent == line_end(line) || (first == '#' && indent <= own)) continue;
    if (indent < own || (indent == own && outliers.find(first) == std::string_view::npos)) break;
    last = line_end(line);
  }
  return last;
}

Style Style::of(const Source& source) {
  const Node& root = source.root();
  Style style;
  const size_t first_end = source.line_end(0);
  if (source.at(first_end) == '\r') style.line_end = "\r\n";
  style.step.assign(std::max<size_t>(1, offset_of(Kind::Map, source, root).value_or(2)), ' ');
  style.before_dash.assign(offset_of(Kind::Sequence, source, root).value_or(0), ' ');
  if (root.flow && !root.children.empty()) {
    const std::string_view indent = source.indentation(root.children.front().start);
    if (!indent.empty()) style.step = indent;
  }
  return style;
}

std::string Style::scalar(const Json& value) const {
  if (!value.is_string() || quotes_keys || quote == '"') return to_text(value);
  const auto& text = value.get_ref<const std::string&>();
  if (quote == '\'' && text.find_first_of("'\n") == std::string::npos) return "'" + text + "'";
  return may_be_plain(text) ? text : to_text(value);
}

std::string Style::key(const std::string& name) const {
  return (!quotes_keys && may_be_plain(name) ? name : to_text(name)) + ":";
}

std::string Style::flow(const Json& value, const std::optional<std::string>& indent) const {
  if (!has_entries(value)) return scalar(value);
  const std::optional<std::string> deeper = indent ? std::optional(*indent + step) : std::nullopt;
  std::vector<std::string> entries;
  for (const auto& [name, entry] : value.items())
    entries.push_back((value.is_object() ? key(name) + " " : "") + flow(entry, deeper));
  const std::string inside =
      indent ? line_end + *deeper + join(entries, "," + line_end + *deeper) + line_end + *indent
             : join(entries, ", ");
  return value.is_object() ? "{" + inside + "}" : "[" + inside + "]";
}

std::string Style::block(const Json& entries, const std::string& indent) const {
  std::string text;
  for (const auto& [name, entry] : entries.items()) {
    text += line_end + indent + (entries.is_object() ? key(name) : "-");
    if (!has_entries(entry))
      text += " " + scalar(entry);
    else if (entries.is_object())
      text += below_key(entry, indent);
    else
      text += block(entry, indent + "  ").substr(line_end.size() + indent.size() + 1);
  }
  return text;
}

std::string Style::below_key(const Json& entries, const std::string& indent) const {
  return block(entries, indent + (entries.is_object() ? step : before_dash));
}

}  // namespace headroom::recommend::yaml
