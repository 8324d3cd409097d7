#include "colocation/controller.h"

#include <algorithm>

#include "base/text/wording.h"
#include "kube/objects/requirements.h"

namespace headroom::colocation {
namespace {

// A kubelet overlooks a resource that its node does not list, so the borrowers run on.
Decision while_paused(Decision decision, const EvictionBackoff& backoff, const kube::Pause& pause) {
  decision.victims.clear();
  decision.backoff = backoff;
  if (decision.view.state == State::Off) return decision;
  decision.view.state = State::Paused;
  decision.view.why = "Headroom is " + kube::describe(pause);
  decision.view.lent.reset();
  return decision;
}

}  // namespace

Controller::Controller(World world, Options options) : world_(std::move(world)), options_(options) {
  world_.poller.observe([this] { sync(); });
  world_.cluster.nodes.observe_changes(
      [this](const Publisher::NodePtr& before, const Publisher::NodePtr& after) {
        if (before && after) tell_of_listing(*before, *after);
        if (after) return;
        records_.erase(before->meta.key.name);
        publisher_.forget(before->meta.key.name);
      });
  world_.telemetry.before_scrape([this] { publish_metrics(); });
}

void Controller::configure(const Config& config) {
  if (std::exchange(config_, config) != config) sync_soon();
}

const NodeView* Controller::view_of(const std::string& node) const {
  const auto found = records_.find(node);
  return found == records_.end() ? nullptr : &found->second.view;
}

void Controller::sync_soon() {
  pass_.reset();
  if (polled_) soon_ = world_.loop.after(0s, [this] { sync(); });
}

void Controller::sync() {
  polled_ = true;
  if (!config_) return;
  evictor_.forget_old();
  std::vector<std::string> nodes;
  nodes.reserve(world_.cluster.nodes.all().size());
  for (const auto& [key, node] : world_.cluster.nodes.all()) nodes.push_back(key.name);
  measuring_ = true;
  Pass pass;
  usage_tracker_.measure(pass, nodes);
  if (config_->enabled && options_.forecasts) look_ahead(pass);
  pass.once([this] {
    spare_cpu_ = find_spare_cpu();
    measuring_ = false;
  });
  pass.for_each(std::move(nodes), [this](const std::string& name) { judge(name); });
  pass_ = pass.run(world_.loop);
}

void Controller::look_ahead(Pass& pass) {
  pass.for_each(workloads_.with_history(),
                [this](const kube::WorkloadId& id) { workloads_.update_forecast(id); });
  if (!world_.coming_replicas) return;
  pass.for_each(world_.coming_replicas(0s),
                [this](const placement::NewReplicas& replicas) { usage_tracker_.expect(replicas); });
}

NodeUsageTracker::SpareCpu Controller::find_spare_cpu() const {
  NodeUsageTracker::SpareCpu spare_cpu;
  for (const auto& [name, record] : records_) {
    const NodeView& view = record.view;
    if (!view.lent) continue;
    const double threshold = kube::resources_of(*world_.cluster.nodes.find({"", name})->allocatable).cpu *
                             config_->eviction_threshold.cpu;
    spare_cpu.listed = std::max(spare_cpu.listed, view.lent->cpu - view.borrowed.cpu);
    spare_cpu.idle = std::max(spare_cpu.idle, threshold - view.online.cpu - view.offline.cpu);
  }
  return spare_cpu;
}

void Controller::judge(const std::string& name) {
  const Publisher::NodePtr node = world_.cluster.nodes.find({"", name});
  if (!node || measuring_) return;
  Record& record = records_[name];
  Decision decision =
      decide(*config_, options_.cool_down, *node, usage_tracker_.node_usage_of(*node, spare_cpu_),
             record.backoff, world_.loop.now());
  if (const kube::PausePtr pause = kube::in_force(world_.cluster.pause, world_.loop.now()))
    decision = while_paused(std::move(decision), record.backoff, *pause);
  record.view = std::move(decision.view);
  record.backoff = decision.backoff;
  // A process that has just started may only lack metrics of its own yet.
  const bool warming_up = record.view.state == State::Unmeasured && world_.loop.uptime() < warm_at_;
  if (warming_up) return;
  if (!world_.leading()) return publisher_.forget(name);
  publisher_.publish_soon(node, record.view.lent);
  evict(*node, record.view, decision.victims);
}

void Controller::evict(const kube::Node& node, const NodeView& view, const std::vector<OfflinePod>& victims) {
  if (victims.empty()) return;
  tell(node, view.state == State::Hot ? "Reclaiming" : "ReclaimingAhead",
       fmt::format("evicting {}: {}", counted(std::ssize(victims), "offline pod"), view.why));
  for (const OfflinePod& victim : victims) {
    usage_tracker_.note_eviction(victim, spare_cpu_);
    evictor_.evict(victim.pod, view);
  }
}

// These events follow what the node really lists, and not the wish for it.
void Controller::tell_of_listing(const kube::Node& before, const kube::Node& after) const {
  const bool lends = lent_by(after).has_value();
  if (lends == lent_by(before).has_value() || !world_.leading()) return;
  const NodeView* view = view_of(after.meta.key.name);
  if (view != nullptr && view->lent.has_value() == lends)
    tell(after, lends ? "LendingStarted" : "LendingStopped", view->why);
}

void Controller::tell(const kube::Node& node, std::string reason, std::string message) const {
  world_.events.record(kube::kNodes, node.meta,
                       {kube::Event::Type::Normal, std::move(reason), std::move(message)});
}

void Controller::publish_metrics() const {
  std::map<State, double> counts;
  Resources lent;
  Resources borrowed;
  for (const auto& [name, record] : records_) {
    ++counts[record.view.state];
    lent += record.view.lent.value_or(record.view.borrowed);
    borrowed += record.view.borrowed;
  }
  for (const auto& [state, count] : counts) nodes_({{"state", std::string(name_of(state))}}, count);
  lent_cores_({}, lent.cpu);
  lent_bytes_({}, lent.memory);
  borrowed_cores_({}, borrowed.cpu);
  borrowed_bytes_({}, borrowed.memory);
}

}  // namespace headroom::colocation
