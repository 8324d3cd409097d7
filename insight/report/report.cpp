#include "insight/report/report.h"

#include <algorithm>

#include "base/text/text.h"
#include "insight/opportunities/opportunity.h"
#include "insight/workloads/commands.h"

namespace headroom::insight {
namespace {

void find_opportunities(EfficiencyReport& report) {
  for (const auto& [id, subject] : report.subjects) {
    review_requests(subject, report.usage_summary.time, report.opportunities);
    review_replicas(subject, report.usage_summary.time, report.opportunities);
  }
  review_nodes(report.usage_summary, report.opportunities);
  const std::optional<Prices>& prices = report.options.prices;
  std::ranges::stable_sort(report.opportunities, std::greater(), [&](const Opportunity& opportunity) {
    return prices ? prices->monthly(opportunity.amount) : weight_of(opportunity.amount);
  });
  for (Opportunity& opportunity : report.opportunities) {
    std::vector<std::string> commands;
    for (const std::string_view command : split(opportunity.command, '\n')) {
      if (!command.empty()) commands.push_back(on_cluster(command, report.options.kubectl_flags));
    }
    opportunity.command = join(commands, "\n");
  }
}

void look_ahead(EfficiencyReport& report) {
  const OutlookOptions outlook_options{report.usage_summary.time, report.options.horizon,
                                       report.options.zone};
  for (const auto& [node_group, capacity] : node_groups_of(report.usage_summary)) {
    if (report.outlook.size() == CapacityRecorder::kMostNodeGroups) break;
    report.outlook.push_back(
        forecast_capacity(node_group, report.history[node_group], capacity.allocatable, outlook_options));
  }
}

void note_unmeasured(EfficiencyReport& report) {
  const Capacity& cluster = report.usage_summary.cluster;
  const auto note = [&](int measured, int all, std::string_view what) {
    if (measured == 0 || measured >= all) return;
    report.unknowns.push_back(
        {fmt::format("{} of {} {} have no fresh sample, so a use that ends in + is a lower bound.",
                     all - measured, all, what),
         "A new one has a sample within a minute or two. For others, check their kubelets and the metrics "
         "API."});
  };
  note(cluster.pods.measured, cluster.pods.running, "running pods");
  note(cluster.measured_nodes, cluster.nodes, "nodes");
}

}  // namespace

std::vector<ReviewSubject*> ReportInput::largest_first() {
  std::vector<ReviewSubject*> sorted;
  for (auto& [id, subject] : subjects) sorted.push_back(&subject);
  std::ranges::stable_sort(sorted, std::greater(),
                           [](const ReviewSubject* subject) { return size_of(subject->totals); });
  return sorted;
}

double Prices::monthly(Resources load) const {
  constexpr double kHoursInMonth = 730;
  return kHoursInMonth * ((load.cpu * core_hour) + (load.memory / kGibibyte * gibibyte_hour));
}

Resources EfficiencyReport::freed(bool proven) const {
  std::map<kube::WorkloadId, Resources> largest;
  for (const Opportunity& opportunity : opportunities) {
    if (opportunity.frees() && opportunity.proven == proven)
      largest[opportunity.subject] = larger_of(largest[opportunity.subject], opportunity.amount);
  }
  Resources total;
  for (const auto& [subject, amount] : largest) total += amount;
  return total;
}

double size_of(const PodTotals& totals) {
  return std::max(weight_of(totals.requested + totals.borrowed), weight_of(totals.measured_use));
}

EfficiencyReport make_report(ReportInput input, ReportOptions options) {
  EfficiencyReport report{std::move(input), std::move(options)};
  if (report.options.needs_opportunities()) find_opportunities(report);
  if (report.has_nodes() && report.options.has(Topic::Outlook)) look_ahead(report);
  note_unmeasured(report);
  return report;
}

std::optional<double> used_part(const std::optional<Resources>& used, Resource part, const PodTotals& pods) {
  if (!used || (part == Resource::Memory && pods.measured > 0 && pods.measured_use.memory == 0))
    return std::nullopt;
  return (*used)[part];
}

std::vector<NamedProjection> projections_of(const NodeGroupOutlook& outlook) {
  const ResourceOutlook& cpu = outlook.cpu;
  const ResourceOutlook& memory = outlook.memory;
  return {{"requested", Resource::Cpu, cpu.allocatable, cpu.requested},
          {"used", Resource::Cpu, cpu.allocatable, cpu.used},
          {"requested", Resource::Memory, memory.allocatable, memory.requested},
          {"used", Resource::Memory, memory.allocatable, memory.used}};
}

}  // namespace headroom::insight
