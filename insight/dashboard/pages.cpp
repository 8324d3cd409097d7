#include "insight/dashboard/pages.h"

#include <algorithm>
#include <cmath>

#include "base/formats/json_writer.h"
#include "base/http/message.h"
#include "base/text/text.h"
#include "render/thinning.h"

namespace headroom::insight::dashboard {
namespace {

constexpr size_t kMostPoints = 1500;

Json subject(const kube::WorkloadId& id, const Json& rest) {
  Json object{{"namespace", id.ns}, {"kind", id.kind}, {"name", id.name}};
  object.update(rest);
  return object;
}

Json used(const std::optional<Resources>& load, Resource part) {
  return load ? number((*load)[part]) : Json();
}

}  // namespace

Json number(std::optional<double> value) {
  if (!value || !std::isfinite(*value)) return nullptr;
  const double size = std::abs(*value);
  if (size >= 1000 || size < 1e-9) return std::round(*value);
  const double scale = std::pow(10, 3 - std::floor(std::log10(size)));
  return std::round(*value * scale) / scale;
}

Json samples(const Series& series) {
  Json pairs = Json::array();
  for (const Point& point : render::thin(series, render::Joining::Straight, kMostPoints))
    pairs.push_back(Json::array({unix_seconds(point.time), number(point.value)}));
  return pairs;
}

// Each run between two gaps is thinned alone, since thinning makes gaps of its own.
Json samples_with_gaps(const Series& series) {
  constexpr Duration kStep = 15min;  // The history's longest.
  Json pairs = Json::array();
  const auto add = [&](Time time, std::optional<double> value) {
    pairs.push_back(Json::array({unix_seconds(time), number(value)}));
  };
  const auto is_gap = [&](const Point& a, const Point& b) { return b.time - a.time >= 2 * kStep; };
  for (auto first = series.begin(); first != series.end();) {
    const auto last = std::min(std::adjacent_find(first, series.end(), is_gap), series.end() - 1);
    Series run(first, last + 1);
    if (series.size() > kMostPoints)
      run = render::thin(run, render::Joining::Straight, kMostPoints * run.size() / series.size());
    for (const Point& point : run) add(point.time, point.value);
    first = last + 1;
    if (first == series.end()) break;
    // The line runs on a little, or a step between two gaps would not show.
    add(last->time + (kStep / 2), last->value);
    add(last->time + kStep, std::nullopt);
  }
  return pairs;
}

Json encode_room(const Capacity& capacity, Resource part) {
  return {{"used", used(capacity.used(), part)},
          {"requested", number(capacity.pods.requested[part])},
          {"allocatable", number(capacity.allocatable[part])},
          {"lent", number(capacity.lent[part])},
          {"borrowed", number(capacity.pods.borrowed[part])},
          {"utilisation", number(capacity.utilisation(part))},
          {"efficiency", number(capacity.colocation_efficiency(part))}};
}

Json encode_node(const std::string& name, const NodeTotals& node) {
  std::vector<std::string> node_groups;
  if (!node.pool.empty()) node_groups.push_back("pool " + node.pool);
  if (!node.zone.empty()) node_groups.push_back("zone " + node.zone);
  return {{"name", name},
          {"place", join(node_groups, ", ")},
          {"schedulable", node.schedulable},
          {"pods", node.pods.pods},
          {"offline", node.pods.offline},
          {"cpu", encode_room(node, Resource::Cpu)},
          {"memory", encode_room(node, Resource::Memory)}};
}

Json encode_pause(const std::optional<Paused>& pause) {
  if (!pause) return nullptr;
  return {{"replicas", pause->replicas ? Json(*pause->replicas) : Json()},
          {"summary", pause->summary},
          {"resume", pause->resume}};
}

Json encode_line(const WorkloadLine& line) {
  const PodTotals& totals = line.totals;
  const auto use = [&](Resource part) {
    return Json{{"used", used(totals.used(), part)},
                {"requested", number((totals.requested + totals.borrowed)[part])}};
  };
  return subject(line.id, {{"trouble", line.trouble ? kTroubles[*line.trouble] : ""},
                           {"summary", line.summary},
                           {"scalers", line.scalers},
                           {"pause", encode_pause(line.pause)},
                           {"offline", totals.offline > 0},
                           {"pods", totals.pods},
                           {"pending", totals.pending},
                           {"cpu", use(Resource::Cpu)},
                           {"memory", use(Resource::Memory)}});
}

Json encode_alert(const Alert& alert) {
  return subject(alert.subject, {{"alert", alert.rule->name},
                                 {"severity", kSeverities[alert.rule->severity]},
                                 {"since", format_time(alert.since.value())},
                                 {"message", alert.message},
                                 {"advice", alert.rule->advice}});
}

Error bad_parameter(const http::Query& query, const std::string& name, std::string_view expected) {
  return {fmt::format("the parameter {} is {}, and must be {}", name, quote(value_of(query, name)), expected),
          http::kBadRequest};
}

}  // namespace headroom::insight::dashboard
