#include "vpa/decision/amounts.h"

#include <algorithm>
#include <cmath>

namespace headroom::vpa {

double amount_in(const kube::ResourceList& amounts, Resource resource) {
  const kube::Quantity amount = kube::amount_of(amounts, name_of(resource)).value_or(kube::Quantity());
  return resource == Resource::Cpu ? static_cast<double>(amount.milli()) / 1000
                                   : static_cast<double>(amount.whole());
}

double target_in(const kube::Recommendation& recommendation, const std::string& container,
                 Resource resource) {
  const auto advised = recommendation.find(container);
  return advised == recommendation.end() ? 0 : amount_in(advised->second.target, resource);
}

void set_amount(kube::ResourceList& amounts, Resource resource, double amount) {
  constexpr double kLargestAmount = 1e15;
  amount = std::clamp(amount, 0.0, kLargestAmount);
  amounts[std::string(name_of(resource))] = kube::Quantity::from_milli(
      resource == Resource::Cpu ? std::llround(amount * 1000) : std::llround(amount) * 1000);
}

}  // namespace headroom::vpa
