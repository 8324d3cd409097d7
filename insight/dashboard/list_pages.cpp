#include <set>

#include <fmt/format.h>

#include "base/async/loop.h"
#include "base/formats/json_writer.h"
#include "base/text/text.h"
#include "insight/dashboard/encoding.h"
#include "insight/dashboard/listing.h"
#include "insight/dashboard/pages.h"
#include "insight/workloads/documents.h"

namespace headroom::insight::dashboard {
namespace {

constexpr size_t kTrendPoints = 40;

// The rows of the query's namespace, or all of them.
template <class Row>
struct Scope {
  template <class NamespaceOf>
  Scope(const std::vector<Row>& all, const http::Query& query, NamespaceOf namespace_of) {
    const std::string wanted = parameter(query, "namespace");
    for (const Row& row : all) {
      const std::string& ns = namespace_of(row);
      if (wanted.empty() || ns == wanted) rows.push_back(&row);
      if (wanted.empty() && !ns.empty()) namespaces.insert(ns);
    }
  }

  const Row& operator[](size_t row) const { return *rows[row]; }

  Result<Json> page(Listing listing, const http::Query& query) const {
    listing.size = rows.size();
    Result<Json> answer = page_of(listing, query);
    if (answer) (*answer)["namespaces"] = namespaces;
    return answer;
  }

  std::vector<const Row*> rows;
  std::set<std::string> namespaces;
};

// A search looks through these texts, so they have every word that lists.js shows in a row.

std::string text_of(const kube::WorkloadId& id) {
  return fmt::format("{0}/{2} {1}/{2} in", id.ns, id.kind, id.name);
}

// The page writes NoRoom as "No room", and each word of a search is looked for by itself.
std::string text_of(const WorkloadLine& line) {
  std::string text =
      fmt::format("{} {} {} {}", text_of(line.id), line.trouble ? kTroubles[*line.trouble] : "",
                  fmt::join(line.scalers, " "), line.summary);
  if (line.pause) text += " paused " + line.pause->summary;
  if (line.totals.offline > 0) text += " offline";
  if (line.totals.pending > 0) text += " pending";
  return text;
}

std::string text_of(const std::string& name, const NodeTotals& node, const std::string& lending) {
  std::string text = fmt::format("{} {}", name, lending);
  if (!node.pool.empty()) text += fmt::format(" pool/{},", node.pool);
  if (!node.zone.empty()) text += " zone/" + node.zone;
  if (!node.schedulable) text += " takes no pods";
  if (node.pods.offline > 0) text += " offline pods, with cores borrowed";
  return text;
}

bool is_shown(const WorkloadLine& line, std::string_view show) {
  if (show == "troubled") return line.trouble.has_value();
  if (show == "paused") return line.pause.has_value();
  return show.empty() || !line.scalers.empty();
}

// What is unknown sorts below all that is known.
double used(const PodTotals& totals, Resource part) {
  return totals.used().value_or(Resources{-1, -1})[part];
}

// The gravest trouble first, then the paused, the autoscaled, and the rest.
double rank_of(const WorkloadLine& line) {
  constexpr double kUntroubled = 100;
  if (line.trouble) return static_cast<double>(*line.trouble);
  if (line.pause) return kUntroubled;
  return kUntroubled + (line.scalers.empty() ? 2 : 1);
}

Json trend_of(const PageData& page_data, const kube::WorkloadId& id) {
  const Series hour = page_data.history.chart(id, history::WorkloadSeries::Curve::CpuUsed, 1h);
  const size_t stride = (hour.size() / kTrendPoints) + 1;
  Series some;
  for (size_t i = (hour.size() + stride - 1) % stride; i < hour.size(); i += stride) some.push_back(hour[i]);
  return samples(some);
}

}  // namespace

Result<Json> workloads_page(PageData& page_data, const http::Query& query) {
  const std::string show = parameter(query, "show");
  if (!show.empty() && show != "autoscaled" && show != "troubled" && show != "paused")
    return fail(bad_parameter(query, "show", "autoscaled, troubled or paused"));
  const Scope lines(page_data.lines(), query, [](const WorkloadLine& line) -> auto& { return line.id.ns; });
  return lines.page(
      {.name = [&](size_t i) -> auto& { return lines[i].id.name; },
       .text = [&](size_t i) { return text_of(lines[i]); },
       .orders = {{"state", [&](size_t i) { return rank_of(lines[i]); }},
                  {"pods", [&](size_t i) { return lines[i].totals.pods; }},
                  {"cpu", [&](size_t i) { return used(lines[i].totals, Resource::Cpu); }},
                  {"memory", [&](size_t i) { return used(lines[i].totals, Resource::Memory); }}},
       .usual_order = "state",
       .encode =
           [&](size_t i) {
             Json row = encode_line(lines[i]);
             row["trend"] = trend_of(page_data, lines[i].id);
             return row;
           },
       .passes = [&](size_t i) { return is_shown(lines[i], show); }},
      query);
}

Result<Json> pending_page(PageData& page_data, const http::Query& query) {
  const Scope groups(page_data.pending(), query,
                     [](const PendingPods& pods) -> auto& { return pods.workload.ns; });
  return groups.page(
      {.name = [&](size_t i) -> auto& { return groups[i].workload.name; },
       .text =
           [&](size_t i) {
             return fmt::format("{} pending {} {} {}", text_of(groups[i].workload), groups[i].reason,
                                groups[i].remedy, join(groups[i].pods, " "));
           },
       .orders = {{"pods", [&](size_t i) { return static_cast<double>(groups[i].pods.size()); }},
                  {"age", [&](size_t i) { return -to_seconds(groups[i].since.time_since_epoch()); }}},
       .usual_order = "-age",
       .encode = [&](size_t i) { return encode(groups[i]); }},
      query);
}

Result<Json> alerts_page(PageData& page_data, const http::Query& query) {
  const std::vector<Alert> firing = page_data.alerts();
  const Scope alerts(firing, query, [](const Alert& alert) -> auto& { return alert.subject.ns; });
  return alerts.page(
      {.name = [&](size_t i) -> auto& { return alerts[i].subject.name; },
       .text =
           [&](size_t i) {
             const Alert& alert = alerts[i];
             return fmt::format("{} {} {} {} {}", text_of(alert.subject), alert.rule->name,
                                kSeverities[alert.rule->severity], alert.message, alert.rule->advice);
           },
       .orders = {{"severity", [&](size_t i) { return static_cast<double>(alerts[i].rule->severity); }},
                  {"age", [&](size_t i) { return -to_seconds(alerts[i].since.value().time_since_epoch()); }}},
       .usual_order = "severity",
       .encode = [&](size_t i) { return encode_alert(alerts[i]); }},
      query);
}

Result<Json> nodes_page(PageData& page_data, const http::Query& query) {
  const auto usage_summary = page_data.summary_cache.usage_summary();
  std::vector<const std::pair<const std::string, NodeTotals>*> nodes;
  for (const auto& entry : usage_summary->nodes) nodes.push_back(&entry);
  const auto node = [&](size_t i) -> auto& { return nodes[i]->second; };
  const auto ratio = [&](std::optional<double> (Capacity::*of)(Resource) const, Resource part) {
    return [&node, of, part](size_t i) { return (node(i).*of)(part).value_or(-1); };
  };
  return page_of(
      {.size = nodes.size(),
       .name = [&](size_t i) -> auto& { return nodes[i]->first; },
       .text =
           [&](size_t i) { return text_of(nodes[i]->first, node(i), page_data.lending(nodes[i]->first)); },
       .orders = {{"cpu", ratio(&Capacity::utilisation, Resource::Cpu)},
                  {"memory", ratio(&Capacity::utilisation, Resource::Memory)},
                  {"requested", ratio(&Capacity::allocation_rate, Resource::Cpu)},
                  {"efficiency", ratio(&Capacity::colocation_efficiency, Resource::Cpu)},
                  {"lent", [&](size_t i) { return node(i).lent.cpu; }},
                  {"borrowed", [&](size_t i) { return node(i).pods.borrowed.cpu; }},
                  {"pods", [&](size_t i) { return node(i).pods.pods; }}},
       .usual_order = "-cpu",
       .encode =
           [&](size_t i) {
             Json row = encode_node(nodes[i]->first, node(i));
             row["lending"] = page_data.lending(nodes[i]->first);
             return row;
           }},
      query);
}

}  // namespace headroom::insight::dashboard
