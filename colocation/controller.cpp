#include "colocation/controller.h"

#include <algorithm>

#include "base/text/wording.h"
#include "colocation/lending/node_usage_tracker.h"
#include "colocation/lending/publisher.h"
#include "kube/objects/requirements.h"
#include "kube/pause_watch.h"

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

class Controller::Lender {
 public:
  Lender(World world, Options options) : context_(std::move(world), options) {
    context_.poller.observe([this] { sync(); });
    context_.cluster.nodes.observe([this](const Publisher::NodePtr& before, const Publisher::NodePtr& after) {
      if (before && after) tell_of_listing(*before, *after);
      if (after) return;
      records_.erase(before->meta.key.name);
      publisher_.forget(before->meta.key.name);
    });
    context_.telemetry.before_scrape([this] { publish_metrics(); });
  }

  void configure(const Config& config) {
    if (std::exchange(config_, config) != config) sync_soon();
  }

  const NodeView* view_of(const std::string& node) const {
    const auto found = records_.find(node);
    return found == records_.end() ? nullptr : &found->second.view;
  }

  const WorkloadUsages& workloads() const { return workloads_; }

 private:
  struct Record {
    NodeView view;
    EvictionBackoff backoff;
  };

  void sync_soon() {
    if (polled_) soon_ = context_.loop.after(0s, [this] { sync(); });
  }

  void sync() {
    polled_ = true;
    if (!config_) return;
    evictor_.forget_old();
    usage_tracker_.measure();
    if (config_->enabled && context_.forecasts) look_ahead();
    spare_cpu_ = find_spare_cpu();
    for (const auto& [key, node] : context_.cluster.nodes.all()) judge(key.name);
  }

  void look_ahead() {
    workloads_.update_forecasts();
    if (!context_.coming_replicas) return;
    for (const placement::NewReplicas& replicas : context_.coming_replicas(0s))
      usage_tracker_.expect(replicas);
  }

  NodeUsageTracker::SpareCpu find_spare_cpu() const {
    NodeUsageTracker::SpareCpu spare_cpu;
    for (const auto& [name, record] : records_) {
      const NodeView& view = record.view;
      if (!view.lent) continue;
      const double threshold = kube::resources_of(*context_.cluster.nodes.find({"", name})->allocatable).cpu *
                               config_->eviction_threshold.cpu;
      spare_cpu.listed = std::max(spare_cpu.listed, view.lent->cpu - view.borrowed.cpu);
      spare_cpu.idle = std::max(spare_cpu.idle, threshold - view.online.cpu - view.offline.cpu);
    }
    return spare_cpu;
  }

  void judge(const std::string& name) {
    const Publisher::NodePtr node = context_.cluster.nodes.find({"", name});
    if (!node) return;
    Record& record = records_[name];
    Decision decision =
        decide(*config_, context_.cool_down, *node, usage_tracker_.node_usage_of(*node, spare_cpu_),
               record.backoff, context_.loop.now());
    if (const kube::PausePtr pause = kube::in_force(context_.cluster.pause, context_.loop.now()))
      decision = while_paused(std::move(decision), record.backoff, *pause);
    record.view = std::move(decision.view);
    record.backoff = decision.backoff;
    // A process that has just started may only lack metrics of its own yet.
    const bool warming_up = record.view.state == State::Unmeasured && context_.loop.uptime() < warm_at_;
    if (warming_up) return;
    if (!context_.leading()) {
      publisher_.forget(name);
      return;
    }
    publisher_.publish_soon(node, record.view.lent);
    evict(*node, record.view, decision.victims);
  }

  void evict(const kube::Node& node, const NodeView& view, const std::vector<OfflinePod>& victims) {
    if (victims.empty()) return;
    tell(node, view.state == State::Hot ? "Reclaiming" : "ReclaimingAhead",
         fmt::format("evicting {}: {}", counted(std::ssize(victims), "offline pod"), view.why));
    for (const OfflinePod& victim : victims) {
      usage_tracker_.note_eviction(victim, spare_cpu_);
      evictor_.evict(victim.pod, view);
    }
  }

  // These events follow what the node really lists, and not the wish for it.
  void tell_of_listing(const kube::Node& before, const kube::Node& after) const {
    const bool lends = lent_by(after).has_value();
    if (lends == lent_by(before).has_value() || !context_.leading()) return;
    const NodeView* view = view_of(after.meta.key.name);
    if (view != nullptr && view->lent.has_value() == lends)
      tell(after, lends ? "LendingStarted" : "LendingStopped", view->why);
  }

  void tell(const kube::Node& node, std::string reason, std::string message) const {
    context_.events.record(kube::kNodes, node.meta,
                           {kube::Event::Type::Normal, std::move(reason), std::move(message)});
  }

  void publish_metrics() const {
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

  Context context_;
  std::optional<Config> config_;
  WorkloadUsages workloads_{context_.cluster, context_.history};
  Publisher publisher_{context_};
  Evictor evictor_{context_, [this](const std::string& node) { judge(node); }};
  NodeUsageTracker usage_tracker_{context_, workloads_, evictor_};
  NodeUsageTracker::SpareCpu spare_cpu_;
  std::map<std::string, Record> records_;
  Duration warm_at_ = context_.loop.uptime() + metrics::UsagePoller::kFreshFor;
  bool polled_ = false;
  Handle soon_;
  kube::PauseWatch pause_watch_{context_.loop, context_.cluster, [this] { sync_soon(); }};

  Telemetry::Gauge nodes_ =
      context_.telemetry.gauge("headroom_colocation_nodes", "Nodes, by their state of lending.");
  Telemetry::Gauge lent_cores_ =
      context_.telemetry.gauge("headroom_colocation_lent_cores", "CPU that is borrowed or on offer.");
  Telemetry::Gauge lent_bytes_ =
      context_.telemetry.gauge("headroom_colocation_lent_bytes", "Memory that is borrowed or on offer.");
  Telemetry::Gauge borrowed_cores_ =
      context_.telemetry.gauge("headroom_colocation_borrowed_cores", "Lent CPU that pods on nodes request.");
  Telemetry::Gauge borrowed_bytes_ = context_.telemetry.gauge("headroom_colocation_borrowed_bytes",
                                                              "Lent memory that pods on nodes request.");
};

Controller::Controller(World world, Options options)
    : lender_(std::make_unique<Lender>(std::move(world), options)) {}

Controller::~Controller() = default;

void Controller::configure(const Config& config) {
  lender_->configure(config);
}

std::optional<std::array<float, 24>> Controller::usual_day(const kube::Pod& pod) const {
  return lender_->workloads().usual_day(pod);
}

const NodeView* Controller::view_of(const std::string& node) const {
  return lender_->view_of(node);
}

}  // namespace headroom::colocation
