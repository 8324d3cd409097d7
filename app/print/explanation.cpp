#include "app/print/explanation.h"

#include <iostream>

#include <sys/ioctl.h>
#include <unistd.h>

#include "base/text/abridged.h"
#include "base/text/wording.h"
#include "inputs/cluster/kinds.h"
#include "insight/workloads/commands.h"
#include "insight/workloads/wording.h"
#include "render/table.h"

namespace headroom::app {
namespace {

using insight::Passage;
using insight::relative_text;
using insight::Scaling;
using insight::sentence;
using insight::WorkloadStatus;

constexpr size_t kMargin = 12;
constexpr size_t kWidest = 120;
constexpr size_t kMostChanges = 8;
constexpr size_t kMostPodNames = 3;
constexpr size_t kMostReadings = 5;
constexpr size_t kLongestState = 100;

// What does not fit goes on below, a little further in.
std::string folded(const std::string& line, size_t width) {
  std::string text;
  size_t column = kMargin;
  for (const std::string_view word : split(line, ' ')) {
    const size_t length = render::display_width(word);
    if (!text.empty() && width > 0 && column + 1 + length > width) {
      column = kMargin + 2;
      text += "\n" + std::string(column, ' ');
    } else if (!text.empty()) {
      text += ' ';
      ++column;
    }
    text += word;
    column += length;
  }
  return text;
}

std::string section(const std::string& headline, const std::vector<Passage>& passages, size_t width) {
  std::string text = one_line(headline) + "\n";
  for (const auto& [topic, lines] : passages) {
    for (const std::string& line : lines)
      text += fmt::format("  {:<{}} {}\n", &line == lines.data() ? one_line(topic) : "", kMargin - 3,
                          folded(one_line(abridged(line)), width));
  }
  return text;
}

// Never folded, so that it can be pasted.
std::string command_line(const std::string& command) {
  return fmt::format("{:{}}$ {}\n", "", kMargin, one_line(command));
}

std::string trouble_section(const insight::Trouble& trouble, size_t width) {
  std::string text =
      section(fmt::format("{}{}: {}.", insight::kTroubles[trouble.kind],
                          trouble.object.empty() ? "" : ", in " + trouble.object, trouble.message),
              {{"Remedy", {sentence(trouble.remedy)}}}, width);
  for (const std::string& command : trouble.commands) text += command_line(command);
  return text;
}

std::string pause_section(const insight::Paused& pause, const std::string& subject) {
  return one_line(fmt::format("{} {}. To end that:", subject, pause.summary)) + "\n" +
         command_line(pause.resume);
}

// A workload's autoscaler and VPA are mostly paused together, and one command resumes both.
std::string pauses_text(const WorkloadStatus& status, const std::string& prefix) {
  if (status.pauses.empty()) return "";
  std::string text;
  for (size_t i = 0; i + 1 < status.pauses.size(); ++i)
    text += one_line(fmt::format("{}{} is {}.", prefix, status.pauses[i].object, status.pauses[i].summary)) +
            "\n";
  return text + pause_section(status.pauses.back(), prefix + status.pauses.back().object + " is");
}

std::string cluster_pause_text(const WorkloadStatus& status) {
  if (!status.cluster_pause) return "";
  return pause_section(*status.cluster_pause, "In the whole cluster, resizes, evictions and lending are");
}

Passage changes_of(const Scaling& scaling, Time now) {
  Passage passage{"Changes"};
  for (auto change = scaling.changes.rbegin();
       change != scaling.changes.rend() && passage.lines.size() < kMostChanges; ++change) {
    passage.lines.push_back(
        fmt::format("{} to {}, {}{}: {}.", change->from, change->to, relative_text(change->time, now),
                    change->by == insight::Rescale::By::OtherController ? ", by another controller" : "",
                    change->reason));
  }
  return passage;
}

std::string source_of(const Scaling& scaling, std::optional<Time> decided, Time now) {
  const std::string when = relative_text(decided.value_or(now), now);
  if (scaling.role == Scaling::Role::Manages) return fmt::format("Headroom's decision, made {}.", when);
  if (scaling.role == Scaling::Role::Observes)
    return fmt::format("Its status, and the metrics as Headroom read them {}.", when);
  if (scaling.role == Scaling::Role::StandsBy) {
    return fmt::format(
        "A decision made {} by a Headroom that does not lead. The leader reads the same metrics, at other "
        "moments.",
        when);
  }
  return decided ? "Its status, and the metrics as this command read them." : "Its status.";
}

std::vector<Passage> passages_of(const Scaling& scaling, const insight::Reasoning& reasoning, Time now) {
  std::vector<Passage> passages;
  if (scaling.max_replicas > 0)
    passages.push_back(
        {"Range",
         {fmt::format("{} to {}.", scaling.min_replicas, counted(scaling.max_replicas, "replica"))}});
  passages.insert(passages.end(), reasoning.passages.begin(), reasoning.passages.end());
  passages.push_back(changes_of(scaling, now));
  passages.push_back({"Source", {source_of(scaling, reasoning.decided, now)}});
  return passages;
}

std::string pending_section(const insight::PendingPods& pending, Time now, size_t width) {
  const size_t count = pending.pods.size();
  const std::vector<std::string> named(
      pending.pods.begin(),
      pending.pods.begin() + std::min<ptrdiff_t>(std::ssize(pending.pods), kMostPodNames));
  std::vector<Passage> passages{
      {"Pods",
       {fmt::format("{}, {} {}.", insight::some_of(named, count), count == 1 ? "made" : "the first made",
                    relative_text(pending.since, now))}},
      {"Why", {sentence(pending.reason)}}};
  if (!pending.remedy.empty()) passages.push_back({"Remedy", {sentence(pending.remedy)}});
  return section(
      fmt::format("{} {} no node.", counted(std::ssize(pending.pods), "pod"), count == 1 ? "has" : "have"),
      passages, width);
}

std::string readings_cell(const Scaling& scaling) {
  std::vector<std::string> readings;
  for (const insight::MetricReading& reading : scaling.readings) {
    if (readings.size() == kMostReadings) {
      readings.push_back(fmt::format("and {} more", scaling.readings.size() - kMostReadings));
      break;
    }
    const std::string name = abridged(reading.metric.substr(0, reading.metric.find_first_of(" {")), 100);
    readings.push_back(
        fmt::format("{} {}/{}", name, reading.value.empty() ? "?" : reading.value, reading.target));
  }
  return readings.empty() ? "-" : join(readings, ", ");
}

render::Row row_of(const WorkloadStatus& status) {
  render::Row row{status.id.ns, inputs::workload_text(status.id.kind, status.id.name), "-", "-", "-", "-",
                  "-"};
  if (!status.scaling.empty()) {
    const Scaling& scaling = status.scaling.front();
    row[2] = std::to_string(scaling.replicas);
    if (scaling.max_replicas > 0) row[3] = fmt::format("{}-{}", scaling.min_replicas, scaling.max_replicas);
    row[4] = readings_cell(scaling);
  }
  if (!status.sizing.empty()) row[5] = status.sizing.front().mode;
  if (!status.troubles.empty()) row[6] = insight::kTroubles[status.troubles.front().kind];
  row.push_back(std::string(truncate(status.summary, kLongestState)) +
                (status.summary.size() > kLongestState ? "..." : ""));
  return row;
}

}  // namespace

std::string explanation_text(const insight::Explanation& explanation, size_t width) {
  const WorkloadStatus& status = explanation.status;
  const std::string workload = one_line(
      fmt::format("{} in namespace {}", inputs::workload_text(status.id.kind, status.id.name), status.id.ns));
  std::vector<std::string> sections{
      workload + (explanation.reasoning.empty() ? " has no HPA, Autoscaler or VPA.\n" : "\n")};
  if (const std::string pauses = pauses_text(status, "") + cluster_pause_text(status); !pauses.empty())
    sections.push_back(pauses);
  // The passages tell of those that have no remedy of their own.
  for (const insight::Trouble& trouble : status.troubles) {
    if (!trouble.remedy.empty()) sections.push_back(trouble_section(trouble, width));
  }
  for (size_t i = 0; i < explanation.reasoning.size(); ++i) {
    const insight::Reasoning& reasoning = explanation.reasoning[i];
    sections.push_back(section(reasoning.headline,
                               i < status.scaling.size()
                                   ? passages_of(status.scaling[i], reasoning, explanation.time)
                                   : reasoning.passages,
                               width));
  }
  for (const insight::PendingPods& pending : explanation.pending)
    sections.push_back(pending_section(pending, explanation.time, width));
  return join(sections, "\n");
}

std::string status_table(const std::vector<WorkloadStatus>& statuses, bool with_namespaces,
                         const std::string& cluster_flags) {
  std::vector<render::Row> rows{
      {"NAMESPACE", "WORKLOAD", "REPLICAS", "RANGE", "READING/TARGET", "VPA", "TROUBLE", "STATE"}};
  for (const WorkloadStatus& status : statuses) {
    rows.push_back(row_of(status));
    if (!with_namespaces) rows.back().front().clear();
  }
  const auto troubled =
      std::ranges::count_if(statuses, [](const WorkloadStatus& status) { return !status.troubles.empty(); });
  std::string pauses;
  for (const WorkloadStatus& status : statuses)
    pauses += pauses_text(status, with_namespaces ? fmt::format("In {}, ", status.id.ns) : "");
  if (!statuses.empty()) pauses += cluster_pause_text(statuses.front());
  std::string text =
      render::to_table(render::without_blank_columns(rows)) + (pauses.empty() ? "" : "\n" + pauses);
  if (troubled == 0) return text;
  return fmt::format("{}\n{} of {} {} in trouble. For the whole story: {}\n", text, troubled, statuses.size(),
                     troubled == 1 ? "is" : "are",
                     insight::headroom_command("explain", statuses.front().id) + cluster_flags);
}

size_t width_of(const std::ostream& out) {
  winsize size{};
  if (&out != &std::cout || ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0) return 0;
  return std::min<size_t>(size.ws_col, kWidest);
}

}  // namespace headroom::app
