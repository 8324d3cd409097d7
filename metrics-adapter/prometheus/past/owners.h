#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "metrics-adapter/prometheus/client.h"

namespace headroom::metrics {

// Who controlled whom, as kube-state-metrics recorded it.
class Owners {
 public:
  // All in lower case.
  struct Object {
    std::string ns;
    std::string kind;
    std::string name;

    auto operator<=>(const Object&) const = default;
  };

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
  const std::map<Object, std::set<Object>>& records() const { return records_; }

  // An object's owners at any depth. Where the record of a ReplicaSet, Job or ReplicationController is
  // missing, the owner that its name suggests is `guessed`.
  struct Ancestors {
    std::vector<Object> recorded;  // Nearest first.
    std::optional<Object> guessed;
  };
  Ancestors ancestors_of(const Object& object) const;

 private:
  std::map<Object, std::set<Object>> records_;
};

// The owner that the name of a ReplicaSet, Job or ReplicationController suggests.
std::optional<Owners::Object> owner_by_name(const Owners::Object& object);

}  // namespace headroom::metrics
