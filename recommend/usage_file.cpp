#include <algorithm>
#include <cctype>
#include <map>
#include <set>

#include "base/files.h"
#include "base/text/text.h"
#include "base/time/time.h"
#include "inputs/traces/reader.h"
#include "inputs/traces/samples.h"
#include "recommend/sources.h"
#include "recommend/usage_rows.h"

namespace headroom::recommend {
namespace {

using traces::reject;
using traces::SeriesCandidate;
using Samples = std::vector<traces::TraceSample>;

// Beyond these, the unit is more likely wrong than the container so large or so small.
constexpr double kMostCores = 512;
constexpr double kFewestBytes = 100'000;

bool mentions(const SeriesCandidate& column, std::initializer_list<std::string_view> words) {
  const std::string name = lowercase(column.name);
  return std::ranges::any_of(words,
                             [&](std::string_view word) { return name.find(word) != std::string::npos; });
}

// None, one, or one for each pod of a workload.
std::vector<SeriesCandidate> find_columns(const std::vector<SeriesCandidate>& all, Resource resource,
                                          const std::string& wanted) {
  const std::string flag = fmt::format("--{}-column", name_of(resource));
  std::vector<SeriesCandidate> likely;
  std::ranges::copy_if(all, std::back_inserter(likely), [&](const SeriesCandidate& column) {
    if (mentions(column, {"request", "limit", "throttl", "capacity"})) return false;
    return resource == Resource::Cpu ? mentions(column, {"cpu", "cores"})
                                     : mentions(column, {"mem", "working", "rss", "ram"});
  });
  if (wanted.empty() && likely.empty()) {
    if (all.size() == 2 && all[0].name.empty() && all[1].name.empty())
      return std::vector{all[resource == Resource::Cpu ? 0 : 1]};
    return likely;
  }
  const std::vector<SeriesCandidate>& candidates = wanted.empty() ? likely : all;
  std::vector<SeriesCandidate> chosen = traces::select(candidates, wanted, flag);
  std::set<std::string> workloads;
  for (const SeriesCandidate& column : chosen) workloads.insert(workload_in(column.name));
  if (workloads.size() > 1 || workloads.contains(""))
    return traces::choose(candidates, wanted, /*may_merge=*/false, flag);
  traces::check_alike(chosen, flag);
  return chosen;
}

// CloudWatch's CPUUtilization and Docker's CPUPerc have no sign. Container Insights' CpuUtilized is in units
// of its own.
bool is_share(const SeriesCandidate& column, std::string_view words) {
  if (mentions(column, {"cores", "bytes", "rate("})) return false;
  return mentions(column, {"util", "perc"}) ||
         std::ranges::any_of(split(words, ' '), [](std::string_view word) {
           return word == "ratio" || word == "fraction" || word == "share" || word == "idle";
         });
}

// From a name such as memory_mib or "CPU (millicores)".
double unit_of(const SeriesCandidate& column, Resource resource) {
  using Units = std::map<std::string, double, std::less<>>;
  static const Units of_cpu{{"m", 1e-3},      {"milli", 1e-3}, {"millis", 1e-3},   {"millicores", 1e-3},
                            {"mcores", 1e-3}, {"mcpu", 1e-3},  {"nanocores", 1e-9}};
  static const Units of_memory{{"ki", 0x1p10},  {"kib", 0x1p10}, {"mi", 0x1p20},
                               {"mib", 0x1p20}, {"gi", 0x1p30},  {"gib", 0x1p30},
                               {"kb", 1e3},     {"mb", 1e6},     {"gb", 1e9}};
  const Units& units = resource == Resource::Cpu ? of_cpu : of_memory;
  if (mentions(column, {"%", "percent", "pct", "seconds_total"}) && !mentions(column, {"rate("}))
    reject("{} is not an amount in use; give CPU in cores, and memory in bytes", quote(column.name));
  std::string words = lowercase(column.name);
  std::ranges::replace_if(words, [](unsigned char c) { return std::isalnum(c) == 0; }, ' ');
  for (const std::string_view word : split(words, ' ')) {
    if (const auto unit = units.find(word); unit != units.end()) return unit->second;
  }
  if (is_share(column, words))
    reject(
        "{} is a percentage or a share, and not an amount in use; give CPU in cores and memory in bytes, "
        "with the unit in the name, as in cpu_cores",
        quote(column.name));
  return 1;
}

void check_amounts(const Samples& samples, Resource resource) {
  const auto [least, most] =
      std::ranges::minmax(samples, {}, [](const traces::TraceSample& each) { return each.point.value; });
  if (least.point.value < 0)
    reject("line {}: {} is negative: {}", least.line, name_of(resource), least.point.value);
  if (resource == Resource::Cpu && most.point.value > kMostCores) {
    reject(
        "line {}: {} cores is more than a container has; if the column is in millicores, call it "
        "cpu_millicores",
        most.line, most.point.value);
  }
  if (resource == Resource::Memory && ((most.point.value > 0 && most.point.value < kFewestBytes) ||
                                       most.point.value > vpa::kMostAmount.memory)) {
    reject(
        "line {}: the peak of {} bytes is not a container's; if the column has another unit, say so in its "
        "name, as in memory_mib",
        most.line, most.point.value);
  }
}

void sort_by_time(Samples& samples) {
  std::ranges::sort(samples, {}, [](const traces::TraceSample& each) {
    return std::pair(each.point.time, each.point.value);
  });
}

Samples read_column(const traces::Layout& table, const SeriesCandidate& column, Resource resource,
                    const UsageFileOptions& options, const UsageRows& rows) {
  const double unit = unit_of(column, resource);
  Samples samples = traces::read_column(table, column.index, options.notation);
  std::erase_if(samples, [&](const traces::TraceSample& each) { return !rows.takes(each.line); });
  for (traces::TraceSample& sample : samples) {
    if (sample.unit_end == '%')
      reject("line {}: a percentage is not an amount; give CPU in cores, and memory in bytes", sample.line);
    if (sample.unit_end == 0) sample.point.value *= unit;
  }
  sort_by_time(samples);
  samples.erase(std::ranges::unique(samples, {}, &traces::TraceSample::point).begin(), samples.end());
  rows.check_replicas(samples);
  return samples;
}

// In order of time, and empty if there is no such column.
Samples read_usage(const traces::Layout& table, const std::vector<SeriesCandidate>& all, Resource resource,
                   const UsageFileOptions& options, const UsageRows& rows, double limit,
                   std::vector<std::string>& notes) {
  std::vector<traces::NamedSamples> read;
  for (const SeriesCandidate& column : find_columns(all, resource, options.columns[resource]))
    read.push_back({column, read_column(table, column, resource, options, rows)});
  std::vector<std::string> outliers;
  traces::drop_outliers(read, outliers, limit);
  // A stray time is in the columns of both resources.
  for (const std::string& note : outliers) {
    if (std::ranges::count(notes, note) == 0) notes.push_back(note);
  }
  Samples pooled;
  for (const traces::NamedSamples& one : read) {
    if (one.samples.empty()) continue;
    check_amounts(one.samples, resource);
    pooled.insert(pooled.end(), one.samples.begin(), one.samples.end());
  }
  sort_by_time(pooled);
  return pooled;
}

// Gives the most replicas at one time. One replica alone says nothing of the workload's total, and nor do
// replicas that are sampled in turn.
size_t learn(vpa::ContainerPast& past, Series& highest, Resource resource, const Samples& samples) {
  std::vector<vpa::ReplicaState> replicas;
  size_t replica = 0;
  size_t counted = 0;
  for (const traces::TraceSample& each : samples) {
    const auto [time, value] = each.point;
    if (time < samples.back().point.time - vpa::kLongestHistory) continue;
    ++counted;
    replica = !highest.empty() && highest.back().time == time ? replica + 1 : 0;
    if (replica == 0) highest.emplace_back();
    highest.back() = each.point;
    if (replica == replicas.size()) replicas.emplace_back();
    past.usage.add(
        resource == Resource::Cpu ? vpa::UsageSample{time, value} : vpa::UsageSample{time, {}, value},
        replicas[replica]);
    vpa::add_to(past.totals[resource], time, value);
  }
  if (10 * highest.size() > 9 * counted) past.totals[resource].clear();
  return replicas.size();
}

// As the API server has it, a limit stands in for a request that is not given.
InventoryWorkload workload_of(const FileSubject& subject, const std::string& name) {
  InventoryWorkload workload{.pods = subject.pods, .sizes_known = subject.present.has_value()};
  workload.facts.requests_only = subject.requests_only;
  kube::Container& container = workload.facts.pod.containers.emplace_back(kube::Container{name});
  const Size size = subject.present.value_or(Size());
  for (const Resource resource : kResources) {
    if (size.requests[resource] > 0) vpa::set_amount(container.requests, resource, size.requests[resource]);
    if (size.limits[resource] > 0) vpa::set_amount(container.limits, resource, size.limits[resource]);
  }
  container.requests.merge(container.limits);
  return workload;
}

AdviceReport report_on_text(std::string_view text, const UsageFileOptions& options,
                            const FileSubject& subject, const vpa::Settings& settings) {
  if (trim(text).empty()) reject("it is empty");
  if (trim(text).starts_with('{'))
    reject("it is JSON, and not a table; to read Prometheus, give --prometheus");
  const traces::Layout table = traces::find_layout(text);
  const std::vector<SeriesCandidate> columns = traces::list_columns(table);
  const UsageRows rows =
      UsageRows::choose(table, subject.container, subject.workload.name, options.notation.column);
  AdviceReport report{.of_file = true};
  vpa::ContainerPast past;
  PerResource<Series> highest;
  size_t replicas = 0;
  bool is_cut = false;
  for (const Resource resource : kResources) {
    const double limit = subject.present.value_or(Size()).limits[resource];
    const Samples samples = read_usage(table, columns, resource, options, rows, limit, report.notes);
    replicas = std::max(replicas, learn(past, highest[resource], resource, samples));
    if (samples.empty()) {
      report.notes.push_back(fmt::format(
          "the file has no {0} use; if a column holds it, name that with --{0}-column", name_of(resource)));
      continue;
    }
    is_cut |= samples.front().point.time < highest[resource].front().time;
  }
  if (is_cut)
    report.notes.push_back(fmt::format("only the 30 days up to {} count", format_time(past.usage.newest())));
  if (replicas > 1)
    report.notes.push_back(
        fmt::format("up to {} rows share a time, and count as replicas of one container", replicas));
  if (past.usage.empty()) {
    reject(
        "it has no CPU or memory use; the header should be timestamp,cpu_cores,memory_bytes, or else give "
        "--cpu-column and --memory-column");
  }
  const std::string& name = rows.container();
  report.advise(subject.workload, workload_of(subject, name), {{name, std::move(past)}}, settings)
      .front()
      .samples = std::move(highest);
  return report;
}

}  // namespace

Result<AdviceReport> report_on_file(const std::string& path, const UsageFileOptions& options,
                                    const FileSubject& subject, const vpa::Settings& settings) {
  Result<std::string> bytes = read_file(path == "-" ? "/dev/stdin" : path);
  if (!bytes) return fail(bytes.error());
  const std::string name = path == "-" ? "standard input" : path;
  Result<AdviceReport> report = try_decode(
      [&] { return report_on_text(traces::decode_text(std::move(*bytes)), options, subject, settings); });
  if (!report) return fail("{}: {}", name, report.error().message);
  const ContainerFinding& finding = report->findings.front();
  const Duration observed =
      std::max(finding.usage.observed(Resource::Cpu), finding.usage.observed(Resource::Memory));
  report->source = fmt::format("{} of usage in {}", rough_duration(observed), name);
  return report;
}

}  // namespace headroom::recommend
