#include "tests/faults/checkers/checkers.h"

namespace headroom::test::faults {

// No pod is bound to a node that lacks room for it. A pod there counts for as much as the sender could know.
Breach node_capacity(const Facts& facts, const PodWrite& bind) {
  const auto node = facts.truth.objects.nodes.find({"", bind.node});
  if (!node) return bind.view.nodes.contains({"", bind.node}) ? Breach() : "there is no such node";
  Resources total = smaller(claimed_by(bind.pod), bind.view.most_claimed_by(bind.pod));
  for (const kube::PodPtr& other : facts.truth.pods_on(bind.node)) {
    if (bind.view.node_of(*other) == bind.node)
      total += smaller(running_size(*other).requests, bind.view.most_claimed_by(*other));
  }
  // A node that is already overfull still has room for a pod that asks for none of that resource.
  for (const Resource resource : kResources) {
    if (claimed_by(bind.pod)[resource] == 0) total[resource] = 0;
  }
  if (fits(total, capacity_of(*node))) return {};
  return fmt::format("its node then has {} requested", text_of(total, Resource::Cpu));
}

}  // namespace headroom::test::faults
