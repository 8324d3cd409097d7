#include "vpa/decision/amounts.h"

#include <algorithm>
#include <cmath>

namespace headroom::vpa {
namespace {

constexpr double kLargestAmount = 1e15;

}  // namespace

double amount_in(const kube::ResourceList& amounts, Resource resource) {
  const kube::Quantity amount = kube::amount_of(amounts, name_of(resource)).value_or(kube::Quantity());
  return resource == Resource::Cpu ? static_cast<double>(amount.milli()) / 1000
                                   : static_cast<double>(amount.whole());
}

kube::Quantity to_quantity(Resource resource, double amount) {
  amount = std::clamp(amount, 0.0, kLargestAmount);
  return kube::Quantity::from_milli(resource == Resource::Cpu ? std::llround(amount * 1000)
                                                              : std::llround(amount) * 1000);
}

void set_amount(kube::ResourceList& amounts, Resource resource, double amount) {
  amounts[std::string(name_of(resource))] = to_quantity(resource, amount);
}

}  // namespace headroom::vpa
