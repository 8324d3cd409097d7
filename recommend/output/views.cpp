#include <algorithm>
#include <cmath>
#include <functional>

#include "base/text/text.h"
#include "base/text/wording.h"
#include "recommend/report.h"
#include "render/html_report.h"
#include "render/table.h"

// The advice for people to read: as a table, and as a page that has the same tables and plots the usage.
namespace headroom::recommend {
namespace {

using render::Line;
using render::Row;

constexpr const char* kUnknown = "-";

std::string amount_or_none(Resource resource, double amount) {
  return amount > 0 ? amount_text(resource, amount) : "none";
}

// In cores or GiB.
std::string in_large_units(Resource resource, double amount) {
  return fmt::format("{:.2f}", resource == Resource::Cpu ? amount : amount / kGibibyte);
}

std::string saved_text(const ContainerFinding& finding, Resource resource) {
  const std::optional<double> saved = finding.saved(resource);
  return saved ? in_large_units(resource, *saved) : kUnknown;
}

// A container with no limit is given none.
std::string change_text(const ContainerFinding& finding, Resource resource, bool of_limit) {
  const auto& advice = finding.advice[resource];
  if (!advice) return kUnknown;
  const double advised = of_limit ? advice->limit : advice->request;
  if (!finding.present) return advised > 0 ? amount_text(resource, advised) : kUnknown;
  const double present = (of_limit ? finding.present->limits : finding.present->requests)[resource];
  const std::string from = amount_or_none(resource, present);
  if (present == advised || (of_limit && present == 0)) return fmt::format("{:>6}", from);
  const std::string to = amount_text(resource, advised);
  if (from != to) return fmt::format("{:>6} → {}", from, to);
  return fmt::format("{:>6} → {}", quantity_text(resource, present), quantity_text(resource, advised));
}

std::string_view title_of(Resource resource) {
  return resource == Resource::Cpu ? "CPU" : "Memory";
}

// A header, and a row for each finding. Columns of which nothing is known are left out.
std::vector<Row> overview(const AdviceReport& report) {
  std::vector<Row> rows{{"Namespace", "Workload", "Container", "Pods", "CPU", "CPU limit", "Memory",
                         "Memory limit", "Cores saved", "GiB saved", "Confidence"}};
  const bool one_namespace = std::ranges::all_of(report.findings, [&](const ContainerFinding& finding) {
    return finding.ns == report.findings.front().ns;
  });
  for (const ContainerFinding& finding : report.findings) {
    const bool advised = finding.advice.cpu || finding.advice.memory;
    rows.push_back({one_namespace ? "" : finding.ns, finding.workload_name(), finding.container,
                    std::to_string(finding.pods), change_text(finding, Resource::Cpu, false),
                    change_text(finding, Resource::Cpu, true), change_text(finding, Resource::Memory, false),
                    change_text(finding, Resource::Memory, true), saved_text(finding, Resource::Cpu),
                    saved_text(finding, Resource::Memory),
                    advised && finding.explained ? percent(finding.advice.confidence) : kUnknown});
  }
  return render::without_blank_columns(std::move(rows));
}

// A header, and a row for each resource.
std::vector<Row> details(const ContainerFinding& finding) {
  std::vector<Row> rows{{"Resource", "Request", "Limit", "Close enough", "Saved", "Confidence"}};
  for (const Resource resource : kResources) {
    const auto& advice = finding.advice[resource];
    if (!advice) continue;
    const std::string_view unit = resource == Resource::Cpu ? "cores" : "GiB";
    std::string limit = change_text(finding, resource, true);
    if (finding.present && finding.present->limits[resource] == 0 && advice->limit > 0)
      limit += fmt::format(" ({} would do)", amount_text(resource, advice->limit));
    rows.push_back(
        {std::string(title_of(resource)), change_text(finding, resource, false), limit,
         fmt::format("{} to {}", amount_text(resource, advice->lower), amount_text(resource, advice->upper)),
         finding.present ? fmt::format("{} {}", saved_text(finding, resource), unit) : kUnknown,
         finding.explained ? percent(advice->confidence) : kUnknown});
  }
  return render::without_blank_columns(std::move(rows));
}

// "CPU: use is usually ...", and any caution.
std::vector<std::string> explanations(const ContainerFinding& finding) {
  std::vector<std::string> lines;
  for (const Resource resource : kResources) {
    const auto& advice = finding.advice[resource];
    if (advice && !advice->reason.empty())
      lines.push_back(fmt::format("{}: {}.", title_of(resource), advice->reason));
  }
  if (!finding.advice.caution.empty()) lines.push_back(fmt::format("Caution: {}.", finding.advice.caution));
  return lines;
}

// A sentence, or nothing if no present request is known.
std::string total_savings(const AdviceReport& report) {
  const std::optional<Savings> totals = savings_of(report);
  if (!totals) return "";
  const auto both = [](const Resources& amounts) {
    return fmt::format("{} cores and {} GiB", in_large_units(Resource::Cpu, amounts.cpu),
                       in_large_units(Resource::Memory, amounts.memory));
  };
  return fmt::format("In all, {} can be saved, and {} are lacking.", both(totals->saved),
                     both(totals->lacking));
}

std::string explained(const ContainerFinding& finding, std::string_view indent) {
  std::string text;
  for (const std::string& line : explanations(finding)) text += fmt::format("{}{}\n", indent, one_line(line));
  return text;
}

// Each row with its reasons below it.
std::string annotated_overview(const AdviceReport& report) {
  const std::string table = render::to_table(overview(report));
  const std::vector<std::string_view> lines = split(table, '\n');
  std::string text = fmt::format("{}\n", lines.front());
  for (size_t i = 0; i < report.findings.size(); ++i)
    text += fmt::format("{}\n{}", lines.at(i + 1), explained(report.findings[i], "    "));
  return text;
}

// More would make the page slow to open.
constexpr size_t kMostPlotted = 40;

// A point in the middle of each hour, but none before the first sample or after the last.
Series hourly(const vpa::UsageStats& usage, Resource resource,
              const std::function<double(const vpa::Hour&)>& value) {
  Series series;
  const vpa::Span& span = usage.span(resource);
  Time time = std::chrono::floor<std::chrono::hours>(span.last) + 30min;
  for (const vpa::Hour& hour : usage.hours(resource)) {
    if (hour.has(resource)) series.push_back({std::min(std::max(time, span.first), span.last), value(hour)});
    time -= 1h;
  }
  std::ranges::reverse(series);
  return series;
}

void plot_use(render::Chart& chart, const ContainerFinding& finding, Resource resource) {
  const auto peak = [&](const vpa::Hour& hour) { return hour.peak(resource); };
  if (!finding.samples[resource].empty()) {
    chart.lines.push_back({"Use", Line::Style::Area, finding.samples[resource]});
    return;
  }
  chart.lines.push_back({"Hourly peak", Line::Style::Area, hourly(finding.usage, resource, peak)});
  if (resource == Resource::Cpu) {
    chart.lines.push_back(
        {"Hourly median", Line::Style::Solid,
         hourly(finding.usage, resource, [](const vpa::Hour& hour) { return hour.cpu().front(); })});
  }
}

std::optional<render::Chart> chart_of(const ContainerFinding& finding, Resource resource) {
  const auto& advice = finding.advice[resource];
  render::Chart chart{.title = std::string(title_of(resource)), .unit = "cores"};
  plot_use(chart, finding, resource);
  if (!advice || chart.lines.front().points.empty()) return std::nullopt;

  const Time last = chart.lines.front().points.back().time;
  const Time first = std::min(chart.lines.front().points.front().time, last - 1min);
  const auto add_level = [&](const char* name, Line::Style style, double amount) {
    if (amount > 0) chart.lines.push_back({name, style, {{first, amount}, {last, amount}}});
  };
  add_level("Advised request", Line::Style::Solid, advice->request);
  if (finding.present) add_level("Present request", Line::Style::Dashed, finding.present->requests[resource]);
  if (resource == Resource::Cpu) return chart;

  add_level("Advised limit", Line::Style::Dashed, advice->limit);
  const bool large = advice->request >= kGibibyte;
  const double unit = large ? kGibibyte : kMebibyte;
  chart.unit = large ? "GiB" : "MiB";
  for (const vpa::Kill& kill : finding.usage.oom_kills())
    chart.notes.push_back({{std::clamp(kill.time, first, last), kill.bytes / unit}, "OOM kill"});
  for (Line& line : chart.lines) {
    for (Point& point : line.points) point.value /= unit;
  }
  return chart;
}

render::Section section_of(const ContainerFinding& finding) {
  render::Section section{.title = finding.name().empty() ? "Advice" : finding.name(),
                          .text = join(explanations(finding), " "),
                          .table = details(finding)};
  for (const Resource resource : kResources) {
    if (auto chart = chart_of(finding, resource)) section.charts.push_back(std::move(*chart));
  }
  return section;
}

}  // namespace

std::string to_table(const AdviceReport& report) {
  const std::string heading = fmt::format("Requests advised from {}\n\n", one_line(report.source));
  if (report.of_file) {
    const ContainerFinding& finding = report.findings.front();
    return heading + render::to_table(details(finding)) + "\n" + explained(finding, "");
  }
  const std::string totals = total_savings(report);
  return heading + annotated_overview(report) + (totals.empty() ? "" : "\n" + totals + "\n");
}

std::string to_html(const AdviceReport& report) {
  render::HtmlReport page{.title = "Advised requests", .subtitle = fmt::format("From {}.", report.source)};
  if (!report.of_file) {
    std::string text = total_savings(report);
    if (report.findings.size() > kMostPlotted)
      text += fmt::format(" The first {} are plotted.", kMostPlotted);
    page.sections.push_back({.title = "Largest first", .text = std::move(text), .table = overview(report)});
  }
  for (size_t i = 0; i < std::min(report.findings.size(), kMostPlotted); ++i) {
    const ContainerFinding& finding = report.findings[i];
    if (finding.advice.cpu || finding.advice.memory) page.sections.push_back(section_of(finding));
  }
  if (!report.notes.empty()) page.sections.push_back({.title = "Notes", .text = join(report.notes, "\n")});
  return render::to_html(page);
}

}  // namespace headroom::recommend
