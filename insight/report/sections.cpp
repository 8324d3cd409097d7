#include "insight/report/sections.h"

#include <algorithm>
#include <ranges>

#include "base/text/text.h"
#include "base/text/wording.h"
#include "render/table.h"

namespace headroom::insight {
namespace {

using render::Card;
using render::Row;
using render::Section;

constexpr const char* kUnknown = "-";

// "5.4 cores and 9 GiB", without a part that is next to nothing.
std::string load_text(Resources load) {
  constexpr double kNextToNothing = 0.005;
  std::vector<std::string> parts;
  if (const std::string cores = human(load.cpu); load.cpu >= kNextToNothing)
    parts.push_back(cores + (cores == "1" ? " core" : " cores"));
  if (const double gibibytes = load.memory / kGibibyte; gibibytes >= kNextToNothing)
    parts.push_back(human(gibibytes) + " GiB");
  return parts.empty() ? "nothing" : join(parts, " and ");
}

// shop/deployment/web, or node/a.
std::string subject_text(const kube::WorkloadId& id) {
  return fmt::format("{}{}{}/{}", id.ns, id.ns.empty() ? "" : "/", lowercase(id.kind), id.name);
}

// $1,240
std::string money_text(const Prices& prices, Resources load) {
  const double money = prices.monthly(load);
  if (money < 10) return fmt::format("{}{:.2f}", prices.currency, money);
  std::string digits = fmt::format("{:.0f}", money);
  for (size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return prices.currency + digits;
}

// Says how many of `count` the options leave out, if any.
std::string cut_text(const EfficiencyReport& report, size_t count) {
  const size_t shown = report.options.most_rows;
  return count > shown ? fmt::format(" These are {} of {}; --top shows more.", shown, count) : "";
}

std::string share_text(std::optional<double> share) {
  return share ? percent(*share) : kUnknown;
}

std::string used_text(std::optional<double> used, Resource part, bool whole) {
  return used ? figure_text(part, *used) + (whole ? "" : "+") : kUnknown;
}

std::string used_text(const PodTotals& totals, Resource part) {
  return used_text(used_part(totals.used(), part, totals), part, totals.fully_measured());
}

std::string used_text(const Capacity& nodes, Resource part) {
  return used_text(used_part(nodes.used(), part, nodes.pods), part, nodes.fully_measured());
}

// Of the measured pods alone, so that the others do not seem idle.
std::optional<double> used_of_requested(const PodTotals& totals, Resource part) {
  const std::optional<double> used = used_part(totals.used(), part, totals);
  return used && totals.measured_requests[part] > 0 ? std::optional(*used / totals.measured_requests[part])
                                                    : std::nullopt;
}

bool lends(const Capacity& nodes) {
  return nodes.lent != Resources() || nodes.pods.borrowed != Resources();
}

void append(Row& row, const Row& more) {
  row.insert(row.end(), more.begin(), more.end());
}

Row lending_cells(const Capacity& nodes, Resource part) {
  const std::optional<double> oversold = nodes.oversold_ratio(part);
  return {oversold ? fmt::format("{:.2f}", *oversold) : kUnknown,
          share_text(nodes.colocation_efficiency(part))};
}

std::vector<Row> summary_table(const EfficiencyReport& report) {
  const Capacity& cluster = report.usage_summary.cluster;
  std::vector<Row> rows{
      {"Resource", "Used by pods", "Requested",
       cluster.pods.borrowed == Resources() ? "Used of requested" : "Used of requested and borrowed"}};
  if (report.has_nodes()) append(rows.front(), {"Used on nodes", "Allocatable", "Allocation rate"});
  const bool with_lending = report.has_nodes() && lends(cluster);
  if (with_lending) append(rows.front(), {"Lent", "Borrowed", "Oversold", "Colocation"});
  for (const Resource part : kResources) {
    Row row{fmt::format("{}, {}", kResourceTitles[part], kResourceUnits[part]), used_text(cluster.pods, part),
            figure_text(part, cluster.pods.requested[part]),
            share_text(used_of_requested(cluster.pods, part))};
    if (report.has_nodes())
      append(row, {used_text(cluster, part), figure_text(part, cluster.allocatable[part]),
                   share_text(cluster.allocation_rate(part))});
    if (with_lending) {
      append(row, {figure_text(part, cluster.lent[part]), figure_text(part, cluster.pods.borrowed[part])});
      append(row, lending_cells(cluster, part));
    }
    rows.push_back(std::move(row));
  }
  return rows;
}

std::string counts_text(const EfficiencyReport& report) {
  const PodTotals& pods = report.usage_summary.cluster.pods;
  std::string text =
      fmt::format("{} in {}{}: {} Guaranteed, {} Burstable and {} BestEffort.", counted(pods.pods, "pod"),
                  counted(std::ssize(report.usage_summary.workloads), "workload"),
                  report.has_nodes() ? " on " + counted(report.usage_summary.cluster.nodes, "node") : "",
                  pods.by_qos[2], pods.by_qos[1], pods.by_qos[0]);
  if (pods.offline > 0) text += fmt::format(" Offline: {}.", counted(pods.offline, "pod"));
  if (pods.pending > 0)
    text +=
        fmt::format(" With no node: {} more, requesting {}.", pods.pending, load_text(pods.pending_requests));
  return text;
}

render::Tile use_tile(const PodTotals& pods, Resource part) {
  const std::optional<double> share = used_of_requested(pods, part);
  return {fmt::format("{} requests in use", kResourceTitles[part]), share ? percent(*share) : "Not known",
          fmt::format("{}{} {} requested", share ? used_text(pods, part) + " of " : "",
                      figure_text(part, (pods.requested + pods.borrowed)[part]), kResourceUnits[part])};
}

render::Tile freed_tile(const EfficiencyReport& report) {
  const Resources proven = report.freed(/*proven=*/true);
  const Resources freed = proven == Resources() ? report.freed(/*proven=*/false) : proven;
  const std::string label = freed == proven ? "Can be freed" : "May be idle, by one sample";
  if (const auto& prices = report.options.prices)
    return {label, money_text(*prices, freed) + " a month", load_text(freed)};
  return {label, figure_text(Resource::Cpu, freed.cpu) + " cores",
          fmt::format("and {} GiB", figure_text(Resource::Memory, freed.memory))};
}

render::Tile risk_tile(const EfficiencyReport& report) {
  std::set<kube::WorkloadId> at_risk;
  for (const Opportunity& opportunity : report.opportunities) {
    if (!opportunity.frees()) at_risk.insert(opportunity.subject);
  }
  return {"Short of something", counted(std::ssize(at_risk), "workload"), "requests or replicas"};
}

render::Bar bar_of(const Capacity& cluster, Resource part) {
  const std::optional<double> used =
      used_part(cluster.used(), part, cluster.pods) ? cluster.utilisation(part) : std::nullopt;
  const std::optional<double> requested = cluster.allocation_rate(part);
  return {
      kResourceTitles[part], used.value_or(0), requested.value_or(0),
      fmt::format("{}{} requested, of {} {}", used ? percent(*used) + " used and " : "",
                  share_text(requested), figure_text(part, cluster.allocatable[part]), kResourceUnits[part])};
}

// The entries of a map that weigh most, as many as the options allow.
template <class Map, class Weigh>
auto heaviest(const EfficiencyReport& report, const Map& map, const Weigh& weigh) {
  std::vector<const typename Map::value_type*> entries;
  for (const auto& entry : map) entries.push_back(&entry);
  std::ranges::stable_sort(entries, std::greater(), [&](const auto* entry) { return weigh(entry->second); });
  entries.resize(std::min(entries.size(), report.options.most_rows));
  return entries;
}

template <class Map, class Name>
Section totals_section(const EfficiencyReport& report, const std::string& noun, const Map& by_name,
                       const Name& name_of) {
  Section section{
      .title = noun + "s",
      .text = "The largest first." + cut_text(report, by_name.size()),
      .table = {{noun, "Pods", "Cores used", "Requested", "In use", "GiB used", "Requested", "In use"}}};
  for (const auto* entry : heaviest(report, by_name, size_of)) {
    const PodTotals& totals = entry->second;
    Row row{name_of(entry->first), std::to_string(totals.pods)};
    for (const Resource part : kResources) {
      append(row, {used_text(totals, part), figure_text(part, (totals.requested + totals.borrowed)[part]),
                   share_text(used_of_requested(totals, part))});
    }
    section.table.push_back(std::move(row));
  }
  return section;
}

Section summary_section(const EfficiencyReport& report) {
  const Capacity& cluster = report.usage_summary.cluster;
  Section section{.title = "Summary",
                  .text = counts_text(report),
                  .table = summary_table(report),
                  .tiles = {use_tile(cluster.pods, Resource::Cpu), use_tile(cluster.pods, Resource::Memory),
                            freed_tile(report), risk_tile(report)}};
  if (!report.outlook.empty()) section.tiles.push_back(outlook_tile(report));
  if (report.has_nodes()) section.bars = {bar_of(cluster, Resource::Cpu), bar_of(cluster, Resource::Memory)};
  return section;
}

Section nodes_section(const EfficiencyReport& report) {
  const bool with_lending = lends(report.usage_summary.cluster);
  Section section{.title = "Nodes",
                  .text = "The fullest first." + cut_text(report, report.usage_summary.nodes.size()),
                  .table = {{"Node", "Pods"}}};
  for (const Resource part : kResources) {
    append(section.table.front(),
           {part == Resource::Cpu ? "Cores used" : "GiB used", "Requested", "Allocatable"});
    if (with_lending) append(section.table.front(), {"Oversold", "Colocation"});
  }
  const auto fullness = [](const NodeTotals& node) {
    return std::max({node.utilisation(Resource::Cpu), node.utilisation(Resource::Memory),
                     node.oversold_ratio(Resource::Cpu), node.oversold_ratio(Resource::Memory)});
  };
  for (const auto* entry : heaviest(report, report.usage_summary.nodes, fullness)) {
    const auto& [name, node] = *entry;
    Row row{name + (node.schedulable ? "" : " (closed)"), std::to_string(node.pods.pods)};
    for (const Resource part : kResources) {
      append(row, {used_text(node, part), figure_text(part, node.pods.requested[part]),
                   figure_text(part, node.allocatable[part])});
      if (with_lending) append(row, lending_cells(node, part));
    }
    section.table.push_back(std::move(row));
  }
  return section;
}

Card card_of(const Opportunity& opportunity, size_t rank, const std::optional<Prices>& prices) {
  const std::string_view frees = opportunity.proven ? "frees" : "may free";
  std::string figure =
      fmt::format("{} {}", opportunity.frees() ? frees : "lacks", load_text(opportunity.amount));
  if (prices) figure += fmt::format(", {} a month", money_text(*prices, opportunity.amount));
  return {.title = fmt::format("{}. {}", rank, kOpportunityTitles[opportunity.kind]),
          .subject = subject_text(opportunity.subject),
          .figure = opportunity.amount == Resources() ? "" : figure,
          .warns = !opportunity.frees(),
          .text = opportunity.evidence,
          .action = opportunity.change,
          .command = opportunity.command};
}

std::string totals_text(const EfficiencyReport& report) {
  if (report.opportunities.empty()) return "None were found.";
  const Resources proven = report.freed(/*proven=*/true);
  const Resources possible = report.freed(/*proven=*/false);
  std::string text;
  if (proven != Resources()) {
    const std::optional<Prices>& prices = report.options.prices;
    text = fmt::format(
        "In all, {} can be freed{}. ", load_text(proven),
        prices ? fmt::format(", worth {} a month once fewer nodes run", money_text(*prices, proven)) : "");
  }
  if (possible != Resources())
    text += fmt::format("{}{} may be idle, but only a day or more of history can tell. ",
                        proven == Resources() ? "Up to " : "Another ", load_text(possible));
  return text + "The largest come first." + cut_text(report, report.opportunities.size());
}

Section opportunities_section(const EfficiencyReport& report) {
  Section section{.title = "Opportunities", .text = totals_text(report)};
  for (const Opportunity& opportunity : report.opportunities | std::views::take(report.options.most_rows))
    section.cards.push_back(card_of(opportunity, section.cards.size() + 1, report.options.prices));
  return section;
}

Section anomalies_section(const EfficiencyReport& report) {
  constexpr std::array<const char*, 3> kTitles{"A pod unlike its siblings", "Usage outside its band",
                                               "Memory that only grows"};
  const std::vector<Anomaly>& anomalies = *report.anomalies;
  Section section{.title = "Anomalies",
                  .text = anomalies.empty() ? "None at present."
                                            : fmt::format("{} at present.{}", anomalies.size(),
                                                          cut_text(report, anomalies.size()))};
  for (const Anomaly& anomaly : anomalies | std::views::take(report.options.most_rows)) {
    section.cards.push_back(
        {.title = kTitles.at(static_cast<size_t>(anomaly.kind)),
         .subject = subject_text({anomaly.ns, anomaly.workload.kind, anomaly.workload.name}),
         .figure = "since " + when_text(anomaly.since),
         .warns = true,
         .text = anomaly.message});
  }
  return section;
}

render::HtmlReport page_of(const EfficiencyReport& report) {
  render::HtmlReport page{
      .title = report.ns.empty() ? "Efficiency report" : "Efficiency report for " + report.ns,
      .subtitle = fmt::format("Of {}, at {}.", report.source, format_time(report.usage_summary.time))};
  const UsageSummary& usage = report.usage_summary;
  const ReportOptions& options = report.options;
  std::vector<Section>& sections = page.sections;
  if (options.has(Topic::Summary)) sections.push_back(summary_section(report));
  if (options.has(Topic::Opportunities)) sections.push_back(opportunities_section(report));
  if (options.has(Topic::Outlook) && report.has_nodes()) sections.push_back(outlook_section(report));
  if (options.has(Topic::Anomalies) && report.anomalies) sections.push_back(anomalies_section(report));
  if (options.has(Topic::Namespaces) && (usage.namespaces.size() > 1 || !options.topics.empty()))
    sections.push_back(totals_section(report, "Namespace", usage.namespaces, std::identity()));
  if (options.has(Topic::Workloads) && !usage.workloads.empty())
    sections.push_back(totals_section(report, "Workload", usage.workloads, subject_text));
  if (options.has(Topic::Nodes) && report.has_nodes()) sections.push_back(nodes_section(report));
  if (report.unknowns.empty()) return page;
  sections.push_back({.title = "Not known"});
  for (const Unknown& unknown : report.unknowns)
    sections.back().cards.push_back({.text = unknown.what, .action = unknown.remedy});
  return page;
}

}  // namespace

std::string to_table(const EfficiencyReport& report) {
  return render::to_terminal(page_of(report));
}

std::string to_html(const EfficiencyReport& report) {
  return render::to_html(page_of(report));
}

}  // namespace headroom::insight
