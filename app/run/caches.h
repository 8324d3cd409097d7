#pragma once

#include <list>

#include "inputs/cluster/permissions.h"
#include "kube/client/reflector.h"
#include "kube/cluster.h"
#include "scheduler/placement/planner.h"

namespace headroom::app {

// Fills those stores that components ask for. A kind that several ask for is watched once.
class Caches {
 public:
  // The cluster's pause is read from `own_namespace`, once namespaces are followed.
  explicit Caches(std::string own_namespace);

  kube::Cluster& cluster() { return cluster_; }
  placement::Planner& planner() { return planner_; }

  // With a note, a cluster that lacks the kind counts as having none of it, and the note is logged.
  void follow(const kube::ApiResource& resource, std::string note_if_absent = "");

  // One object alone, which needs no right to the others of its kind.
  void follow_one(const kube::ApiResource& resource, kube::ObjectSink sink, kube::ObjectKey key);

  void follow_workloads();
  void follow_jobs();  // For kube::owners_of(), which goes by their names if they may not be listed.
  void follow_autoscalers();
  void follow_placement();  // All that the planner reads.

  std::vector<inputs::Permission> permissions() const;

  // `on_synced` runs whenever a list leaves all of them synced, and the planner has read them.
  void start(Loop& loop, kube::Client& client, Telemetry& telemetry, const Task& on_synced);
  bool synced() const;

 private:
  struct Followed {
    kube::ApiResource resource;
    kube::ObjectSink sink;
    std::string note_if_absent;
    kube::ObjectKey only;  // Empty for the whole kind.
  };

  kube::Cluster cluster_;
  placement::Planner planner_{cluster_};
  std::vector<Followed> followed_;
  bool follows_placement_ = false;
  Handle building_;
  std::list<kube::Reflector> reflectors_;
};

}  // namespace headroom::app
