#include "app/recommend/report.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"

namespace headroom::app::recommend {
namespace {

// Common nodes have 4 GiB for each core.
constexpr PerResource<double> kWorthOfACore{1, 4 * vpa::kGibibyte};

std::pair<double, double> weight_of(const Finding& finding) {
  double change = 0;
  double advised = 0;
  for (const Resource resource : kResources) {
    change += std::abs(finding.saved(resource).value_or(0)) / kWorthOfACore[resource];
    if (const auto& advice = finding.advice[resource])
      advised += finding.pods * advice->request / kWorthOfACore[resource];
  }
  return {change, advised};
}

}  // namespace

std::string Finding::workload_name() const {
  return workload.name.empty() ? "" : fmt::format("{}/{}", lowercase(workload.kind), workload.name);
}

std::string Finding::name() const {
  return fmt::format("{}{}{}{}{}", ns, ns.empty() ? "" : "/", workload_name(),
                     workload.name.empty() ? "" : ", ", container);
}

std::optional<double> Finding::saved(Resource resource) const {
  if (!present || !advice[resource]) return std::nullopt;
  return std::round(1000 * pods * (present->requests[resource] - advice[resource]->request)) / 1000 + 0.0;
}

std::optional<Totals> totals_of(const Report& report) {
  std::optional<Totals> totals;
  for (const Finding& finding : report.findings) {
    for (const Resource resource : kResources) {
      const std::optional<double> saved = finding.saved(resource);
      if (!saved) continue;
      if (!totals) totals.emplace();
      double& total = (*saved > 0 ? totals->saved : totals->lacking)[resource];
      total = std::round(1000 * (total + std::abs(*saved))) / 1000;
    }
  }
  return totals;
}

void sort_largest_first(Report& report) {
  std::ranges::stable_sort(report.findings, std::greater(), weight_of);
}

}  // namespace headroom::app::recommend
