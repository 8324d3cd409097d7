#include <algorithm>

#include "base/text/wording.h"
#include "kube/objects/lending.h"
#include "operations/doctor/checks.h"

namespace headroom::operations::doctor {
namespace {

// Cluster Autoscaler compares the capacity of nodes, unless it is given labels to compare.
bool balances_by_capacity(JsonView container) {
  std::vector<std::string> words = container["command"].strings();
  std::ranges::copy(container["args"].strings(), std::back_inserter(words));
  const auto balances = [](const std::string& word) {
    return word == "--balance-similar-node-groups" || word == "--balance-similar-node-groups=true";
  };
  return std::ranges::any_of(words, balances) && std::ranges::none_of(words, [](const std::string& word) {
           return word.starts_with("--balancing-label");
         });
}

void check_node_balancing(Checks& checks) {
  checks.list(kube::kDeployments, [&](JsonView json) {
    if (std::ranges::none_of(json["spec"]["template"]["spec"]["containers"].items(), balances_by_capacity))
      return;
    checks.problem("Colocation",
                   fmt::format("{} does not balance node groups whose nodes lend different amounts.",
                               kube::decode_key(json).text()),
                   "Give it --balancing-label=node.kubernetes.io/instance-type, and the same for each label "
                   "that marks a pool.");
  });
}

}  // namespace

std::string LendingCounts::text() const {
  return fmt::format("Capacity is lent by {} and asked for by {}", counted(nodes, "node"),
                     counted(pods, "pod"));
}

LendingCounts find_lending(Checks& checks) {
  LendingCounts found;
  checks.list(kube::kNodes,
              [&](JsonView json) { found.nodes += json["status"]["allocatable"][kube::kLentCpu] ? 1 : 0; });
  checks.list(kube::kPods,
              [&](JsonView json) {
                const kube::Pod pod = kube::decode_pod(json);
                found.pods += kube::borrows(*pod.shape) && !pod.finished() ? 1 : 0;
              },
              {{"labelSelector", fmt::format("{}=offline", kube::kClassLabel)}});
  return found;
}

void check_colocation(Checks& checks) {
  if (checks.runs("colocation")) return check_node_balancing(checks);
  if (const LendingCounts lending = find_lending(checks); lending.any()) {
    checks.problem("Colocation", lending.text() + ", and no installed Headroom watches over it.",
                   "Take it back, which evicts the pods that borrow. That is refused while colocation runs "
                   "outside the cluster.",
                   {checks.command("headroom reclaim", {})});
  }
}

}  // namespace headroom::operations::doctor
