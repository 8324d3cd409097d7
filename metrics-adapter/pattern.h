#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/result.h"

namespace re2 {
class RE2;
}

namespace headroom::metrics {

// A regular expression as Go reads it. It matches anywhere in a text, unless it is anchored.
class Pattern {
 public:
  static Result<Pattern> compile(const std::string& text);

  int groups() const;
  bool found_in(const std::string& text) const;

  // `replacement`, with $1, ${1} and $name filled in from the first match.
  std::optional<std::string> expand(const std::string& text, std::string_view replacement) const;

 private:
  std::shared_ptr<const re2::RE2> compiled_;
};

}  // namespace headroom::metrics
