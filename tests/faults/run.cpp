#include "tests/faults/run.h"

#include "base/log.h"
#include "tests/faults/process.h"
#include "tests/faults/scene.h"

namespace headroom::test::faults {
namespace {

constexpr Duration kStorm = 40min;
constexpr Duration kLongestSettling = 5h;
constexpr Duration kSilence = 20min;
constexpr Duration kLease = 15s;

class Run {
 public:
  explicit Run(uint64_t seed) : stage_(seed) {
    set_scene(truth_, dice_);
    for (auto& [name, app] : truth_.apps) change_load(app);
    truth_.cluster.mutate = [this](kube::Pod& pod) { admit(pod); };
    truth_.objects.pods.observe(
        [this](const kube::PodPtr& before, const kube::PodPtr& after) { on_pod(before, after); });
    leader_ = start_process(0s);
    leader_->take_lease();
    // The first of these were made with no webhook, and so would not borrow.
    for (const kube::PodPtr& pod : truth_.apps.at("batch").pods()) truth_.cluster.remove(*pod);
    if (dice_.chance(0.7)) standby_ = start_process(0s);
    note_clocks();
  }

  Outcome outcome() {
    stage_.faulty = true;
    while (stage_.clock.uptime() < kStorm) {
      stage_.clock.run_for(dice_.within(1s, 1min));
      disturb_workloads();
      disturb_policies();
      disturb_nodes();
      disturb_metrics();
      stage_.facts.update();
      disturb_processes();
    }
    calm_down();
    Outcome outcome{.counts = stage_.counts};
    for (bool is_over = false; !is_over;) {
      stage_.counts.clear();
      stage_.judge.has_eased_deferred_resize = false;
      stage_.clock.run_for(kSilence);
      for (const auto& [name, count] : stage_.counts) outcome.counts[name] += count;
      // A deferred resize follows a falling target down until it is granted, which may take longer.
      const Duration settling = (stage_.judge.has_eased_deferred_resize ? 2 : 1) * kLongestSettling;
      const bool is_late = stage_.clock.uptime() >= kStorm + settling;
      is_over = stage_.judge.is_at_rest(stage_.counts, is_late) || is_late;
    }
    outcome.breaches = stage_.judge.breaches;
    outcome.counts.merge(stage_.sightings);
    return outcome;
  }

 private:
  void tell(const std::string& what) {
    ++stage_.sightings[what.substr(0, what.find(':'))];
    log::debug(fmt::format("at {}: {}", format_duration(stage_.clock.uptime()), what));
  }

  void on_pod(const kube::PodPtr& before, const kube::PodPtr& after) {
    if (!before || !after) return;
    if (before->trouble().oom_kills != after->trouble().oom_kills)
      tell("an OOM kill: " + after->meta.key.name);
    if (before->allocation == after->allocation) return;
    const Resources requests = running_size(*after).requests;
    if (!fits(running_size(*before).requests, requests))
      ++stage_.sightings["a cut of " + truth_.app_of(*after).key.name];
    log::debug(fmt::format("at {}: {} runs on {} with {} and {}", format_duration(stage_.clock.uptime()),
                           after->meta.key.name, after->node_name, text_of(requests, Resource::Cpu),
                           text_of(requests, Resource::Memory)));
  }

  // Either replica may answer. While none runs, pods are admitted as they are written.
  void admit(kube::Pod& pod) {
    Process* webhook = standby_ && (!leader_ || dice_.chance(0.5)) ? standby_.get() : leader_.get();
    if (webhook != nullptr) webhook->admit(pod);
    // A quota that is running out also keeps a pod from its size.
    const App& app = truth_.app_of(pod);
    const bool lacks_quota =
        !fits(size_of(*pod.shape).requests * app.controller->scale().replicas, truth_.quota_left(app.key.ns));
    if (webhook == nullptr || !webhook->has_seen_vpa_of(app) || lacks_quota)
      stage_.facts.apps.at(pod.meta.labels->at("app")).came_unsized = true;
  }

  void change_load(App& app) {
    if (app.cores_each) return;
    const double most = app.key.name == "filler" ? 14 : 5;
    app.demand.cpu = dice_.between(0.3, dice_.chance(0.4) ? most / 6 : most);
    if (app.template_size().limits.memory > 0)
      app.demand.memory = kMebibyte * std::round(dice_.between(250, dice_.chance(0.15) ? 1400 : 500));
    app.highest = larger(app.highest, app.demand);
    tell(fmt::format("a new load: {} wants {} and {}", app.key.name, text_of(app.demand, Resource::Cpu),
                     text_of(app.demand, Resource::Memory)));
  }

  void disturb_workloads() {
    for (auto& [name, app] : truth_.apps) {
      if (dice_.chance(0.07)) change_load(app);
    }
    if (!dice_.chance(0.15)) return;
    const std::vector<kube::PodPtr> pods =
        truth_.apps.at(dice_.one_of({"web", "filler", "cache", "queue", "mail"})).pods();
    if (pods.empty()) return;
    tell("a deletion: " + pods.front()->meta.key.name);
    truth_.cluster.remove(*pods.front());
  }

  void disturb_policies() {
    const App& mail = truth_.apps.at("mail");
    if (!truth_.objects.vpas.find(mail.key) && dice_.chance(0.04)) {
      tell("a new VPA");
      add_vpa(truth_, mail, dice_.one_of({"InPlace", "InPlaceOrRecreate", "Recreate"}), stage_.clock.now());
    }
    if (dice_.chance(0.02)) {
      const double cores = dice_.one_of({2.5, 6.0, 10.0});
      tell(fmt::format("a new quota: {} cores", cores));
      truth_.set_quota("lab", cores);
    }
    if (!dice_.chance(0.03)) return;
    const App& app = truth_.apps.at(dice_.one_of({"cache", "queue"}));
    kube::VerticalAutoscaler vpa = *truth_.objects.vpas.find(app.key);
    kube::ContainerPolicy& policy = vpa.spec.policies["*"] = {};
    const int kind = dice_.one_of({0, 1, 2});
    if (kind == 1) policy.min["cpu"] = quantity("2");
    if (kind == 2 && app.starves_below == 0) policy.max["cpu"] = quantity("700m");
    tell(fmt::format("a new policy: {} has {} minimum and {} maximum", app.key.name, policy.min.size(),
                     policy.max.size()));
    ++vpa.meta.generation;
    truth_.cluster.store(truth_.objects.vpas, vpa);
  }

  // One node at a time is cordoned, is deleted with its pods, and comes back as a new one.
  void disturb_nodes() {
    if (!dice_.chance(leaving_node_.empty() ? 0.02 : 0.3)) return;
    if (leaving_node_.empty()) {
      kube::Node node = *truth_.objects.nodes.find({"", leaving_node_ = dice_.one_of({"a", "b", "c", "d"})});
      tell("a cordon: " + leaving_node_);
      node.cordoned = true;
      truth_.cluster.store(truth_.objects.nodes, node);
    } else if (truth_.objects.nodes.find({"", leaving_node_})) {
      tell("a node that goes: " + leaving_node_);
      truth_.remove_node(leaving_node_);
    } else {
      kube::Node node = scene_node(std::exchange(leaving_node_, ""));
      tell("a new node: " + node.meta.key.name);
      node.meta.created = stage_.clock.now();
      node.meta.uid = format_time(node.meta.created);
      truth_.cluster.store(truth_.objects.nodes, node);
    }
  }

  void disturb_metrics() {
    bool& are_up = stage_.facts.metrics_are_up;
    if (dice_.chance(are_up ? 0.04 : 0.3)) tell((are_up = !are_up) ? "metrics come back" : "metrics go down");
    if (stage_.sightings.contains("an impossible sample") || !dice_.chance(0.01)) return;
    const std::vector<kube::PodPtr> pods = truth_.apps.at(dice_.one_of({"cache", "queue", "mail"})).pods();
    if (pods.empty()) return;
    tell("an impossible sample: " + pods.front()->meta.key.name);
    stage_.impossible_sample = {pods.front()->meta.key, stage_.clock.now()};
    stage_.clock.post_after(55s, [this] { stage_.impossible_sample.reset(); });
  }

  Duration clock_error() {
    const Duration most = dice_.one_of<Duration>({3min, 1h});
    return dice_.within(-most, most);
  }

  void disturb_processes() {
    for (Process* process : {leader_.get(), standby_.get()}) {
      if (process == nullptr || !dice_.chance(process->clock.error == 0s ? 0.03 : 0.3)) continue;
      process->clock.error = process->clock.error == 0s ? clock_error() : 0s;
      tell(fmt::format("a jump of the clock: the {}'s is off by {:.0f} s",
                       process == leader_.get() ? "leader" : "standby", to_seconds(process->clock.error)));
      note_clocks();
    }
    if (!dice_.chance(0.04)) return;
    // The leader dies, or only loses the Lease.
    std::unique_ptr<Process> former = std::move(leader_);
    const bool had_standby = standby_ != nullptr;
    former->lose_lease();
    if (!had_standby || dice_.chance(0.6)) former.reset();
    tell(former ? "the leader loses the Lease" : "the leader dies");
    stage_.facts.update(/*interrupted=*/true);
    stage_.clock.run_for(kLease);
    leader_ = had_standby ? std::move(standby_) : start_process(dice_.chance(0.2) ? clock_error() : 0s);
    tell(had_standby ? "a standby takes over" : "a new process takes over");
    leader_->take_lease();
    if (had_standby) standby_ = former ? std::move(former) : start_process(0s);
    note_clocks();
  }

  std::unique_ptr<Process> start_process(Duration error) { return std::make_unique<Process>(stage_, error); }

  void note_clocks() {
    const Duration other = standby_ ? standby_->clock.error : leader_->clock.error;
    stage_.facts.clock_errors.set(
        stage_.clock.now(), {std::min(leader_->clock.error, other), std::max(leader_->clock.error, other)});
    stage_.facts.update(/*interrupted=*/true);
  }

  void calm_down() {
    tell("the calm");
    stage_.faulty = false;
    stage_.facts.metrics_are_up = true;
    standby_.reset();
    leader_->clock.error = 0s;
    note_clocks();
  }

  Stage stage_;
  Dice& dice_ = stage_.dice;
  Truth& truth_ = stage_.truth;
  std::unique_ptr<Process> leader_;
  std::unique_ptr<Process> standby_;
  std::string leaving_node_;
};

}  // namespace

Outcome run(uint64_t seed) {
  return Run(seed).outcome();
}

}  // namespace headroom::test::faults
