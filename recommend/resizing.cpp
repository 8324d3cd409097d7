#include "recommend/resizing.h"

#include <algorithm>

#include "vpa/decision/sizing.h"

namespace headroom::recommend {
namespace {

// A manifest's image may be missing, or a name that kustomize replaces.
kube::PodShape with_runtimes_of(const kube::PodShape& running, kube::PodShape pod) {
  const std::vector<const kube::Container*> known = kube::lasting_containers(running);
  for (kube::Container* container : kube::lasting_containers(pod)) {
    const auto its = std::ranges::find(known, container->name, &kube::Container::name);
    if (its != known.end() && container->heap.fixed_bytes == 0)
      container->heap.follows_limit |= (*its)->heap.follows_limit;
  }
  return pod;
}

kube::PodShape size_template(const Advised& advised, vpa::WorkloadFacts facts, AdviceReport& report) {
  const WorkloadSizing& sizing = *advised.sizing;
  const kube::PodShape pod = facts.pod;
  // Only the pod that runs has the injected containers, by whose requests an HPA divides too.
  if (sizing.workload.sizes_known) facts.pod = sizing.workload.facts.pod;
  kube::PodShape sized = sizing.advise(facts).size(pod);
  facts.pod = vpa::with_what_is_missing(pod, facts.pod);
  report.note_limit(advised.key, sizing.advise(facts).limit);
  return sized;
}

}  // namespace

std::vector<Advised> advised_workloads(AdviceReport& report) {
  std::vector<Advised> all;
  std::map<kube::WorkloadId, size_t> places;
  for (const ContainerFinding& finding : report.findings) {
    if (!finding.advice.cpu && !finding.advice.memory) continue;
    const WorkloadSizing& sizing = report.sizings.at(finding.key());
    if (sizing.workload.injected.contains(finding.container)) {
      report.notes.push_back(fmt::format(
          "{} is left out: it is injected, so set its size where that is configured", finding.name()));
      continue;
    }
    const auto [place, is_new] = places.emplace(finding.key(), all.size());
    if (is_new) all.push_back({finding.key(), &sizing});
    all[place->second].containers[finding.container] = &finding;
  }
  return all;
}

Result<std::vector<ResourceValue>> values_for(const Advised& advised, vpa::WorkloadFacts facts,
                                              AdviceReport& report) {
  const kube::PodShape& admitted = facts.pod =
      with_runtimes_of(advised.sizing->workload.facts.pod, with_defaults(facts.pod, facts.limit_ranges));
  kube::PodShape sized = size_template(advised, facts, report);
  const std::vector<const kube::Container*> before = kube::lasting_containers(admitted);
  const std::vector<kube::Container*> after = kube::lasting_containers(sized);
  std::vector<ResourceValue> values;
  for (size_t i = 0; i < before.size(); ++i) {
    const auto finding = advised.containers.find(before[i]->name);
    if (finding == advised.containers.end()) {
      *after[i] = *before[i];
      continue;
    }
    for (const Resource resource : kResources) {
      for (const auto side : {&kube::Container::requests, &kube::Container::limits}) {
        const bool is_limit = side == &kube::Container::limits;
        const ResourceValue value{before[i]->sidecar,
                                  before[i]->name,
                                  is_limit,
                                  resource,
                                  vpa::amount_in(before[i]->*side, resource),
                                  vpa::amount_in(after[i]->*side, resource),
                                  is_limit && resource == Resource::Memory && before[i]->heap.follows_limit};
        const bool is_kept = value.is_limit && facts.requests_only;
        if (value.to > 0 && finding->second->advice[resource] && !is_kept) values.push_back(value);
      }
    }
  }
  if (const auto objection = vpa::objection_to(sized, {facts.limit_ranges}))
    return fail("its pods would be refused: {}", *objection);
  return values;
}

void note_smaller_heaps(const Advised& advised, const std::vector<ResourceValue>& values,
                        AdviceReport& report) {
  for (const ResourceValue& value : values) {
    if (!value.sets_heap || value.to >= value.from) continue;
    report.notes.push_back(fmt::format(
        "{}: its runtime sizes the heap from the memory limit, so the heap will follow the limit from {} to "
        "{}",
        advised.containers.at(value.container)->name(), amount_text(value.resource, value.from),
        amount_text(value.resource, value.to)));
  }
}

}  // namespace headroom::recommend
