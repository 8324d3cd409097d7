#include "app/recommend/resizing.h"

#include "vpa/decision/sizing.h"

namespace headroom::app::recommend {

std::vector<Advised> advised_workloads(Report& report) {
  std::vector<Advised> all;
  std::map<WorkloadKey, size_t> places;
  for (const Finding& finding : report.findings) {
    if (!finding.advice.cpu && !finding.advice.memory) continue;
    const Sizing& sizing = report.sizings.at(finding.key());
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

Result<std::vector<Value>> values_for(const Advised& advised, vpa::WorkloadFacts facts) {
  const Sizing& sizing = *advised.sizing;
  const kube::PodShape& admitted = facts.pod = with_defaults(facts.pod, facts.limit_ranges);
  kube::PodShape sized =
      sizing.advise_again ? sizing.advise_again(facts).size(admitted) : sizing.size(admitted);
  const std::vector<const kube::Container*> before = kube::lasting_containers(admitted);
  const std::vector<kube::Container*> after = kube::lasting_containers(sized);
  std::vector<Value> values;
  for (size_t i = 0; i < before.size(); ++i) {
    const auto finding = advised.containers.find(before[i]->name);
    if (finding == advised.containers.end()) {
      *after[i] = *before[i];
      continue;
    }
    for (const Resource resource : kResources) {
      for (const auto side : {&kube::Container::requests, &kube::Container::limits}) {
        const Value value{before[i]->sidecar,
                          before[i]->name,
                          side == &kube::Container::limits,
                          resource,
                          vpa::amount_in(before[i]->*side, resource),
                          vpa::amount_in(after[i]->*side, resource)};
        const bool is_kept = value.is_limit && facts.requests_only;
        if (value.to > 0 && finding->second->advice[resource] && !is_kept) values.push_back(value);
      }
    }
  }
  if (const auto objection = vpa::objection_to(sized, {facts.limit_ranges}))
    return fail("its pods would be refused: {}", *objection);
  return values;
}

}  // namespace headroom::app::recommend
