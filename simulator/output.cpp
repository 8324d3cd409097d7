#include "simulator/output.h"

#include "base/formats/json_writer.h"
#include "base/resources.h"
#include "render/html_report.h"

namespace headroom::simulator {
namespace {

using render::Line;

constexpr kube::EnumNames<Mode, 4> kModes{{"as written", "reactive", "predictive", "perfect foresight"}};
constexpr kube::EnumNames<LendingMode, 3> kLendings{{"off", "thresholds", "forecast"}};

std::string name_of(const kube::ObjectKey& workload, const Run& run) {
  const auto namesakes =
      std::ranges::count(run.workloads, workload.name,
                         [](const WorkloadRun& w) -> const std::string& { return w.workload.name; });
  return namesakes > 1 ? workload.text() : workload.name;
}

std::vector<render::Row> summary_table(const Scenario& scenario, const std::vector<Run>& runs) {
  std::vector<render::Row> table{summary_header()};
  table.front().insert(table.front().begin(), {"WORKLOAD", "MODE"});
  for (size_t i = 0; i < runs.front().workloads.size(); ++i) {
    for (const Run& run : runs) {
      render::Row& row =
          table.emplace_back(summary_cells(summarize(run.workloads[i], scenario.settings.sync_period)));
      row.insert(row.begin(), {name_of(run.workloads[i].workload, run), std::string(kModes[run.mode])});
    }
  }
  return table;
}

template <class Value>
Series series_of(const WorkloadRun& run, Value value) {
  Series series;
  for (const Row& row : run.rows) {
    if (const std::optional<double> found = value(row)) series.push_back({row.time, *found});
  }
  return series;
}

std::string unit_of(const std::string& metric) {
  if (metric == "cpu") return "cores";
  return metric == "memory" ? "bytes" : metric;
}

bool has_any_vpa(const std::vector<Run>& runs) {
  return std::ranges::any_of(runs.front().workloads, &WorkloadRun::has_vpa);
}

// A VPA's figures are in memory if the load is, and else in CPU.
render::Row sizing_cells(const WorkloadRun& run, Duration period) {
  const Resource resource = run.metric == "memory" ? Resource::Memory : Resource::Cpu;
  const double hours = summarize(run, period).request_hours;
  const auto [fewest, most] = std::ranges::minmax(run.rows, {}, &Row::replicas);
  return {amount_text(resource, run.rows.front().request),
          amount_text(resource, run.rows.back().request),
          resource == Resource::Cpu ? fmt::format("{:.1f} core-hours", hours)
                                    : fmt::format("{:.1f} GiB-hours", hours / kGibibyte),
          fmt::format("{} to {}", fewest.replicas, most.replicas),
          std::to_string(run.resizes),
          std::to_string(run.evictions)};
}

std::vector<render::Row> sizing_table(const Scenario& scenario, const std::vector<Run>& runs) {
  std::vector<render::Row> table{
      {"WORKLOAD", "MODE", "FIRST REQUEST", "LAST REQUEST", "IN ALL", "REPLICAS", "RESIZES", "EVICTIONS"}};
  for (size_t i = 0; i < runs.front().workloads.size(); ++i) {
    for (const Run& run : runs) {
      if (!run.workloads[i].has_vpa) continue;
      render::Row& row = table.emplace_back(sizing_cells(run.workloads[i], scenario.settings.sync_period));
      row.insert(row.begin(), {name_of(run.workloads[i].workload, run), std::string(kModes[run.mode])});
    }
  }
  return table;
}

std::vector<render::Row> colocation_table(const std::vector<Run>& runs) {
  std::vector<render::Row> table{colocation_header()};
  table.front().insert(table.front().begin(), {"LENDING", "MODE"});
  for (const Run& run : runs) {
    render::Row& row = table.emplace_back(colocation_cells(*run.colocation_result));
    row.insert(row.begin(),
               {std::string(kLendings[run.colocation_result->lending]), std::string(kModes[run.mode])});
  }
  return table;
}

render::Section colocation_section(const std::vector<Run>& runs) {
  render::Section section{"Colocation",
                          "Work is in core-hours. A node is hot while it is past an eviction threshold.",
                          colocation_table(runs)};
  const auto in_percent = [](Series shares) {
    for (Point& point : shares) point.value *= 100;
    return shares;
  };
  for (const Run& run : runs) {
    section.charts.push_back(
        {fmt::format("The cluster's CPU in use: {}", kModes[run.mode]),
         "%",
         {{"Services", Line::Style::Area, in_percent(run.colocation_result->services)},
          {"With the Jobs", Line::Style::Steps, in_percent(run.colocation_result->all)}}});
  }
  return section;
}

Json colocation_json(const Run& run) {
  const ColocationResult& result = *run.colocation_result;
  return {{"lending", kLendings[result.lending]},
          {"mode", kModes[run.mode]},
          {"cpuUtilisation", result.cpu_utilisation},
          {"hotNodeMinutes", result.hot_node_minutes},
          {"coreHoursFinished", result.jobs.core_hours_finished},
          {"coreHoursLost", result.jobs.core_hours_lost},
          {"podsFinished", result.jobs.pods_finished},
          {"podsDisrupted", result.jobs.pods_disrupted},
          {"meanOnlineWaitSeconds", to_seconds(result.mean_online_wait())},
          {"longestOnlineWaitSeconds", to_seconds(result.longest_online_wait)}};
}

render::Chart request_chart(const WorkloadRun& run) {
  return {"A pod's request",
          run.metric == "memory" ? "bytes" : "cores",
          {{"Request", Line::Style::Steps, series_of(run, [](const Row& row) { return row.request; })}}};
}

render::Chart demand_chart(const WorkloadRun& run) {
  render::Chart chart{
      "Demand",
      unit_of(run.metric),
      {{"Demand", Line::Style::Area, series_of(run, [](const Row& row) { return row.demand; })}}};
  if (run.pod_capacity) {
    chart.title = "Demand and capacity";
    chart.lines.push_back({"Ready capacity", Line::Style::Steps,
                           series_of(run, [&](const Row& row) { return run.capacity(row); })});
  }
  const auto of_forecast = [&](double forecast::Peak::* part) {
    return series_of(run, [part](const Row& row) {
      return row.forecast ? std::optional((*row.forecast).*part) : std::nullopt;
    });
  };
  render::ShadedBand band{"From its median", of_forecast(&forecast::Peak::median),
                          of_forecast(&forecast::Peak::at_quantile)};
  if (band.lower.empty()) return chart;
  chart.lines.push_back({"Forecast peak", Line::Style::Dashed, band.upper});
  chart.bands.push_back(std::move(band));
  return chart;
}

render::Chart replica_chart(const WorkloadRun& run) {
  render::Chart chart{
      "Replicas",
      "pods",
      {{"Replicas", Line::Style::Steps, series_of(run, [](const Row& row) { return row.replicas; })}}};
  for (const Rescale& rescale : run.rescales) {
    chart.notes.push_back({{rescale.time, static_cast<double>(rescale.to)},
                           fmt::format("{} to {}: {}", rescale.from, rescale.to, rescale.reason)});
  }
  return chart;
}

}  // namespace

std::string describe(const Scenario& scenario) {
  const Time first = scenario.loads.front().trace.front().time;
  return fmt::format("{} to {}, after {:.1f} days of history. Pods take {} to start, and metrics are {} old.",
                     format_time(scenario.from), format_time(scenario.to),
                     to_seconds(scenario.from - first) / to_seconds(24h),
                     format_duration(scenario.pod_startup), format_duration(scenario.metric_delay));
}

render::Row summary_header() {
  return {"UNSERVED", "TIME SHORT", "POD-HOURS", "SCALE EVENTS", "TIME PENDING"};
}

render::Row summary_cells(const Summary& summary) {
  return {summary.unserved ? fmt::format("{:.3f}%", 100 * *summary.unserved) : "-",
          summary.unserved ? format_duration(summary.short_of_pods) : "-",
          fmt::format("{:.1f}", summary.pod_hours), std::to_string(summary.scale_events),
          format_duration(summary.pending)};
}

render::Row colocation_header() {
  return {"CPU USED",  "HOT NODE-MINUTES", "WORK FINISHED", "WORK LOST",
          "DISRUPTED", "ONLINE WAIT",      "LONGEST"};
}

render::Row colocation_cells(const ColocationResult& result) {
  return {fmt::format("{:.1f}%", 100 * result.cpu_utilisation),
          fmt::format("{:.0f}", result.hot_node_minutes),
          fmt::format("{:.0f} core-h", result.jobs.core_hours_finished),
          fmt::format("{:.1f} core-h", result.jobs.core_hours_lost),
          std::to_string(result.jobs.pods_disrupted),
          fmt::format("{:.1f}s", to_seconds(result.mean_online_wait())),
          format_duration(std::chrono::round<std::chrono::seconds>(result.longest_online_wait))};
}

std::string as_table(const Scenario& scenario, const std::vector<Run>& runs) {
  return describe(scenario) + "\n\n" + render::to_table(summary_table(scenario, runs)) +
         (has_any_vpa(runs) ? "\n" + render::to_table(sizing_table(scenario, runs)) : "") +
         (runs.front().colocation_result ? "\n" + render::to_table(colocation_table(runs)) : "");
}

void write_csv(const std::vector<Run>& runs, std::ostream& out) {
  const bool sized = has_any_vpa(runs);
  out << "timestamp,workload,demand,replicas,ready,pending,unserved,forecast,mode"
      << (sized ? ",request\n" : "\n");
  for (const Run& run : runs) {
    std::vector<std::pair<std::string, const WorkloadRun*>> named;
    for (const WorkloadRun& workload : run.workloads)
      named.emplace_back(name_of(workload.workload, run), &workload);
    for (size_t i = 0; i < run.workloads.front().rows.size(); ++i) {
      for (const auto& [name, its_run] : named) {
        const WorkloadRun& workload = *its_run;
        const Row& row = workload.rows[i];
        // Every cell is a number or a Kubernetes name, so none needs quoting.
        out << fmt::format("{},{},{:.9g},{},{},{},{:.9g},{},{}", format_time(row.time), name, row.demand,
                           row.replicas, row.ready, row.pending, workload.unserved(row),
                           row.forecast ? fmt::format("{:.9g}", row.forecast->at_quantile) : "",
                           kModes[run.mode]);
        if (sized) out << (workload.has_vpa ? fmt::format(",{:.9g}", row.request) : ",");
        out << "\n";
      }
    }
  }
}

std::string as_json(const Scenario& scenario, const std::vector<Run>& runs) {
  Json json{
      {"from", format_time(scenario.from)}, {"to", format_time(scenario.to)}, {"results", Json::array()}};
  for (const Run& run : runs) {
    if (run.colocation_result) json["colocation"].push_back(colocation_json(run));
    for (const WorkloadRun& workload : run.workloads) {
      const Summary summary = summarize(workload, scenario.settings.sync_period);
      Json decisions = Json::array();
      for (const auto& [time, from, to, reason] : workload.rescales) {
        decisions.push_back({{"time", format_time(time)}, {"from", from}, {"to", to}, {"reason", reason}});
      }
      json["results"].push_back({{"namespace", workload.workload.ns},
                                 {"workload", workload.workload.name},
                                 {"mode", kModes[run.mode]},
                                 {"metric", workload.metric},
                                 {"unservedShare", summary.unserved ? Json(*summary.unserved) : Json()},
                                 {"secondsShort", to_seconds(summary.short_of_pods)},
                                 {"podHours", summary.pod_hours},
                                 {"scaleEvents", summary.scale_events},
                                 {"secondsPending", to_seconds(summary.pending)},
                                 {"decisions", std::move(decisions)}});
      if (!workload.has_vpa) continue;
      json["results"].back()["vpa"] = {{"lastRequest", workload.rows.back().request},
                                       {"requestHours", summary.request_hours},
                                       {"resizes", workload.resizes},
                                       {"evictions", workload.evictions}};
    }
  }
  return to_text(json) + "\n";
}

std::string as_html(const Scenario& scenario, const std::vector<Run>& runs, const std::string& title) {
  render::HtmlReport report{title, describe(scenario)};
  report.sections.push_back({"Summary",
                             "Unserved is the share of demand above what the ready pods could serve, and "
                             "time short is how long there was any.",
                             summary_table(scenario, runs)});
  if (runs.front().colocation_result) report.sections.push_back(colocation_section(runs));
  for (size_t i = 0; i < runs.front().workloads.size(); ++i) {
    render::Section& section = report.sections.emplace_back();
    section.title = name_of(runs.front().workloads[i].workload, runs.front());
    section.text = "Point at a dot on the replicas for the reason of that decision.";
    for (const auto chart_of : {demand_chart, replica_chart, request_chart}) {
      for (const Run& run : runs) {
        if (chart_of == request_chart && !run.workloads[i].has_vpa) continue;
        render::Chart& chart = section.charts.emplace_back(chart_of(run.workloads[i]));
        if (runs.size() > 1) chart.title += fmt::format(": {}", kModes[run.mode]);
      }
    }
  }
  return render::to_html(report);
}

}  // namespace headroom::simulator
