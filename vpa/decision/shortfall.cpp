#include "vpa/decision/propose.h"
#include "vpa/decision/sizing.h"

namespace headroom::vpa {
namespace {

std::optional<Diagnostic> harm_of_max_allowed(const kube::Container& sized, Resource resource,
                                              const ResourceAdvice& advice, double most) {
  constexpr double kNotableExcess = 1.1;
  const bool is_cpu = resource == Resource::Cpu;
  const double limit = size_of(sized, resource).limit;
  if (most == 0) return std::nullopt;
  if (limit > 0 && limit < advice.least_limit) {
    return Diagnostic{
        "MaxAllowed",
        fmt::format("maxAllowed holds the {} limit of {} to {}, below the {} that it needs, so it will be {}",
                    name_of(resource), sized.name, amount_text(resource, limit),
                    amount_text(resource, advice.least_limit), is_cpu ? "throttled" : "OOM-killed")};
  }
  if (advice.uncapped <= kNotableExcess * most) return std::nullopt;
  return Diagnostic{
      "MaxAllowed",
      fmt::format("maxAllowed holds the {} request of {} to {}, below the {} that it needs, so {}",
                  name_of(resource), sized.name, amount_text(resource, most),
                  amount_text(resource, advice.uncapped),
                  is_cpu ? "a busy node will slow it down" : "a full node will evict it first")};
}

std::optional<Diagnostic> shortfall_in(const kube::Container& sized, Resource resource,
                                       const ResourceAdvice& advice, const kube::ContainerPolicy& policy,
                                       bool is_guaranteed) {
  const Size size = size_of(sized, resource);
  if (policy.requests_only && size.limit > 0 && advice.request > size.limit) {
    return Diagnostic{"ContainerLimit",
                      fmt::format("{} needs more than its {} limit of {}, which RequestsOnly leaves as it is",
                                  sized.name, name_of(resource), amount_text(resource, size.limit))};
  }
  if (policy.requests_only && is_guaranteed && advice.upper < size.request) {
    return Diagnostic{"Guaranteed",
                      fmt::format("the requests of {} stay at its limits, since RequestsOnly would "
                                  "otherwise take the pod out of the Guaranteed class",
                                  sized.name)};
  }
  return harm_of_max_allowed(sized, resource, advice, amount_in(policy.max, resource));
}

}  // namespace

std::optional<Diagnostic> shortfall_of(const ProposalInput& input, const Proposal& proposal,
                                       const kube::PodShape& sized) {
  if (!sized.pod_requests.empty())
    return Diagnostic{"PodLevelResources", "pods that set spec.resources are not sized"};
  const bool is_guaranteed = kube::qos_class(sized) == kube::QosClass::Guaranteed;
  for (const Resource resource : {Resource::Memory, Resource::Cpu}) {
    for (const kube::Container* container : kube::lasting_containers(sized)) {
      const auto advice = proposal.advice.find(container->name);
      if (advice == proposal.advice.end() || !advice->second[resource]) continue;
      if (auto found = shortfall_in(*container, resource, *advice->second[resource],
                                    policy_of(input.vpa.spec, *container), is_guaranteed))
        return found;
    }
  }
  // As upstream's, the target ignores a LimitRange, and sizing keeps to it.
  const auto objection = objection_to(sized, {input.rules.limit_ranges});
  if (!objection) return std::nullopt;
  return Diagnostic{"LimitRange", "pods do not get the target, because " + *objection};
}

}  // namespace headroom::vpa
