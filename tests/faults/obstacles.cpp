#include "tests/faults/obstacles.h"

namespace headroom::test::faults {

Resources room_on(const Truth& truth, const kube::Node& node, const kube::Pod& pod) {
  Resources room = capacity_of(node);
  for (const kube::PodPtr& other : truth.pods_on(node.meta.key.name))
    room -= other->meta.key == pod.meta.key ? Resources() : claimed_by(*other);
  return room;
}

bool replacement_fits(const Truth& truth, const kube::Pod& pod, Resources requests) {
  return std::ranges::any_of(truth.objects.nodes.all(), [&](const auto& entry) {
    return accepts(*entry.second, pod) && fits(requests, room_on(truth, *entry.second, pod));
  });
}

bool has_deferred_resize(const App& app) {
  return std::ranges::any_of(
      app.pods(), [](const kube::PodPtr& pod) { return pod->allocation->resize == kube::Resize::Deferred; });
}

bool lacks_a_pod(const App& app) {
  return app.controller->unplaced() > 0 || std::ssize(app.pods()) < app.controller->scale().replicas;
}

bool can_be_given(const Facts& facts, const kube::Pod& pod, Resources requests) {
  const Truth& truth = facts.truth;
  const App& app = truth.app_of(pod);
  // Each replica, and one more for a rollout, has an equal share of the quota.
  Resources quota = truth.quota_left(app.key.ns);
  for (const kube::PodPtr& sibling : app.pods()) quota += claimed_by(*sibling);
  if (requests.cpu > running_size(pod).requests.cpu &&
      !fits(requests * (app.controller->scale().replicas + 1), quota))
    return false;

  const kube::UpdateMode mode = truth.objects.vpas.find(app.key)->spec.mode;

  const auto own = truth.objects.nodes.all().find({"", pod.node_name});
  if (own == truth.objects.nodes.all().end()) return false;
  if (mode != kube::UpdateMode::Recreate && fits(requests, room_on(truth, *own->second, pod))) return true;
  const bool others_serve =
      app.controller->ready() == app.controller->scale().replicas && app.controller->ready() > 1;
  // A quota holds the target down, but shrinks no pod, so the replacement may keep what its template asks
  // for.
  if (requests.cpu > running_size(pod).requests.cpu &&
      (requests.cpu + 0.001) * (app.controller->scale().replicas + 1) > quota.cpu)
    requests.cpu = std::max(requests.cpu, app.template_size().requests.cpu);
  // The replacement is admitted while the pod still counts against the quota.
  const bool is_admissible =
      requests.cpu <= running_size(pod).requests.cpu || fits(requests, truth.quota_left(app.key.ns));
  return mode != kube::UpdateMode::InPlace && is_admissible && !facts.of(app).came_unsized &&
         !lacks_a_pod(app) && (others_serve || !pod.serving()) && replacement_fits(truth, pod, requests);
}

Resources with_only(Resource resource, const kube::Pod& pod, Resources requests) {
  Resources part = running_size(pod).requests;
  part[resource] = requests[resource];
  return part;
}

}  // namespace headroom::test::faults
