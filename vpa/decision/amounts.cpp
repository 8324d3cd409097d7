#include "vpa/decision/amounts.h"

#include <algorithm>
#include <cmath>

namespace headroom::vpa {

double amount_in(const kube::ResourceList& amounts, Resource resource) {
  const kube::Quantity amount = kube::amount_of(amounts, name_of(resource)).value_or(kube::Quantity());
  return resource == Resource::Cpu ? static_cast<double>(amount.milli()) / 1000
                                   : static_cast<double>(amount.whole());
}

void set_amount(kube::ResourceList& amounts, Resource resource, double amount) {
  constexpr double kLargestAmount = 1e15;
  amount = std::clamp(amount, 0.0, kLargestAmount);
  amounts[std::string(name_of(resource))] = kube::Quantity::from_milli(
      resource == Resource::Cpu ? std::llround(amount * 1000) : std::llround(amount) * 1000);
}

}  // namespace headroom::vpa
