#include "recommend/usage_rows.h"

#include <algorithm>
#include <cctype>

#include "base/text/text.h"
#include "inputs/traces/layout.h"
#include "recommend/inventory/inventory.h"

namespace headroom::recommend {
namespace {

using traces::reject;
using Lines = std::map<std::string, std::set<size_t>>;  // By the text in a column.

std::string letters_of(std::string_view name) {
  std::string letters = lowercase(name);
  std::erase_if(letters, [](unsigned char c) { return std::isalpha(c) == 0; });
  return letters;
}

// Of the first column whose name fits. cAdvisor's rows with no container, or with POD, are a pod's total and
// its pause container.
Lines lines_by(traces::Layout layout, bool (*fits)(const std::string&)) {
  const std::vector<std::string_view>& names = layout.header.cells;
  const auto column = std::ranges::find_if(names, fits, letters_of);
  Lines lines;
  for (traces::Row row; column != names.end() && layout.body.next(row);) {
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

// Pods of several workloads must not be pooled, and nor must series that may be anything.
std::set<std::string> choose_pods(const Lines& pods, bool are_pods, const std::string& wanted,
                                  const std::string& workload) {
  std::vector<traces::SeriesCandidate> candidates;
  for (const auto& [name, lines] : pods) candidates.push_back({candidates.size(), name, true});
  if (candidates.empty() && !wanted.empty())
    reject(
        "--column chooses rows by their pod or series, and no column names those; for columns, give "
        "--cpu-column and --memory-column");
  const auto chosen = traces::select(candidates, wanted);
  std::map<std::string, std::set<std::string>> by_workload;
  std::set<std::string> all;
  for (const traces::SeriesCandidate& one : chosen) {
    by_workload[workload_in(one.name)].insert(one.name);
    all.insert(one.name);
  }
  const bool has_strangers = by_workload.erase("") > 0 && !are_pods && wanted.empty();
  if (all.size() < 2 || chosen.front().chosen_by != chosen.back().chosen_by) return all;  // Each was named.
  if (by_workload.size() > 1 && by_workload.contains(workload)) return by_workload.at(workload);
  if (by_workload.size() > 1 || has_strangers)
    reject("its series may be of several workloads; choose one workload's with --column or --workload: {}",
           traces::list_of(chosen));
  if (!are_pods) traces::check_alike(chosen);
  return all;
}

}  // namespace

std::string workload_in(std::string name) {
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-'; }, ' ');
  // The label pod goes before others that look like a pod's name, such as a node's.
  if (const size_t label = name.find("pod "); label != std::string::npos)
    name = name.substr(label) + " " + name;
  for (const std::string_view word : split(name, ' ')) {
    if (kube::Reference owner = guess_owner(std::string(word)); !owner.name.empty())
      return std::move(owner.name);
  }
  return "";
}

UsageRows UsageRows::choose(const traces::Layout& table, const std::string& container,
                            const std::string& workload, const std::string& pods) {
  UsageRows rows;
  rows.container_ = container.empty() ? workload : container;
  Lines by_pod = lines_by(
      table, [](const std::string& name) { return name.ends_with("pod") || name.ends_with("podname"); });
  const bool are_pods = !by_pod.empty();
  if (!are_pods)
    by_pod = lines_by(table, [](const std::string& name) { return name == "series" || name == "group"; });
  const std::set<std::string> taken = choose_pods(by_pod, are_pods, pods, workload);
  for (const auto& [pod, lines] : by_pod) {
    if (!taken.contains(pod)) rows.other_pods_.insert(lines.begin(), lines.end());
    if (!are_pods) continue;  // A legend may give every pod the same name.
    for (const size_t line : lines) rows.pods_[line] = pod;
  }
  Lines containers = lines_by(table, [](const std::string& name) {
    return name.ends_with("container") || name.ends_with("containername");
  });
  // `kubectl top` has pods under NAME, unless it has a column for those. `docker stats` has containers there.
  if (containers.empty()) {
    containers = lines_by(table, [](const std::string& name) { return name == "name"; });
    if (rows.pods_.empty() && !containers.contains(container)) containers.clear();
  }
  if (containers.empty()) return rows;
  if (container.empty() && containers.size() == 1) rows.container_ = containers.begin()->first;
  if (const auto chosen = containers.find(rows.container_); chosen != containers.end()) {
    rows.lines_ = std::move(chosen->second);
    return rows;
  }
  if (container.empty())
    reject("it has several containers; choose one with --container: {}", names_in(containers));
  reject("--container {} is none of its containers: {}", quote(container), names_in(containers));
}

// An hour may come twice as the clocks go back, so a few do not count.
void UsageRows::check_replicas(const std::vector<traces::TraceSample>& samples) const {
  std::set<std::pair<Time, std::string_view>> seen;
  std::vector<size_t> repeats;
  for (const traces::TraceSample& sample : samples) {
    const auto pod = pods_.find(sample.line);
    if (pod != pods_.end() && !seen.emplace(sample.point.time, pod->second).second)
      repeats.push_back(sample.line);
  }
  if (4 * repeats.size() <= samples.size()) return;
  reject(
      "line {}: the pod {} has several values at one time; if they are its containers', name them in a "
      "column called container",
      repeats.front(), quote(pods_.at(repeats.front())));
}

}  // namespace headroom::recommend
