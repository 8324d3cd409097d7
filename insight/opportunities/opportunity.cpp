#include "insight/opportunities/opportunity.h"

#include <algorithm>
#include <map>

#include "base/resources.h"

namespace headroom::insight {
namespace {

constexpr double kHoursInMonth = 730;

}  // namespace

double Prices::monthly(Resources load) const {
  return kHoursInMonth * ((load.cpu * core_hour) + (load.memory / kGibibyte * gibibyte_hour));
}

double weight_of(Resources load) {
  return load.cpu + (load.memory / (4 * kGibibyte));
}

void rank(std::vector<Opportunity>& opportunities, const std::optional<Prices>& prices) {
  std::ranges::stable_sort(opportunities, std::greater(), [&](const Opportunity& opportunity) {
    return prices ? prices->monthly(opportunity.amount) : weight_of(opportunity.amount);
  });
}

Resources freed_by(const std::vector<Opportunity>& opportunities, bool proven) {
  std::map<kube::WorkloadId, Resources> largest;
  for (const Opportunity& opportunity : opportunities) {
    if (!opportunity.frees() || opportunity.proven != proven) continue;
    Resources& amount = largest[opportunity.subject];
    for (const auto part : kResources) amount[part] = std::max(amount[part], opportunity.amount[part]);
  }
  Resources total;
  for (const auto& [subject, amount] : largest) total += amount;
  return total;
}

}  // namespace headroom::insight
