#include "base/series/choice.h"

#include <algorithm>
#include <array>
#include <functional>

#include "base/text.h"

namespace headroom::series {
namespace {

std::string list(const std::vector<Candidate>& candidates) {
  constexpr size_t kMostListed = 12;
  std::vector<std::string> entries;
  for (const Candidate& candidate : candidates) {
    if (entries.size() == kMostListed) {
      entries.push_back(fmt::format("and {} more", candidates.size() - kMostListed));
      break;
    }
    entries.push_back(
        fmt::format("{}{}", candidate.index + 1, candidate.name.empty() ? "" : " " + quote(candidate.name)));
  }
  return join(entries, ", ");
}

std::vector<Candidate> closest_matches(const std::vector<Candidate>& candidates, const std::string& wanted) {
  const std::string lower = lowercase(wanted);
  const std::array<std::function<bool(const Candidate&)>, 4> ways{
      [&](const Candidate& c) { return c.name == wanted; },
      [&](const Candidate& c) { return lowercase(c.name) == lower; },
      [&](const Candidate& c) { return std::to_string(c.index + 1) == wanted; },
      [&](const Candidate& c) {
        return !parse_integer(wanted) && lowercase(c.name).find(lower) != std::string::npos;
      }};
  std::vector<Candidate> matches;
  for (const auto& fits : ways) {
    if (matches.empty()) std::ranges::copy_if(candidates, std::back_inserter(matches), fits);
  }
  return matches;
}

}  // namespace

Result<size_t> choose(const std::vector<Candidate>& candidates, const std::string& wanted,
                      std::string_view flag) {
  if (wanted.empty()) {
    if (candidates.size() == 1) return candidates.front().index;
    const auto is_value = [](const Candidate& c) { return lowercase(c.name) == "value"; };
    if (std::ranges::count_if(candidates, is_value) == 1)
      return std::ranges::find_if(candidates, is_value)->index;
    return fail("it has several series; choose one by name or number with {}: {}", flag, list(candidates));
  }
  const std::vector<Candidate> matches = closest_matches(candidates, wanted);
  if (matches.size() == 1) return matches.front().index;
  if (matches.empty())
    return fail("{} {} fits none of its series: {}", flag, quote(wanted), list(candidates));
  return fail("{} {} fits several series; choose by number: {}", flag, quote(wanted), list(matches));
}

}  // namespace headroom::series
