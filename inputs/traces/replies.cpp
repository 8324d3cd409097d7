#include <map>

#include "base/formats/json_view.h"
#include "base/text/text.h"
#include "inputs/traces/cells/numbers.h"
#include "inputs/traces/cells/times.h"
#include "inputs/traces/samples.h"

namespace headroom::traces {
namespace {

std::string text_of(JsonView scalar) {
  if (!scalar) return "";
  return scalar.is_string() ? scalar.string() : scalar.dump();
}

// `place` is for errors.
void add_sample(std::vector<TraceSample>& samples, JsonView place, JsonView when, JsonView what,
                double unit = 1) {
  std::optional<Time> time = parse_epoch(text_of(when));
  if (const Result<Time> spelled = parse_time(text_of(when)); !time && spelled) time = *spelled;
  if (!time) place.reject(fmt::format("{} is not a time in seconds since 1970", quote(text_of(when))));
  const std::string text = text_of(what);
  if (is_missing(text)) return;
  const std::optional<double> value = parse_plain_number(text);
  if (!value) place.reject(fmt::format("{} is not a number", quote(text)));
  samples.push_back({{*time, *value / unit}, 1});
}

std::vector<TraceSample> read_pairs(JsonView pairs, double unit = 1) {
  std::vector<TraceSample> samples;
  for (const JsonView item : pairs.items()) {
    const std::vector<JsonView> pair = item.items();
    if (pair.size() != 2) item.reject("expected a time and a value");
    add_sample(samples, item, pair[0], pair[1], unit);
  }
  return samples;
}

NamedSamples from_prometheus(JsonView series) {
  std::vector<std::string> pairs;
  for (const auto& [label, value] : series["metric"].fields()) {
    if (label != "__name__") pairs.push_back(fmt::format("{}={}", label, value.view()));
  }
  return {{.name = fmt::format("{}{{{}}}", series["metric"]["__name__"].view(), join(pairs, ","))},
          read_pairs(series["values"])};
}

// Datadog counts a container's CPU in nanocores.
NamedSamples from_datadog(JsonView series) {
  static const std::map<std::string, double> per_core{
      {"nanocore", 1e9}, {"microcore", 1e6}, {"millicore", 1e3}};
  const std::vector<JsonView> units = series["unit"].items();
  const auto unit = per_core.find(units.empty() ? "" : units.front()["name"].string());
  return {{.name = fmt::format("{}{{{}}}", series["metric"].view(), series["scope"].view())},
          read_pairs(series["pointlist"], unit == per_core.end() ? 1 : unit->second)};
}

// A long series comes in several pages.
std::vector<NamedSamples> from_cloudwatch(JsonView results) {
  std::vector<NamedSamples> all;
  std::map<std::pair<std::string, std::string>, size_t> known;
  for (const JsonView result : results.items()) {
    const std::string label = result[result["Label"] ? "Label" : "Id"].string();
    const auto [entry, is_new] = known.try_emplace({result["Id"].string(), label}, all.size());
    if (is_new) all.push_back({{.name = label}, {}});
    const std::vector<JsonView> times = result["Timestamps"].items();
    const std::vector<JsonView> values = result["Values"].items();
    if (times.size() != values.size()) result.reject("Timestamps and Values differ in length");
    for (size_t i = 0; i < times.size(); ++i)
      add_sample(all[entry->second].samples, times[i], times[i], values[i]);
  }
  return all;
}

std::vector<NamedSamples> series_in(JsonView reply) {
  if (reply.is_object()) {
    if (reply["status"].view() == "error")
      reply.reject(fmt::format("the query failed: {}", quote(reply["error"].view())));
    if (reply["NextToken"]) reply.reject("this is only one page of CloudWatch's reply; fetch all of them");
    if (reply["MetricDataResults"]) return from_cloudwatch(reply["MetricDataResults"]);
    if (reply["series"]) return reply["series"].each(from_datadog);
  }
  const JsonView result = reply.is_object() ? reply["data"]["result"] : reply;
  const std::vector<JsonView> all = result.items();
  if (!result || (!all.empty() && (!all.front().is_object() || !all.front()["values"])))
    reply.reject(
        "this JSON is not a reply from Prometheus's /api/v1/query_range, Datadog's /api/v1/query or "
        "CloudWatch's GetMetricData");
  return result.each(from_prometheus);
}

}  // namespace

Result<std::vector<NamedSamples>> read_reply(std::string_view json, const SeriesOptions& options) {
  Result<std::vector<NamedSamples>> all = decode_json(json, series_in);
  if (!all) return all;
  if (all->empty()) return fail("the query matched no series");
  std::vector<SeriesCandidate> candidates;
  for (const NamedSamples& one : *all) candidates.push_back({candidates.size(), one.source.name});
  const auto chosen = choose(candidates, options.column, merges_series(options.repeats));
  if (!chosen) return fail(chosen.error());
  std::vector<NamedSamples> taken;
  for (const SeriesCandidate& one : *chosen) taken.push_back({one, std::move((*all)[one.index].samples)});
  return taken;
}

}  // namespace headroom::traces
