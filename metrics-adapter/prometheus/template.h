#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "kube/objects/selector.h"

namespace headroom::metrics {

// The part of Go's templates that rule files use, between << and >>: fields, index, eq, ne, not, if, with,
// range, comments and trim marks.
class Template {
 public:
  static constexpr size_t kLongest = size_t{64} * 1024;

  using Field =
      std::variant<std::monostate, bool, size_t, std::string, std::vector<std::string>, kube::Labels>;
  using Fields = std::map<std::string, Field, std::less<>>;

  struct Expression {
    std::string head;  // A function, a variable, "." for the dot, or empty for a constant.
    std::string constant;
    std::vector<std::string> path;  // Fields and keys that follow a variable or the dot.
    std::vector<Expression> arguments;
  };

  struct Node {
    enum class Kind : uint8_t { Print, If, With, Range };

    Kind kind = Kind::Print;
    Expression expression;
    std::vector<std::string> variables;  // Of a range.
    std::vector<Node> body;
    std::vector<Node> otherwise;
  };

  // Any other construct, and any field that is not among `known`, is refused by name.
  static Result<Template> parse(std::string_view text, const Fields& known);

  std::string render(const Fields& fields) const;

 private:
  std::vector<Node> nodes_;
};

}  // namespace headroom::metrics
