#pragma once

#include <string>

#include "base/resources.h"
#include "kube/objects/autoscaling/vertical_autoscaler.h"
#include "kube/objects/requirements.h"

// Between the API's quantities and the recommender's cores and bytes.
namespace headroom::vpa {

// Zero if there is none.
double amount_in(const kube::ResourceList& amounts, Resource resource);
double amount_in(const kube::AdvisedAmounts& amounts, Resource resource);
double target_in(const kube::Recommendation& recommendation, const std::string& container, Resource resource);

// To the nearest millicore or byte.
void set_amount(kube::ResourceList& amounts, Resource resource, double amount);
void set_amount(kube::AdvisedAmounts& amounts, Resource resource, double amount);

// Why something is so, as a condition or an event gives it.
struct Diagnostic {
  std::string reason;
  std::string message;

  bool operator==(const Diagnostic&) const = default;
};

}  // namespace headroom::vpa
