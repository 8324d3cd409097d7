#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "kube/cluster.h"

namespace headroom::test {

// The work that the pods of a Testbed are made to seem to do.
class Loads {
 public:
  explicit Loads(const kube::Cluster& cluster) : cluster_(cluster) {}

  // The running pods with this `app` label share the total evenly. The metric is cpu, memory or a custom one.
  void set(const std::string& app, const std::string& metric, double total) { totals_[app][metric] = total; }

  // Each of them has this much, in the place of a share.
  void set_each(const std::string& app, const std::string& metric, double amount) {
    each_[app][metric] = amount;
  }

  // By metric.
  std::map<std::string, double> shares_of(const kube::Pod& pod) const;

  const kube::Cluster& cluster() const { return cluster_; }

  // No namespace means all.
  std::vector<kube::PodPtr> running_pods(const std::string& ns = "", const std::string& selector = "") const;

 private:
  const kube::Cluster& cluster_;
  std::map<std::string, std::map<std::string, double>> totals_;
  std::map<std::string, std::map<std::string, double>> each_;
};

}  // namespace headroom::test
