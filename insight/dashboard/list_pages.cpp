#include <algorithm>
#include <numeric>
#include <set>

#include <fmt/format.h>

#include "base/formats/json_writer.h"
#include "base/text/text.h"
#include "insight/dashboard/pages.h"
#include "insight/workloads/documents.h"

namespace headroom::insight::dashboard {
namespace {

constexpr size_t kPageSize = 50;
constexpr size_t kLongestSearch = 300;
constexpr size_t kTrendPoints = 40;

// Rows that are known by their number, and encoded only if they are shown.
struct Listing {
  size_t size = 0;
  std::function<const std::string&(size_t)> ns;  // Unset for rows that have no namespace.
  std::function<const std::string&(size_t)> name;
  std::function<std::string(size_t)> text;                      // What a search looks through.
  std::map<std::string, std::function<double(size_t)>> orders;  // Beside "name". Ties stay as they are.
  std::string usual_order;
  std::function<Json(size_t)> encode;
  std::function<bool(size_t)> passes = [](size_t) { return true; };
};

// Keeps the rows of one namespace. With none, it keeps all and gives their namespaces.
std::set<std::string> narrow(std::vector<size_t>& rows, const Listing& listing, const std::string& ns) {
  std::set<std::string> namespaces;
  if (ns.empty()) {
    for (const size_t row : rows) namespaces.insert(listing.ns(row));
    namespaces.erase("");
  } else {
    std::erase_if(rows, [&](size_t row) { return listing.ns(row) != ns; });
  }
  return namespaces;
}

void search(std::vector<size_t>& rows, const Listing& listing, const std::string& wanted) {
  const std::vector<std::string_view> words = split(wanted, ' ');
  std::erase_if(rows, [&](size_t row) {
    if (!listing.passes(row)) return true;
    const std::string text = wanted.empty() ? "" : lowercase(listing.text(row));
    return std::ranges::any_of(words,
                               [&](std::string_view word) { return text.find(word) == std::string::npos; });
  });
}

// It tells whether there is such an order.
bool sort(std::vector<size_t>& rows, const Listing& listing, const std::string& order) {
  const bool reversed = order.starts_with('-');
  const std::string by = order.substr(reversed ? 1 : 0);
  const auto figure = listing.orders.find(by);
  if (figure == listing.orders.end() && by != "name") return false;
  std::vector<double> figures(listing.size);
  if (figure != listing.orders.end()) {
    for (const size_t row : rows) figures[row] = figure->second(row);
  }
  std::ranges::stable_sort(rows, [&, by_name = by == "name"](size_t a, size_t b) {
    if (reversed) std::swap(a, b);
    return by_name ? listing.name(a) < listing.name(b) : figures[a] < figures[b];
  });
  return true;
}

// One page, by the query's `namespace`, `q` (words that must all occur), `sort` (an order, reversed by a
// leading minus) and `page`. A row whose name is the whole search comes first. A page past the end is the
// last.
Result<Json> page_of(const Listing& listing, const http::Query& query) {
  const std::string wanted = lowercase(trim(value_of(query, "q")));
  if (wanted.size() > kLongestSearch)
    return fail(bad_parameter(query, "q", fmt::format("at most {} bytes long", kLongestSearch)));
  const std::optional<int64_t> asked = query.contains("page") ? parse_integer(query.at("page")) : 1;
  if (asked.value_or(0) < 1) return fail(bad_parameter(query, "page", "a number from 1"));

  std::vector<size_t> rows(listing.size);
  std::iota(rows.begin(), rows.end(), size_t{0});
  Json answer;
  if (listing.ns) answer["namespaces"] = narrow(rows, listing, value_of(query, "namespace"));
  answer["total"] = rows.size();
  search(rows, listing, wanted);
  if (!sort(rows, listing, query.contains("sort") ? query.at("sort") : listing.usual_order)) {
    std::string known = "one of name";
    for (const auto& [name, figure] : listing.orders) known += ", " + name;
    return fail(bad_parameter(query, "sort", known));
  }
  std::ranges::stable_partition(rows, [&](size_t row) { return listing.name(row) == wanted; });

  const size_t pages = std::max<size_t>((rows.size() + kPageSize - 1) / kPageSize, 1);
  const size_t page = std::min(static_cast<size_t>(*asked), pages);
  const size_t first = (page - 1) * kPageSize;
  Json shown = Json::array();
  for (size_t i = first; i < std::min(first + kPageSize, rows.size()); ++i)
    shown.push_back(listing.encode(rows[i]));
  answer.update({{"matching", rows.size()}, {"first", first}, {"page", page}, {"pages", pages}});
  answer["rows"] = std::move(shown);
  return answer;
}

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
  const std::string show = value_of(query, "show");
  if (!show.empty() && show != "autoscaled" && show != "troubled" && show != "paused")
    return fail(bad_parameter(query, "show", "autoscaled, troubled or paused"));
  const std::vector<WorkloadLine>& lines = page_data.lines();
  return page_of({.size = lines.size(),
                  .ns = [&](size_t i) -> auto& { return lines[i].id.ns; },
                  .name = [&](size_t i) -> auto& { return lines[i].id.name; },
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
  const std::vector<PendingPods>& groups = page_data.pending();
  return page_of(
      {.size = groups.size(),
       .ns = [&](size_t i) -> auto& { return groups[i].workload.ns; },
       .name = [&](size_t i) -> auto& { return groups[i].workload.name; },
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
  const std::vector<Alert> alerts = page_data.alerts();
  return page_of(
      {.size = alerts.size(),
       .ns = [&](size_t i) -> auto& { return alerts[i].subject.ns; },
       .name = [&](size_t i) -> auto& { return alerts[i].subject.name; },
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
