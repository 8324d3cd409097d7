#include "vpa/decision/amounts.h"

#include <algorithm>
#include <cmath>

namespace headroom::vpa {
namespace {

double to_amount(const std::optional<kube::Quantity>& quantity, Resource resource) {
  if (!quantity) return 0;
  return resource == Resource::Cpu ? static_cast<double>(quantity->milli()) / 1000
                                   : static_cast<double>(quantity->whole());
}

kube::Quantity to_quantity(double amount, Resource resource) {
  constexpr double kLargestAmount = 1e15;
  amount = std::clamp(amount, 0.0, kLargestAmount);
  return kube::Quantity::from_milli(resource == Resource::Cpu ? std::llround(amount * 1000)
                                                              : std::llround(amount) * 1000);
}

}  // namespace

double amount_in(const kube::ResourceList& amounts, Resource resource) {
  return to_amount(kube::amount_of(amounts, name_of(resource)), resource);
}

double amount_in(const kube::AdvisedAmounts& amounts, Resource resource) {
  return to_amount(amounts.find(name_of(resource)), resource);
}

double target_in(const kube::Recommendation& recommendation, const std::string& container,
                 Resource resource) {
  const auto advised = recommendation.find(container);
  return advised == recommendation.end() ? 0 : amount_in(advised->second.target, resource);
}

void set_amount(kube::ResourceList& amounts, Resource resource, double amount) {
  amounts[std::string(name_of(resource))] = to_quantity(amount, resource);
}

void set_amount(kube::AdvisedAmounts& amounts, Resource resource, double amount) {
  amounts.set(name_of(resource), to_quantity(amount, resource));
}

}  // namespace headroom::vpa
