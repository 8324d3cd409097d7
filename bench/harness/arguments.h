#pragma once

#include <algorithm>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/text/text.h"
#include "base/time/time.h"
#include "tests/support/must.h"

namespace headroom::bench {

// A command line of words and of --NAME=VALUE. Each call takes its argument out, and throws if it is bad.
struct Arguments {
  std::vector<std::string> left;

  bool word(const std::string& name) { return std::erase(left, name) > 0; }

  std::optional<std::string> text(const std::string& flag) {
    const auto found =
        std::ranges::find_if(left, [&](const std::string& given) { return given.starts_with(flag + "="); });
    if (found == left.end()) return std::nullopt;
    std::string value = found->substr(flag.size() + 1);
    left.erase(found);
    return value;
  }

  int number(const std::string& flag, int least, int most, int absent) {
    const std::optional<int64_t> value = parse_integer(text(flag).value_or(std::to_string(absent)));
    if (!value || *value < least || *value > most)
      throw std::runtime_error(fmt::format("{} takes a number from {} to {}", flag, least, most));
    return static_cast<int>(*value);
  }

  Duration duration(const std::string& flag, Duration absent) {
    const std::optional<std::string> value = text(flag);
    return value ? test::must(parse_duration(*value)) : absent;
  }
};

}  // namespace headroom::bench
