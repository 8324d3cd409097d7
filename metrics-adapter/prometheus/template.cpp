#include "metrics-adapter/prometheus/template.h"

#include <algorithm>
#include <cctype>

#include "base/text/scanning.h"
#include "base/text/text.h"

namespace headroom::metrics {
namespace {

using Expression = Template::Expression;
using Field = Template::Field;
using List = std::vector<std::string>;
using Node = Template::Node;

constexpr int kDeepest = 8;
constexpr std::string_view kSpace = " \t\r\n";

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) {
  throw DecodeError(fmt::format(format, std::forward<Args>(args)...));
}

bool is_identifier_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '.' || c == '$';
}

class Parser {
 public:
  Parser(std::string_view text, const Template::Fields& known) : rest_(text), known_(known) {}

  std::vector<Node> whole() {
    std::vector<Node> nodes = list({.dot_is_root = true});
    if (!stopped_at_.empty()) refuse("{} has no if, with or range before it", stopped_at_);
    return nodes;
  }

 private:
  struct Scope {
    bool dot_is_root = false;
    int depth = 0;
    std::vector<std::string> variables{"$"};
  };

  static Scope inside(Scope scope) {
    if (++scope.depth > kDeepest) refuse("it is nested deeper than the limit of {}", kDeepest);
    return scope;
  }

  void skip_space() { rest_.remove_prefix(std::min(rest_.find_first_not_of(kSpace), rest_.size())); }

  bool take(std::string_view token) {
    skip_space();
    return headroom::take(rest_, token);
  }

  std::string_view next_word() {
    skip_space();
    return {rest_.begin(), std::ranges::find_if_not(rest_, is_identifier_character)};
  }

  bool take_word(std::string_view word) { return next_word() == word && take(word); }

  void close_action() {
    if (take("->>")) {
      skip_space();
    } else if (!take(">>")) {
      if (rest_.starts_with('|')) refuse("pipelines (|) are not supported");
      if (rest_.starts_with(":=") || rest_.starts_with('='))
        refuse("assignments are supported only in range");
      refuse("expected >> before {}", rest_.empty() ? "the end" : quote(rest_));
    }
  }

  // Takes the text up to the next action, and that action's opening. False if there is none.
  bool take_text(std::vector<Node>& nodes) {
    const size_t opening = rest_.find("<<");
    std::string_view text = rest_.substr(0, opening);
    rest_.remove_prefix(opening == std::string_view::npos ? rest_.size() : opening + 2);
    if (rest_.size() > 1 && rest_[0] == '-' && kSpace.find(rest_[1]) != std::string_view::npos) {
      rest_.remove_prefix(1);
      text = text.substr(0, text.find_last_not_of(kSpace) + 1);
    }
    if (!text.empty()) nodes.push_back({.expression = {.constant = std::string(text)}});
    return opening != std::string_view::npos;
  }

  // Up to the end of the text, or to an else or an end, which is left in stopped_at_ with its action open.
  std::vector<Node> list(const Scope& scope) {
    std::vector<Node> nodes;
    while (take_text(nodes)) {
      stopped_at_ = next_word();
      if (take_word("else") || take_word("end")) return nodes;
      if (take("/*")) {
        rest_.remove_prefix(std::min(rest_.find("*/"), rest_.size()));
        take("*/");
        close_action();
      } else {
        nodes.push_back(action(scope));
      }
    }
    stopped_at_ = "";
    return nodes;
  }

  Node action(const Scope& scope) {
    if (take_word("if")) return block(Node::Kind::If, scope);
    if (take_word("with")) return block(Node::Kind::With, scope);
    if (take_word("range")) return block(Node::Kind::Range, scope);
    Node print{.expression = expression(scope)};
    close_action();
    return print;
  }

  std::vector<std::string> declarations() {
    const std::string_view start = rest_;
    std::vector<std::string> variables;
    while (variables.size() < 2 && next_word().starts_with('$')) {
      take(variables.emplace_back(next_word()));
      if (take(":=")) return variables;
      if (!take(",")) break;
    }
    rest_ = start;
    return {};
  }

  Node block(Node::Kind kind, const Scope& scope) {
    Node node{.kind = kind,
              .variables = kind == Node::Kind::Range ? declarations() : std::vector<std::string>()};
    node.expression = expression(scope);
    close_action();
    Scope inner = inside(scope);
    inner.dot_is_root = scope.dot_is_root && kind == Node::Kind::If;
    inner.variables.insert(inner.variables.end(), node.variables.begin(), node.variables.end());
    node.body = list(inner);
    if (stopped_at_ == "else") {
      if (take_word("if")) {  // It shares our end.
        node.otherwise.push_back(block(Node::Kind::If, inside(scope)));
        return node;
      }
      close_action();
      node.otherwise = list(inside(scope));
    }
    if (stopped_at_ != "end") refuse("an if, with or range has no end");
    close_action();
    return node;
  }

  Expression expression(const Scope& scope) {
    for (const auto& [function, count] : {std::pair{"index", 2}, {"eq", 2}, {"ne", 2}, {"not", 1}}) {
      if (!take_word(function)) continue;
      Expression call{function};
      for (int i = 0; i < count; ++i) call.arguments.push_back(operand(scope));
      return call;
    }
    return operand(scope);
  }

  Expression operand(const Scope& scope) {
    if (take("(")) {
      Expression inner = expression(inside(scope));
      if (!take(")")) refuse("a parenthesis is not closed");
      return inner;
    }
    if (take("\"")) return quoted('"');
    if (take("`")) return quoted('`');
    const std::string word(next_word());
    take(word);
    if (word.empty()) refuse("expected a field before {}", quote(rest_));
    if (std::ranges::all_of(word, is_digit)) return {.constant = word};
    if (word[0] != '.' && word[0] != '$') refuse("{} is not supported", quote(word));
    return reference(word, scope);
  }

  Expression quoted(char mark) {
    const size_t end = rest_.find(mark);
    if (end == std::string_view::npos) refuse("a string is not closed");
    Expression text{.constant = std::string(rest_.substr(0, end))};
    if (mark == '"' && text.constant.find('\\') != std::string::npos)
      refuse("escapes in strings are not supported");
    rest_.remove_prefix(end + 1);
    return text;
  }

  Expression reference(const std::string& word, const Scope& scope) const {
    const std::vector<std::string_view> parts = split(word == "." ? "" : std::string_view(word), '.');
    Expression named{word[0] == '.' ? "." : std::string(parts.front())};
    if (parts.size() > 1) named.path.assign(parts.begin() + 1, parts.end());
    if (named.head != "." && std::ranges::count(scope.variables, named.head) == 0)
      refuse("{} is not declared", named.head);
    const bool from_root = named.head == "$" || (named.head == "." && scope.dot_is_root);
    if (!from_root) return named;
    const auto field = known_.find(named.path.empty() ? "" : named.path.front());
    if (field == known_.end() ||
        named.path.size() > (std::holds_alternative<kube::Labels>(field->second) ? 2U : 1U)) {
      std::vector<std::string> names;
      for (const auto& [name, example] : known_) names.push_back("." + name);
      refuse("{} is not one of {}", word, join(names, ", "));
    }
    named.head = "$";
    return named;
  }

  std::string_view rest_;
  const Template::Fields& known_;
  std::string_view stopped_at_;
};

// A list's keys are its positions.
std::vector<std::pair<std::string, std::string>> entries_of(const Field& field) {
  if (const auto* map = std::get_if<kube::Labels>(&field)) return {map->begin(), map->end()};
  std::vector<std::pair<std::string, std::string>> entries;
  if (const auto* list = std::get_if<List>(&field)) {
    for (const std::string& item : *list) entries.emplace_back(std::to_string(entries.size()), item);
  }
  return entries;
}

Field look_up(const Field& field, const std::string& key) {
  for (auto& [name, value] : entries_of(field)) {
    if (name == key) return std::move(value);
  }
  return {};
}

// As Go prints it.
std::string text_of(const Field& field) {
  if (const auto* text = std::get_if<std::string>(&field)) return *text;
  if (const auto* truth = std::get_if<bool>(&field)) return *truth ? "true" : "false";
  if (const auto* number = std::get_if<size_t>(&field)) return std::to_string(*number);
  if (const auto* list = std::get_if<List>(&field)) return "[" + join(*list, " ") + "]";
  List pairs;
  for (const auto& [key, value] : entries_of(field)) pairs.push_back(fmt::format("{}:{}", key, value));
  return std::holds_alternative<std::monostate>(field) ? "<no value>" : "map[" + join(pairs, " ") + "]";
}

bool is_true(const Field& field) {
  if (const auto* truth = std::get_if<bool>(&field)) return *truth;
  if (const auto* number = std::get_if<size_t>(&field)) return *number != 0;
  const auto* text = std::get_if<std::string>(&field);
  return text == nullptr ? !entries_of(field).empty() : !text->empty();
}

class Renderer {
 public:
  explicit Renderer(const Template::Fields& root) : root_(root) {}

  void render(const std::vector<Node>& nodes, const Template::Fields& variables) {
    for (const Node& node : nodes) {
      const Field value = evaluate(node.expression, variables);
      if (node.kind == Node::Kind::Print) {
        output += text_of(value);
      } else if (!is_true(value)) {
        render(node.otherwise, variables);
      } else if (node.kind == Node::Kind::Range) {
        repeat(node, value, variables);
      } else {
        Template::Fields inner = variables;
        if (node.kind == Node::Kind::With) inner["."] = value;
        render(node.body, inner);
      }
    }
  }

  std::string output;

 private:
  void repeat(const Node& range, const Field& over, Template::Fields variables) {
    size_t position = 0;
    for (const auto& [key, value] : entries_of(over)) {
      variables["."] = value;
      if (range.variables.size() == 2)
        variables[range.variables.front()] =
            std::holds_alternative<List>(over) ? Field(position++) : Field(key);
      if (!range.variables.empty()) variables[range.variables.back()] = value;
      render(range.body, variables);
    }
  }

  Field evaluate(const Template::Expression& expression, const Template::Fields& variables) const {
    const auto& [head, constant, path, arguments] = expression;
    const auto argument = [&](size_t index) { return evaluate(expression.arguments[index], variables); };
    if (head.empty()) return constant;
    if (head == "not") return !is_true(argument(0));
    if (head == "eq" || head == "ne") return (text_of(argument(0)) == text_of(argument(1))) == (head == "eq");
    if (head == "index") {
      const Field found = look_up(argument(0), text_of(argument(1)));
      return std::holds_alternative<std::monostate>(found) ? std::string() : found;
    }
    const bool from_root = head == "$";
    const Template::Fields& scope = from_root ? root_ : variables;
    const auto start = scope.find(from_root ? path.front() : head);
    Field value = start == scope.end() ? Field() : start->second;
    for (size_t i = from_root ? 1 : 0; i < path.size(); ++i) value = look_up(value, path[i]);
    return value;
  }

  const Template::Fields& root_;
};

}  // namespace

Result<Template> Template::parse(std::string_view text, const Fields& known) {
  if (text.size() > kLongest) return fail("it passes the limit of {} KiB", kLongest / 1024);
  return try_decode([&] {
    Template parsed;
    parsed.nodes_ = Parser(text, known).whole();
    return parsed;
  });
}

std::string Template::render(const Fields& fields) const {
  Renderer renderer(fields);
  renderer.render(nodes_, {});
  return std::move(renderer.output);
}

}  // namespace headroom::metrics
