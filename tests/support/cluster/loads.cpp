#include "tests/support/cluster/loads.h"

#include "tests/support/must.h"

namespace headroom::test {

std::vector<kube::PodPtr> Loads::running_pods(const std::string& ns, const std::string& selector) const {
  const kube::Selector wanted = must(kube::Selector::parse(selector));
  std::vector<kube::PodPtr> pods;
  for (const auto& [key, pod] : cluster_.pods.all()) {
    const bool crash_loops = pod->ready == kube::Readiness::False && !pod->trouble().oom_kills.empty();
    const bool running = pod->phase == kube::PodPhase::Running && !pod->meta.deleting && !crash_loops;
    if (running && (ns.empty() || key.ns == ns) && wanted.matches(*pod->meta.labels)) pods.push_back(pod);
  }
  return pods;
}

std::map<std::string, double> Loads::shares_of(const kube::Pod& pod) const {
  const auto app = pod.meta.labels->find("app");
  if (app == pod.meta.labels->end()) return {};
  std::map<std::string, double> shares;
  if (each_.contains(app->second)) shares = each_.at(app->second);
  const auto totals = totals_.find(app->second);
  if (totals == totals_.end()) return shares;
  const auto sharing = static_cast<double>(running_pods(pod.meta.key.ns, "app=" + app->second).size());
  for (const auto& [metric, total] : totals->second) shares[metric] = total / sharing;
  return shares;
}

}  // namespace headroom::test
