#include <algorithm>
#include <set>

#include "scheduler/placement/plugins/plugins.h"

namespace headroom::placement {
namespace {

bool repels(const kube::PodAffinityTerm& term, const kube::Pod& resident, const kube::Pod& newcomer) {
  if (!term.pods || !term.pods->matches(*newcomer.meta.labels)) return false;
  // Namespaces' labels are not cached, so any selector of them is taken to match: safe, if too strict.
  if (term.namespace_selector) return true;
  if (term.namespaces.empty()) return resident.meta.key.ns == newcomer.meta.key.ns;
  return std::ranges::count(term.namespaces, newcomer.meta.key.ns) > 0;
}

}  // namespace

NodeCheck check_existing_anti_affinity(const Candidate& candidate) {
  std::map<std::string, std::set<std::string>> barred;  // Values of each topology key.
  for (const auto& [key, resident] : candidate.snapshot.repelling_pods()) {
    if (!resident->node->node) continue;
    const kube::Labels& labels = *resident->node->node->meta.labels;
    for (const kube::PodAffinityTerm& term : resident->pod->shape->constraints.pod_anti_affinity.required) {
      const auto domain = labels.find(term.topology_key);
      if (domain != labels.end() && repels(term, *resident->pod, candidate.pod))
        barred[domain->first].insert(domain->second);
    }
  }
  if (barred.empty()) return nullptr;
  return [domains = std::move(barred)](const NodeState& state, Reasons& reasons) {
    const kube::Labels& labels = *state.node->meta.labels;
    const auto lies_in = [&](const auto& topology) {
      const auto label = labels.find(topology.first);
      return label != labels.end() && topology.second.contains(label->second);
    };
    if (std::ranges::any_of(domains, lies_in)) {
      reasons.emplace_back("node(s) didn't satisfy existing pods anti-affinity rules");
    }
  };
}

}  // namespace headroom::placement
