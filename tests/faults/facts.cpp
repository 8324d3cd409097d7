#include "tests/faults/facts.h"

#include "kube/objects/lending.h"

namespace headroom::test::faults {

Facts::Facts(Truth& world) : truth(world) {
  truth.objects.pods.observe([this](const auto& before, const auto& after) { on_pod(before, after); });
}

void Facts::on_pod(const kube::PodPtr& before, const kube::PodPtr& after) {
  constexpr Duration kUntilSurelySeen = 3min;
  const kube::Pod& pod = after ? *after : *before;
  AppFacts& app = apps[pod.meta.labels->at("app")];
  const Resources requests = size_of(*pod.shape).requests;
  app.smallest = app.smallest == Resources() ? requests : smaller(app.smallest, requests);
  if (!pod.node_name.empty())
    app.served_with[pod.meta.key.name].set(
        now(), after && pod.serving() ? running_size(pod).requests : Resources{kInfinite, kInfinite});
  if (before && running_size(*before).limits.memory != running_size(pod).limits.memory)
    app.killed_again.erase(pod.meta.key.name);
  if (before && app.resized_while_down.contains(pod.meta.key.name) &&
      pod.trouble().oom_kills != before->trouble().oom_kills)
    app.killed_again.insert(pod.meta.key.name);
  if (after && before && before->allocation != pod.allocation && pod.trouble().container_down)
    app.resized_while_down.insert(pod.meta.key.name);
  if (after && before && !app.resized_while_down.contains(pod.meta.key.name) &&
      pod.trouble().oom_kills != before->trouble().oom_kills &&
      truth.objects.vpas.find(truth.app_of(pod).key)) {
    truth.cluster.after(kUntilSurelySeen, [this, &app, after] {
      const kube::PodPtr present = truth.objects.pods.find(after->meta.key);
      if (present && present->allocation == after->allocation)
        app.killed_at = std::max(app.killed_at, running_size(*after).limits.memory);
    });
  }
  if (pod.node_name.empty() || std::exchange(update_is_due_, true)) return;
  truth.cluster.loop.post([this] { update(); });
}

void Facts::update(bool interrupted) {
  update_is_due_ = false;
  std::map<std::string, NodeUse> on_nodes;
  for (const auto& [key, node] : truth.objects.nodes.all()) on_nodes[key.name];
  for (const auto& [name, app] : truth.apps) {
    AppUse all{.watched = metrics_are_up && !interrupted && truth.objects.vpas.find(app.key)};
    for (const auto& [pod, starting] : app.controller->replicas()) {
      const Resources use = truth.use_of(*pod);
      all.busiest = larger(all.busiest, use);
      all.mean_cores += use.cpu / std::max(app.controller->ready(), 1);
      NodeUse& node = on_nodes[pod->node_name];
      (kube::is_offline(*pod) ? node.offline : node.online) += use;
      if (app.key.ns == "lab") node.online_in_lab += use;
      if (kube::is_offline(*pod) || pod->serving()) continue;
      node.starting += larger(busiest_lately(app),
                              {app.demand.cpu / std::max(app.controller->ready(), 1), app.demand.memory});
    }
    apps[name].use.set(now(), all);
    const auto vpa = truth.objects.vpas.find(app.key);
    const double most = vpa ? kube::resources_of(vpa->spec.policy_for("main").max).cpu : 0;
    apps[name].max_cores.set(now(), most > 0 ? most : kInfinite);
  }
  for (const auto& [name, use] : on_nodes) nodes[name].set(now(), use);
  if (interrupted) truth.cluster.after(1ms, [this] { update(); });
}

Resources Facts::busiest_lately(const App& app) const {
  Resources busiest;
  for (const auto& entry : of(app).use.since(now() - kOldestView))
    busiest = larger(busiest, entry.value.busiest);
  return busiest;
}

Resources Facts::known_peak(const App& app) const {
  constexpr Duration kUntilPublished = 6min;
  Resources peak = app.past;
  for (const Resource resource : kResources) {
    peak[resource] = of(app).use.highest_lasting(
        kUntilPublished, now(), peak[resource],
        [&](const AppUse& use) { return use.watched ? use.busiest[resource] : 0; });
  }
  return peak;
}

Resources Facts::lowest_cap(const App& app, Time then) const {
  double cores = kInfinite;
  for (const auto& entry : of(app).max_cores.since(then)) cores = std::min(cores, entry.value);
  return {cores, kInfinite};
}

Duration Facts::clock_doubt(Time then) const {
  if (std::ranges::none_of(terms, [&](const Term& term) { return term.process_started >= then; })) return {};
  ClockErrors range = clock_errors.since(then).front().value;
  for (const auto& [from, errors] : clock_errors.since(then))
    range = {std::min(range.least, errors.least), std::max(range.most, errors.most)};
  return range.most - range.least;
}

}  // namespace headroom::test::faults
