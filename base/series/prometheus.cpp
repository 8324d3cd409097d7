#include "base/series/prometheus.h"

#include "base/json_view.h"
#include "base/series/choice.h"
#include "base/series/numbers.h"
#include "base/series/stamp.h"
#include "base/text.h"

namespace headroom::series {
namespace {

std::string name_of(JsonView labels) {
  std::vector<std::string> pairs;
  for (const auto& [label, value] : labels.fields()) {
    if (label != "__name__") pairs.push_back(fmt::format("{}={}", label, value.view()));
  }
  return fmt::format("{}{{{}}}", labels["__name__"].view(), join(pairs, ","));
}

std::vector<JsonView> series_in(JsonView reply) {
  if (reply.is_object() && reply["status"].view() == "error")
    reply.reject(fmt::format("the query failed: {}", quote(reply["error"].view())));
  const JsonView result = reply.is_object() ? reply["data"]["result"] : reply;
  const std::vector<JsonView> all = result.items();
  if (result && all.empty()) reply.reject("the query matched no series");
  if (all.empty() || !all.front().is_object() || !all.front()["values"])
    reply.reject("this JSON is not a reply from Prometheus's /api/v1/query_range");
  return all;
}

std::string text_of(JsonView scalar) {
  return scalar.is_string() ? scalar.string() : scalar.dump();
}

std::vector<Sample> samples_of(JsonView values) {
  std::vector<Sample> samples;
  for (const JsonView item : values.items()) {
    const std::vector<JsonView> pair = item.items();
    if (pair.size() != 2) item.reject("expected a time and a value");
    const std::optional<Time> time = parse_epoch(text_of(pair[0]));
    if (!time) item.reject(fmt::format("{} is not a time in seconds since 1970", quote(text_of(pair[0]))));
    const std::string text = text_of(pair[1]);
    if (is_missing(text)) continue;
    const std::optional<double> value = parse_plain_number(text);
    if (!value) item.reject(fmt::format("{} is not a number", quote(text)));
    samples.push_back({{*time, *value}, 1});
  }
  return samples;
}

}  // namespace

Result<std::vector<Sample>> read_prometheus(std::string_view json, const std::string& column) {
  return decode_json(json, [&](JsonView reply) {
    const std::vector<JsonView> all = series_in(reply);
    std::vector<Candidate> candidates;
    candidates.reserve(all.size());
    for (const JsonView one : all) candidates.push_back({candidates.size(), name_of(one["metric"])});
    return samples_of(all[reply.value_or_reject(choose(candidates, column))]["values"]);
  });
}

}  // namespace headroom::series
