#pragma once

// colocation/ lends idle capacity to offline pods. lending/ measures each node and carries out the decision/,
// webhook/ moves new pods onto lent capacity, upkeep/ keeps the objects around it, and api/ makes the calls.

#include <array>
#include <map>
#include <string>

#include "colocation/config.h"
#include "colocation/decision/decide.h"
#include "colocation/lending/node_usage_tracker.h"
#include "colocation/lending/pass.h"
#include "colocation/lending/publisher.h"
#include "colocation/world.h"
#include "kube/pause_watch.h"

namespace headroom::colocation {

// Decides after each usage poll what every node lends and which offline pods must leave. The caches must have
// synced, and the controller must live for as long as they change.
class Controller {
 public:
  Controller(World world, Options options);
  Controller(const Controller&) = delete;
  Controller& operator=(const Controller&) = delete;

  // The controller does nothing until the first call.
  void configure(const Config& config);

  // Null for a node that has not been judged. Valid until the loop runs again.
  const NodeView* view_of(const std::string& node) const;

  // The cores that a pod of its workload usually takes in each hour of the day, in UTC. It needs a day of
  // history.
  std::optional<std::array<float, 24>> usual_day(const kube::Pod& pod) const {
    return workloads_.usual_day(pod);
  }

 private:
  struct Record {
    NodeView view;
    EvictionBackoff backoff;
  };

  void sync_soon();
  void sync();
  void look_ahead(Pass& pass);
  NodeUsageTracker::SpareCpu find_spare_cpu() const;
  void judge(const std::string& name);
  void evict(const kube::Node& node, const NodeView& view, const std::vector<OfflinePod>& victims);
  void tell_of_listing(const kube::Node& before, const kube::Node& after) const;
  void tell(const kube::Node& node, std::string reason, std::string message) const;
  void publish_metrics() const;

  World world_;
  Options options_;
  std::optional<Config> config_;
  WorkloadUsages workloads_{world_.cluster, world_.history};
  Publisher publisher_{world_};
  Evictor evictor_{world_, [this](const std::string& node) { judge(node); }};
  NodeUsageTracker usage_tracker_{world_, options_, workloads_, evictor_};
  NodeUsageTracker::SpareCpu spare_cpu_;
  std::map<std::string, Record> records_;
  Duration warm_at_ = world_.loop.uptime() + metrics::UsagePoller::kFreshFor;
  bool polled_ = false;
  bool measuring_ = false;  // Totals are half added up, so no node is judged.
  Handle pass_;
  Handle soon_;
  kube::PauseWatch pause_watch_{world_.loop, world_.cluster, [this] { sync_soon(); }};

  Telemetry::Gauge nodes_ =
      world_.telemetry.gauge("headroom_colocation_nodes", "Nodes, by their state of lending.");
  Telemetry::Gauge lent_cores_ =
      world_.telemetry.gauge("headroom_colocation_lent_cores", "CPU that is borrowed or on offer.");
  Telemetry::Gauge lent_bytes_ =
      world_.telemetry.gauge("headroom_colocation_lent_bytes", "Memory that is borrowed or on offer.");
  Telemetry::Gauge borrowed_cores_ =
      world_.telemetry.gauge("headroom_colocation_borrowed_cores", "Lent CPU that pods on nodes request.");
  Telemetry::Gauge borrowed_bytes_ =
      world_.telemetry.gauge("headroom_colocation_borrowed_bytes", "Lent memory that pods on nodes request.");
};

}  // namespace headroom::colocation
