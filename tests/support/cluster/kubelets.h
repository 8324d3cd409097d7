#pragma once

#include <map>
#include <string>

#include "kube/client/client.h"
#include "kube/cluster.h"

namespace headroom::test {

// Plays the kubelet of every node. It starts a bound pod, or fails it if the node has no room, as a real
// kubelet does; and it lets a deleted pod go. No container runs.
class Kubelets {
 public:
  Kubelets(Loop& loop, kube::Client& client, kube::Cluster& cluster, Duration startup);

 private:
  void on_pod(const kube::PodPtr& before, const kube::PodPtr& after);
  void admit(const kube::ObjectKey& key);
  std::string shortage(const kube::Pod& pod, const kube::Node& node) const;
  void persist(const kube::ApiRequest& request);

  Loop& loop_;
  kube::Client& client_;
  kube::Cluster& cluster_;
  Duration startup_;
  std::map<kube::ObjectKey, Handle> starting_;
  std::map<kube::ObjectKey, kube::PodPtr> admitted_;
  std::map<std::string, Handle> retries_;
};

}  // namespace headroom::test
