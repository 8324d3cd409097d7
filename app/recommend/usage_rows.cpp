#include "app/recommend/usage_rows.h"

#include <algorithm>
#include <cctype>

#include "base/series/layout.h"
#include "base/text.h"

namespace headroom::app::recommend {
namespace {

using Lines = std::map<std::string, std::set<size_t>>;  // By the text in a column.

std::string letters_of(std::string_view name) {
  std::string letters = lowercase(name);
  std::erase_if(letters, [](unsigned char c) { return std::isalpha(c) == 0; });
  return letters;
}

// Of the first column whose name fits. cAdvisor's rows with no container, or with POD, are a pod's total and
// its pause container.
Lines lines_by(series::Layout layout, bool (*fits)(const std::string&)) {
  const std::vector<std::string_view>& names = layout.header.cells;
  const auto column = std::ranges::find_if(names, fits, letters_of);
  Lines lines;
  for (series::Row row; column != names.end() && layout.body.next(row);) {
    const std::string_view text = row.at(column - names.begin());
    if (!text.empty() && text != "POD" && text != *column && !row.is_comment())
      lines[std::string(text)].insert(row.line);
  }
  return lines;
}

std::string names_in(const Lines& lines) {
  constexpr size_t kMostListed = 12;
  std::vector<std::string> names;
  for (const auto& [name, its] : lines) {
    if (names.size() < kMostListed) names.push_back(quote(name));
  }
  return join(names, ", ") + (lines.size() > kMostListed ? ", and more" : "");
}

}  // namespace

Result<UsageRows> UsageRows::choose(std::string_view text, const std::string& container,
                                    const std::string& workload) {
  const Result<series::Layout> layout = series::find_layout(text);
  if (!layout) return fail(layout.error());
  UsageRows rows;
  rows.container_ = container.empty() ? workload : container;
  for (const auto& [pod, lines] : lines_by(*layout, [](const std::string& name) {
         return name.ends_with("pod") || name.ends_with("podname");
       })) {
    for (const size_t line : lines) rows.pods_[line] = pod;
  }
  Lines containers = lines_by(*layout, [](const std::string& name) {
    return name.ends_with("container") || name.ends_with("containername");
  });
  // `kubectl top` has pods under NAME, unless it has a column for those. `docker stats` has containers there.
  if (containers.empty()) {
    containers = lines_by(*layout, [](const std::string& name) { return name == "name"; });
    if (rows.pods_.empty() && !containers.contains(container)) containers.clear();
  }
  if (containers.empty()) return rows;
  if (container.empty() && containers.size() == 1) rows.container_ = containers.begin()->first;
  if (const auto chosen = containers.find(rows.container_); chosen != containers.end()) {
    rows.lines_ = std::move(chosen->second);
    return rows;
  }
  if (container.empty())
    return fail("it has several containers; choose one with --container: {}", names_in(containers));
  return fail("--container {} is none of its containers: {}", quote(container), names_in(containers));
}

// An hour may come twice as the clocks go back, so a few do not count.
Result<> UsageRows::check_replicas(const std::vector<series::Sample>& samples) const {
  std::set<std::pair<Time, std::string_view>> seen;
  std::vector<size_t> repeats;
  for (const series::Sample& sample : samples) {
    const auto pod = pods_.find(sample.line);
    if (pod != pods_.end() && !seen.emplace(sample.point.time, pod->second).second)
      repeats.push_back(sample.line);
  }
  if (4 * repeats.size() <= samples.size()) return {};
  return fail(
      "line {}: the pod {} has several values at one time; if they are its containers', name them in a "
      "column called container",
      repeats.front(), quote(pods_.at(repeats.front())));
}

}  // namespace headroom::app::recommend
