#include "tests/faults/truth.h"

#include "base/http/message.h"

namespace headroom::test::faults {
namespace {

constexpr simulator::Delays kDelays{.startup = 20s, .shutdown = 10s, .resize = 3s, .reconcile = 100ms};
constexpr Duration kProbePeriod = 10s;
constexpr Duration kCrashBackOff = 40s;
constexpr Duration kUntilOrphansGo = 5s;

}  // namespace

std::vector<kube::PodPtr> App::pods() const {
  std::vector<kube::PodPtr> found;
  for (const auto& replica : controller->replicas()) found.push_back(replica.pod);
  return found;
}

Truth::Truth(TrueClock& clock) : cluster(clock, kDelays), clock_(clock) {
  cluster.validate = [this](const kube::Pod& pod) { return validate(pod); };
  cluster.kubelet_answer = [this](const kube::Pod& pod) {
    return has_room_for(pod) ? kube::Resize::None : kube::Resize::Deferred;
  };
  objects.pods.observe([this](const kube::PodPtr& before, const kube::PodPtr& after) {
    clock_.post([=, this] { on_pod(before, after); });
  });
  run_programs();
}

App& Truth::deploy(const kube::ObjectKey& key, int32_t replicas, const std::string& spec,
                   const std::string& labels) {
  kube::Pod pod = make_pod(key.name, "schedulerName: headroom, " + spec,
                           "pod-template-hash: abc, app: " + key.name + labels);
  pod.meta.controller = kube::Reference{"apps/v1", "ReplicaSet", key.name + "-abc"};
  App& app = apps[key.name] = {key};
  app.controller = &cluster.deploy(kube::kDeployments,
                                   {{key, key.name}, replicas, replicas, selector("app=" + key.name)}, pod);
  return app;
}

void Truth::set_quota(const std::string& ns, double cores) {
  quotas_[ns] = cores;
  keep_quota(ns);
}

void Truth::remove_node(const std::string& name) {
  objects.nodes.erase({"", name});
  for (const kube::PodPtr& pod : pods_on(name)) cluster.remove(*pod);
}

Resources Truth::use_of(const kube::Pod& pod) const {
  if (!pod.serving()) return {};
  const App& app = app_of(pod);
  Resources use{app.cores_each ? app.demand.cpu : app.demand.cpu / app.controller->ready(),
                app.demand.memory};
  const Resources limits = running_size(pod).limits;
  for (const Resource resource : kResources)
    use[resource] = limits[resource] > 0 ? std::min(use[resource], limits[resource]) : use[resource];
  return use;
}

std::vector<kube::PodPtr> Truth::pods_on(const std::string& node) const {
  std::vector<kube::PodPtr> found;
  for (const auto& [key, pod] : objects.pods.all()) {
    if (pod->node_name == node) found.push_back(pod);
  }
  return found;
}

Resources Truth::quota_left(const std::string& ns) const {
  if (!quotas_.contains(ns)) return {kInfinite, kInfinite};
  Resources left{quotas_.at(ns), kInfinite};
  for (const kube::PodPtr& pod : objects.pods.all_in(ns)) left -= claimed_by(*pod);
  return left;
}

Result<> Truth::validate(const kube::Pod& pod) const {
  const Size size = size_of(*pod.shape);
  for (const auto& range : objects.limit_ranges.all_in(pod.meta.key.ns)) {
    if (!fits(kube::resources_of(range->container.min), size.requests) ||
        !fits(size.limits, kube::resources_of(range->container.max)))
      return fail(Error{"it breaks the LimitRange", http::kForbidden});
  }
  const kube::PodPtr present = objects.pods.find(pod.meta.key);
  const Resources more = size.requests - (present ? claimed_by(*present) : Resources());
  if (fits(more, larger(quota_left(pod.meta.key.ns), {}))) return {};
  return fail(Error{"exceeded quota", http::kForbidden});
}

bool Truth::has_room_for(const kube::Pod& pod) const {
  const auto node = objects.nodes.find({"", pod.node_name});
  Resources total = size_of(*pod.shape).requests;
  for (const kube::PodPtr& other : pods_on(pod.node_name))
    total += other->meta.key == pod.meta.key ? Resources() : running_size(*other).requests;
  return node && fits(total, capacity_of(*node));
}

void Truth::on_pod(const kube::PodPtr& before, const kube::PodPtr& after) {
  const kube::PodPtr& pod = after ? after : before;
  keep_budget(app_of(*pod));
  keep_quota(pod->meta.key.ns);
  if (!before || pod->node_name.empty()) return;
  if (!after || before->allocation != after->allocation) grant_resizes(pod->node_name);
  if (!before->node_name.empty() || has_room_for(*pod)) return;
  // The kubelet turns it away, or its node is gone.
  clock_.post_after(objects.nodes.find({"", pod->node_name}) ? 0s : kUntilOrphansGo,
                    [this, key = pod->meta.key] {
                      if (const kube::PodPtr present = objects.pods.find(key)) cluster.remove(*present);
                    });
}

void Truth::grant_resizes(const std::string& node) {
  for (const kube::PodPtr& pod : pods_on(node)) {
    if (pod->allocation->resize == kube::Resize::Deferred && has_room_for(*pod))
      cluster.edit(*pod, [this](kube::Pod& granted) { cluster.grant(granted); });
  }
}

void Truth::keep_budget(const App& app) {
  const auto budget = objects.disruption_budgets.find(app.key);
  if (!budget) return;
  kube::DisruptionBudget changed = *budget;
  changed.disruptions_allowed = std::max(app.controller->ready() + 1 - app.controller->scale().replicas, 0);
  if (changed.disruptions_allowed != budget->disruptions_allowed)
    cluster.store(objects.disruption_budgets, changed);
}

void Truth::keep_quota(const std::string& ns) {
  if (!quotas_.contains(ns)) return;
  const double left = quota_left(ns).cpu;
  const kube::ResourceQuota quota{.meta = {{ns, "compute"}, "compute"},
                                  .left = {{{"cpu", quantity(std::max(left, 0.0))}}},
                                  .hard = {{"requests.cpu", quantity(quotas_.at(ns))}},
                                  .used = {{"requests.cpu", quantity(quotas_.at(ns) - left)}}};
  const auto present = objects.quotas.find(quota.meta.key);
  if (!present || present->hard != quota.hard || present->used != quota.used)
    cluster.store(objects.quotas, quota);
}

void Truth::run_programs() {
  clock_.post_after(kProbePeriod, [this] { run_programs(); });
  for (const auto& [name, app] : apps) {
    if (app.template_size().limits.memory == 0 && app.starves_below == 0) continue;
    for (const kube::PodPtr& pod : app.pods()) {
      if (pod->phase == kube::PodPhase::Running) run_program(app, *pod);
    }
  }
}

// A container that wants more than its memory limit is killed, and again after each back-off.
void Truth::run_program(const App& app, const kube::Pod& pod) {
  const Time now = clock_.now();
  kube::PodTrouble trouble = pod.trouble();
  if (trouble.container_down && now - trouble.oom_kills[0].time < kCrashBackOff) return;
  const Size size = running_size(pod);
  trouble.container_down = size.limits.memory > 0 && app.demand.memory > size.limits.memory;
  if (trouble.container_down) trouble.oom_kills = {{"main", now}};
  const bool ready = !trouble.container_down && size.requests.cpu >= app.starves_below;
  if (trouble == pod.trouble() && ready == pod.serving()) return;
  cluster.edit(pod, [&](kube::Pod& changed) {
    changed.trouble_if_any = trouble;
    if (ready != changed.serving()) changed.ready_changed = now;
    changed.ready = ready ? kube::Readiness::True : kube::Readiness::False;
  });
}

}  // namespace headroom::test::faults
