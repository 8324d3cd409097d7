#include "tests/faults/checkers/checkers.h"

namespace headroom::test::faults {
namespace {

// Whether an unbound pod held room on the node against `rival` as the request was sent.
bool may_come_to(const View& view, const kube::Pod& pod, const kube::Node& node, const kube::Pod& rival) {
  const auto names_the_node = [&](const std::map<std::string, std::string>& sent) {
    const auto found = sent.find(pod.meta.key.name);
    return found != sent.end() && found->second == node.meta.key.name;
  };
  if (names_the_node(view.binds)) return true;
  return pod.shape->priority >= rival.shape->priority &&
         (names_the_node(view.nominations) || pod.trouble().nominated_node == node.meta.key.name);
}

// Whether the pod fits on the node beside those pods of the view that `stays` keeps. With `at_most`, they
// take all the room that they may have claimed, and so do the pods that are nominated there.
template <class Stays>
bool fits_beside(const View& view, const kube::Pod& pod, const kube::Node& node, bool at_most,
                 const Stays& stays, Resources total = {}) {
  total += claimed_by(pod);
  for (const auto& [key, other] : view.pods) {
    const bool is_here = other->node_name.empty() ? at_most && may_come_to(view, *other, node, pod)
                                                  : other->node_name == node.meta.key.name;
    if (!is_here || key == pod.meta.key || !stays(*other)) continue;
    if (repel(pod, *other)) return false;
    total += at_most ? view.most_claimed_by(*other) : claimed_by(*other);
  }
  return accepts(node, pod) && fits(total, capacity_of(node));
}

// A pod's nomination cannot be sent while its last mark is on its way, so nothing parts its victims from
// those of the decision before or after. This is the room that such pods may have preempted for.
Resources unannounced_room(const PodWrite& preempt, const kube::Pod& pod, const kube::Node& node) {
  Resources room;
  for (const auto& [key, other] : preempt.view.pods) {
    if (key != pod.meta.key && preempt.view.being_marked.contains(key.name) && other->node_name.empty() &&
        other->shape->may_preempt && other->shape->priority > preempt.pod.shape->priority &&
        !may_come_to(preempt.view, *other, node, pod))
      room += claimed_by(*other);
  }
  return room;
}

// Whether the pod could be made to fit on the node by preemption.
bool could_fit(const View& view, const kube::Pod& pod, const kube::Node& node) {
  return fits_beside(view, pod, node, false,
                     [&](const kube::Pod& other) { return other.shape->priority >= pod.shape->priority; });
}

// The pods that may hold room against this one, by a nomination that waits for their next attempt to be sent.
std::vector<const kube::Pod*> unannounced_rivals(const View& view, const kube::Pod& pod) {
  std::vector<const kube::Pod*> rivals;
  for (const auto& [key, other] : view.pods) {
    if (key != pod.meta.key && view.lately_marked.contains(key.name) && other->node_name.empty() &&
        !view.binds.contains(key.name) && other->shape->may_preempt &&
        other->shape->priority >= pod.shape->priority)
      rivals.push_back(other.get());
  }
  return rivals;
}

// Whether a node has room for the pod that its unannounced rivals cannot have taken. Each takes one node's.
bool fits_as_it_is(const View& view, const kube::Pod& pod) {
  std::vector<const kube::Pod*> rivals = unannounced_rivals(view, pod);
  return std::ranges::any_of(view.nodes, [&](const auto& entry) {
    const kube::Node& node = *entry.second;
    Resources taken;
    while (fits_beside(view, pod, node, true, [](const kube::Pod&) { return true; }, taken)) {
      const auto found = std::ranges::find_if(rivals, [&](const kube::Pod* other) {
        return !may_come_to(view, *other, node, pod) && could_fit(view, *other, node);
      });
      if (found == rivals.end()) return true;
      const kube::Pod& rival = **found;
      rivals.erase(found);
      if (repel(pod, rival)) break;
      taken += claimed_by(rival);
    }
    return false;
  });
}

// How many of the conditions below the preemption meets for this pod.
size_t conditions_met(const PodWrite& preempt, const kube::Pod& pod) {
  const View& view = preempt.view;
  if (!pod.node_name.empty() || !pod.shape->may_preempt || pod.shape->priority <= preempt.pod.shape->priority)
    return 0;
  if (fits_as_it_is(view, pod)) return 1;
  const auto node = view.nodes.find({"", view.node_of(preempt.pod)});
  if (node == view.nodes.end() || !could_fit(view, pod, *node->second)) return 2;
  const auto is_no_other_victim = [&](const kube::Pod& other) {
    const auto sent = view.sent->preemptions.find(other.meta.key.name);
    return other.meta.key == preempt.pod.meta.key || sent == view.sent->preemptions.end() ||
           sent->second != view.decision;
  };
  const Resources unannounced = unannounced_room(preempt, pod, *node->second);
  return fits_beside(view, pod, *node->second, true, is_no_other_victim, unannounced) ? 3 : 4;
}

}  // namespace

// A pod is preempted only for a more important one that fits nowhere, that can be made to fit on the victim's
// node, and that would not fit there if this victim were spared.
Breach preemption(const Facts& /*facts*/, const PodWrite& preempt) {
  constexpr std::array kUnmet{"no more important pod waits", "the pod that waits fits on a node as it is",
                              "no pod that waits could fit on its node",
                              "the other victims make enough room"};
  size_t met = 0;
  for (const auto& [key, pod] : preempt.view.pods) met = std::max(met, conditions_met(preempt, *pod));
  return met == kUnmet.size() ? Breach() : kUnmet.at(met);
}

}  // namespace headroom::test::faults
