#include <algorithm>
#include <memory>
#include <set>

#include "base/async/loop.h"
#include "base/formats/json_writer.h"
#include "base/text/text.h"
#include "forecast/stored_format.h"
#include "hpa/decision/decide.h"
#include "insight/capacity/outlook.h"
#include "insight/capacity/tracker.h"
#include "insight/dashboard/pages.h"
#include "insight/monitoring/alert_rules.h"
#include "insight/workloads/documents.h"

// The pages that chart a range of time: that of the cluster, and that of one workload.
namespace headroom::insight::dashboard {
namespace {

constexpr size_t kBusiest = 10;
constexpr int64_t kForecastRows = 96;
constexpr size_t kWholeHistoryBytes = size_t{1} << 20U;

// The time that a page's charts cover.
struct Range {
  Duration back{};
  Duration ahead{};
};

// The range reaches back to the query's zoom, so that a link shows the same time however late it is opened.
Result<Range> range_of(const http::Query& query, Time now) {
  const Result<Duration> back = parse_duration(query.contains("range") ? query.at("range") : "24h");
  if (!back || *back < 1min || *back > kHistoryKept)
    return fail(bad_parameter(query, "range", fmt::format("a time from 1m to {}h", kHistoryKept / 1h)));
  Range range{*back, *back / 3};
  if (!query.contains("from")) return range;
  const std::optional<int64_t> from = parse_integer(query.at("from"));
  if (!from || *from < 0) return fail(bad_parameter(query, "from", "seconds since 1970"));
  // A step more, for the point that the line comes from.
  const Duration ago = 1s * std::clamp<int64_t>(unix_seconds(now) - *from, 0, kHistoryKept / 1s);
  if (ago > range.back) range.back = ago + kHistoryStep;
  return range;
}

Json encode_forecast(const std::vector<forecast::Band>& bands) {
  const auto edge = [&](double forecast::Band::* value) {
    Series series;
    for (const forecast::Band& band : bands) series.push_back({band.time, std::max(band.*value, 0.0)});
    return samples(series);
  };
  return {{"lower", edge(&forecast::Band::lower)},
          {"median", edge(&forecast::Band::median)},
          {"upper", edge(&forecast::Band::upper)}};
}

// Of use or of requests, whichever comes first.
Json encode_shortage(const ResourceOutlook& outlook) {
  std::optional<Shortage> first = outlook.used.shortage;
  const std::optional<Shortage>& other = outlook.requested.shortage;
  if (other && (!first || other->possible < first->possible)) first = other;
  if (!first) return nullptr;
  return {{"possible", unix_seconds(first->possible)},
          {"likely", first->likely ? Json(unix_seconds(*first->likely)) : Json()}};
}

Json encode_resource(Json room, const Curves& past, const ResourceOutlook& outlook, Time until) {
  std::vector<forecast::Band> bands = outlook.used.bands;
  std::erase_if(bands, [&](const forecast::Band& band) { return band.time > until; });
  if (bands.size() < 2) bands.clear();
  room["past"] = {{"used", samples_with_gaps(past.used)},
                  {"requested", samples_with_gaps(past.requested)},
                  {"allocatable", samples_with_gaps(past.allocatable)}};
  room["forecast"] = encode_forecast(bands);
  room["shortage"] = encode_shortage(outlook);
  return room;
}

// By whichever of CPU and memory each is shorter of.
Json busiest_of(const UsageSummary& usage_summary) {
  std::vector<std::pair<double, const std::string*>> measured;
  for (const auto& [name, node] : usage_summary.nodes) {
    if (const auto busy = std::max(node.utilisation(Resource::Cpu), node.utilisation(Resource::Memory)))
      measured.emplace_back(-*busy, &name);
  }
  std::ranges::stable_sort(measured, {}, &decltype(measured)::value_type::first);
  measured.resize(std::min(measured.size(), kBusiest));
  Json rows = Json::array();
  for (const auto& [busy, name] : measured) rows.push_back(encode_node(*name, usage_summary.nodes.at(*name)));
  return rows;
}

Json heat_of(const UsageSummary& usage_summary) {
  Json cells = Json::array();
  for (const auto& [name, node] : usage_summary.nodes) {
    cells.push_back(
        Json::array({name, number(node.colocation_efficiency(Resource::Cpu)),
                     number(node.utilisation(Resource::Cpu)), number(node.utilisation(Resource::Memory))}));
  }
  return cells;
}

Json counts_of(PageData& page_data, const Capacity& cluster) {
  const std::vector<WorkloadLine>& lines = page_data.lines();
  return {{"nodes", cluster.nodes},
          {"pods", cluster.pods.pods},
          {"offline", cluster.pods.offline},
          {"pending", cluster.pods.pending},
          {"workloads", lines.size()},
          {"troubled",
           std::ranges::count_if(lines, [](const WorkloadLine& line) { return line.trouble.has_value(); })},
          {"paused",
           std::ranges::count_if(lines, [](const WorkloadLine& line) { return line.pause.has_value(); })},
          {"alerts", page_data.alerts().size()}};
}

Json past_of(const PageData& page_data, const kube::WorkloadId& id, Duration span) {
  using enum history::WorkloadSeries::Curve;
  const auto curve = [&](history::WorkloadSeries::Curve which) {
    return samples_with_gaps(page_data.history.chart(id, which, span));
  };
  return {{"cpuUsed", curve(CpuUsed)},
          {"cpuRequested", curve(CpuRequested)},
          {"memoryUsed", curve(MemoryUsed)},
          {"memoryRequested", curve(MemoryRequested)},
          {"pods", curve(Pods)},
          {"running", curve(Running)}};
}

Json encode_demand(const forecast::Predictor& predictor, const hpa::DemandForecast& demand, Range range,
                   Time now) {
  Series past = forecast::decode(predictor.save(kWholeHistoryBytes)).value_or(Series());
  std::erase_if(past, [&](const Point& point) { return point.time < now - range.back || point.time > now; });
  const Duration step = std::chrono::ceil<std::chrono::minutes>(range.ahead / kForecastRows);
  std::vector<forecast::Band> bands;
  if (demand.reliability.verdict != forecast::Reliability::Verdict::ShortHistory)
    bands = predictor.forecast(step, static_cast<size_t>(range.ahead / step), kOutlookInterval);
  Json json = encode_forecast(bands);
  json.update(
      {{"metric", demand.series}, {"past", samples(past)}, {"perReplica", number(demand.per_replica)}});
  return json;
}

// A step for each series, since each takes a fit.
Walk add_demands(const PageData& page_data, const kube::WorkloadId& id, Range range, Json& demands) {
  std::vector<Walk> steps;
  const hpa::Decision* decision = page_data.workloads.decision(id);
  if (decision == nullptr) return in_sequence({});
  std::set<std::string_view> seen;  // Two targets on one metric share a series.
  for (const hpa::DemandForecast& demand : decision->prediction.forecasts) {
    if (!seen.insert(demand.series).second) continue;
    steps.push_back(single_step([&page_data, id, range, demand, &demands] {
      if (const forecast::Predictor* predictor = page_data.workloads.predictor(id, demand.series))
        demands.push_back(encode_demand(*predictor, demand, range, page_data.loop.now()));
    }));
  }
  return in_sequence(std::move(steps));
}

// The page tells of a pause by itself.
Json alerts_of(const PageData& page_data, const kube::WorkloadId& id) {
  Json alerts = Json::array();
  for (const Alert& alert : page_data.alerts()) {
    if (alert.subject == id && alert.rule != alert_rule("HeadroomWorkloadPaused"))
      alerts.push_back(encode_alert(alert));
  }
  return alerts;
}

}  // namespace

Result<Json> overview_page(PageData& page_data, const http::Query& query) {
  const Result<Range> range = range_of(query, page_data.loop.now());
  if (!range) return fail(range.error());
  const auto usage_summary = page_data.summary_cache.usage_summary();
  const Capacity& cluster = usage_summary->cluster;
  const NodeGroupHistory past = page_data.capacity.recorder().chart(range->back);
  const NodeGroupOutlook& outlook = page_data.capacity.outlook();
  const Time until = page_data.loop.now() + range->ahead;
  return Json{
      {"counts", counts_of(page_data, cluster)},
      {"cpu", encode_resource(encode_room(cluster, Resource::Cpu), past.cpu, outlook.cpu, until)},
      {"memory", encode_resource(encode_room(cluster, Resource::Memory), past.memory, outlook.memory, until)},
      {"history", {{"known", outlook.history / 1s}, {"needed", kOutlookNeeds / 1s}}},
      {"busiest", busiest_of(*usage_summary)},
      {"heat", heat_of(*usage_summary)}};
}

Walk workload_page(PageData& page_data, const http::Query& query, const Callback<Json>& done) {
  return deferred([&page_data, query, done] {
    const auto refuse = [&done](const Error& error) {
      return single_step([done, error] { done(fail(error)); });
    };
    const Result<Range> range = range_of(query, page_data.loop.now());
    if (!range) return refuse(range.error());
    for (const char* needed : {"kind", "name"}) {
      if (!query.contains(needed)) return refuse(bad_parameter(query, needed, "given"));
    }
    const Result<Explanation> explanation =
        page_data.workloads.explain({value_of(query, "namespace"), query.at("kind"), query.at("name")});
    if (!explanation) return refuse(explanation.error());

    const kube::WorkloadId& id = explanation->status.id;
    const auto page = std::make_shared<Json>(encode_line(page_data.line_of(explanation->status)));
    (*page)["explanation"] = encode(*explanation);
    (*page)["alerts"] = alerts_of(page_data, id);
    (*page)["past"] = past_of(page_data, id, range->back);
    Json& demands = (*page)["demands"] = Json::array();
    return in_sequence(
        {add_demands(page_data, id, *range, demands), single_step([page, done] { done(std::move(*page)); })});
  });
}

}  // namespace headroom::insight::dashboard
