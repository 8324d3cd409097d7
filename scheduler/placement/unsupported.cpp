#include "scheduler/placement/unsupported.h"

#include <algorithm>
#include <array>

namespace headroom::placement {

std::vector<std::string> unsupported_constraints(const kube::PodConstraints& constraints) {
  std::vector<std::string> names;
  if (!constraints.pod_affinity.required.empty()) names.emplace_back("required pod affinity (podAffinity)");
  if (!constraints.pod_anti_affinity.required.empty())
    names.emplace_back("required pod anti-affinity (podAntiAffinity)");
  if (std::ranges::any_of(constraints.spread, &kube::SpreadConstraint::required)) {
    names.emplace_back("topology spread (topologySpreadConstraints with DoNotSchedule)");
  }
  if (!constraints.host_ports.empty()) names.emplace_back("host ports (hostPort)");
  if (constraints.has_resource_claims) names.emplace_back("resource claims (resourceClaims)");
  return names;
}

std::vector<std::string> ignored_preferences(const kube::PodConstraints& constraints) {
  std::vector<std::string> names;
  if (!constraints.pod_affinity.preferred.empty()) names.emplace_back("preferred podAffinity");
  if (!constraints.pod_anti_affinity.preferred.empty()) names.emplace_back("preferred podAntiAffinity");
  if (!constraints.spread.empty()) names.emplace_back("topologySpreadConstraints with ScheduleAnyway");
  return names;
}

}  // namespace headroom::placement
