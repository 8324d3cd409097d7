#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "kube/objects/api_resource.h"

namespace headroom::bench {

// A cluster at rest, as JSON text: 30 pods and two workloads for each node, and 20 workloads in a namespace.
// Each workload has an HPA at its target, every tenth a predictive one, and a VPA that only advises, and
// their histories are full.
class Fleet {
 public:
  static constexpr int kReplicas = 15;
  static constexpr int kWorkloadsInANamespace = 20;
  static constexpr int kNoNode = -1;

  struct Object {
    const kube::ApiResource* kind;
    kube::ObjectKey key;
    std::string json;
  };

  explicit Fleet(int nodes);

  int nodes() const { return static_cast<int>(on_node_.size()); }
  int pods() const { return static_cast<int>(pods_.size()); }

  // All but the pods, in an order in which they can be created.
  std::vector<Object> objects(const std::vector<int>& kubelet_ports) const;
  Object pod(int number) const;

  // The pod gets a new name, and waits for a node.
  void replace(int number);
  int bind(const std::string& pod, const std::string& node);

  // From then on, every fifth workload uses twice the CPU, as its kubelets tell it.
  void double_some_load(Time from) { doubled_ = from; }

  std::string pod_metrics(const std::string& ns, const kube::Selector& selector, Time now) const;
  std::string node_metrics(Time now) const;
  std::string kubelet_page(int node, const std::string& path, Time now) const;

 private:
  struct Pod {
    int node = 0;
    int generation = 0;
  };

  kube::ObjectKey key_of(int pod) const;
  int workloads() const { return pods() / kReplicas; }

  std::vector<Pod> pods_;
  std::vector<std::set<int>> on_node_;
  Time began_;
  std::optional<Time> doubled_;
};

}  // namespace headroom::bench
