#include <algorithm>
#include <set>

#include "base/formats/json_writer.h"
#include "forecast/stored_format.h"
#include "hpa/decision/decide.h"
#include "insight/capacity/outlook.h"
#include "insight/dashboard/encoding.h"
#include "insight/dashboard/listing.h"
#include "insight/dashboard/pages.h"
#include "insight/monitoring/alert_rules.h"
#include "insight/workloads/documents.h"

namespace headroom::insight::dashboard {
namespace {

constexpr int64_t kForecastRows = 96;
constexpr size_t kWholeHistoryBytes = size_t{1} << 20U;

Json past_of(const PageData& page_data, const kube::WorkloadId& id, Duration span) {
  using enum history::WorkloadSeries::Curve;
  const auto curve = [&](history::WorkloadSeries::Curve which) {
    return samples(page_data.history.chart(id, which, span));
  };
  return {{"cpuUsed", curve(CpuUsed)},
          {"cpuRequested", curve(CpuRequested)},
          {"memoryUsed", curve(MemoryUsed)},
          {"memoryRequested", curve(MemoryRequested)},
          {"pods", curve(Pods)},
          {"running", curve(Running)}};
}

std::vector<forecast::Band> bands_of(const forecast::Predictor& predictor, const hpa::DemandForecast& demand,
                                     Duration ahead) {
  if (demand.reliability.verdict == forecast::Reliability::Verdict::ShortHistory) return {};
  const Duration step = std::chrono::ceil<std::chrono::minutes>(ahead / kForecastRows);
  return predictor.forecast(step, static_cast<size_t>(ahead / step), kOutlookInterval);
}

Json encode_demand(const forecast::Predictor& predictor, const hpa::DemandForecast& demand, Range range,
                   Time now) {
  Series past = forecast::decode(predictor.save(kWholeHistoryBytes)).value_or(Series());
  std::erase_if(past, [&](const Point& point) { return point.time < now - range.back || point.time > now; });
  const std::vector<forecast::Band> bands = bands_of(predictor, demand, range.ahead);
  Json json = encode_forecast(bands);
  json.update(
      {{"metric", demand.series}, {"past", samples(past)}, {"perReplica", number(demand.per_replica)}});
  return json;
}

Json demands_of(const PageData& page_data, const kube::WorkloadId& id, Range range) {
  Json demands = Json::array();
  const hpa::Decision* decision = page_data.workloads.decision(id);
  if (decision == nullptr) return demands;
  std::set<std::string_view> seen;  // Two targets on one metric share a series.
  for (const hpa::DemandForecast& demand : decision->prediction.forecasts) {
    if (!seen.insert(demand.series).second) continue;
    if (const forecast::Predictor* predictor = page_data.workloads.predictor(id, demand.series))
      demands.push_back(encode_demand(*predictor, demand, range, page_data.loop.now()));
  }
  return demands;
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

Result<Json> workload_page(PageData& page_data, const http::Query& query) {
  const Result<Range> range = range_of(query, page_data.loop.now());
  if (!range) return fail(range.error());
  for (const char* needed : {"kind", "name"}) {
    if (!query.contains(needed)) return fail(bad_parameter(query, needed, "given"));
  }
  const Result<Explanation> explanation =
      page_data.workloads.explain({parameter(query, "namespace"), query.at("kind"), query.at("name")});
  if (!explanation) return fail(explanation.error());

  const kube::WorkloadId& id = explanation->status.id;
  Json page = encode_line(page_data.line_of(explanation->status));
  page["explanation"] = encode(*explanation);
  page["alerts"] = alerts_of(page_data, id);
  page["past"] = past_of(page_data, id, range->back);
  page["demands"] = demands_of(page_data, id, *range);
  return page;
}

}  // namespace headroom::insight::dashboard
