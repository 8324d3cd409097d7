#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "kube/cluster/workload_id.h"
#include "kube/objects/meta.h"
#include "metrics-adapter/pattern.h"
#include "metrics-adapter/prometheus/client.h"
#include "metrics-adapter/prometheus/past/queries.h"

namespace headroom::metrics {

// Who controlled whom, as kube-state-metrics recorded it. Kinds are in lower case.
class Owners {
 public:
  // Queries for query_spans. Each gives the objects whose own name matches `names` or whose owner's matches
  // `owner_names`, which are regular expressions. The first is for ReplicaSets, Jobs and
  // ReplicationControllers.
  static std::string of_controllers(const PrometheusConfig& config, const std::string& ns,
                                    const std::string& names, const std::string& owner_names,
                                    const std::string& span);
  static std::string of_pods(const PrometheusConfig& config, const std::string& ns, const std::string& names,
                             const std::string& owner_names, const std::string& span);

  void add(const Prometheus::Answer& answer);

  // Each recorded object, with every controller that it has had.
  const std::map<kube::WorkloadId, std::set<kube::WorkloadId>>& records() const { return records_; }

  // An object's owners at any depth. Where the record of a ReplicaSet, Job or ReplicationController is
  // missing, the owner that its name suggests is `guessed`.
  struct Ancestors {
    std::vector<kube::WorkloadId> recorded;  // Nearest first.
    std::optional<kube::WorkloadId> guessed;
  };
  Ancestors ancestors_of(const kube::WorkloadId& object) const;

 private:
  std::map<kube::WorkloadId, std::set<kube::WorkloadId>> records_;
};

// The owner that the name of a ReplicaSet, Job or ReplicationController suggests.
std::optional<kube::WorkloadId> owner_by_name(const kube::WorkloadId& object);

// A workload, and a time of its past.
struct PastQuery {
  std::string ns;
  kube::Reference workload;
  Time from;
  Time to;
  // The controllers of its present pods, if known. No series says who owns a StatefulSet or a Deployment, so
  // these lead to the pods of an operator's resource.
  std::set<kube::Reference> controllers;
};

// The total of one metric over a workload's pods, at each step.
struct Trace {
  Series points;  // Empty if Prometheus has nothing.
  Notes notes;
};

// For a controller, which has no output but its log.
void log_notes(const PastQuery& query, const Notes& notes);

// The pods that a workload has had: by their recorded owners, and by its name where a pod has no record.
class WorkloadPods {
 public:
  // Fails if the store holds several clusters or cannot be reached.
  static void find(Prometheus& prometheus, const PastQuery& query,
                   Callback<std::shared_ptr<WorkloadPods>> done);

  WorkloadPods(Prometheus& prometheus, const PastQuery& query);

  // A regular expression for all their names, which may match a few others too.
  std::string pattern() const;

  // If only its name says so, the notes will tell.
  bool includes(const std::string& pod);

  const Notes& notes() const { return notes_; }

 private:
  enum class Match : uint8_t { None, ByName, ByRecord };

  // The callback that these are given keeps the object alive.
  void read_controllers(int rounds, const Task& done);
  void read_pods(const Task& done);
  void ask(decltype(Owners::of_pods)* write, const std::string& names,
           const std::set<std::string>& owner_names, const std::string& what, const Task& then);

  void climb_from_controllers();
  Match match(const kube::WorkloadId& object) const;
  bool is_named_as_own(const std::string& pod) const;
  std::set<std::string> recorded_names(bool of_pods) const;
  void add_root(const kube::WorkloadId& root);

  Prometheus& prometheus_;
  Time from_;
  Time to_;
  kube::WorkloadId workload_;
  bool is_custom_;
  std::set<kube::WorkloadId> roots_;  // The workload, and what it is known to own.
  std::string name_pattern_;
  std::optional<Pattern> names_;
  std::set<std::string> asked_;  // Names of owners.
  size_t roots_asked_ = 0;
  Owners owners_;
  bool accepts_namesakes_ = false;
  Notes notes_;
};

}  // namespace headroom::metrics
