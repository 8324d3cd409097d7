#pragma once

#include <map>
#include <optional>
#include <string>

#include "kube/client/client.h"
#include "kube/cluster.h"

namespace headroom::test {

// Plays the kubelet of every node, as version 1.34 shows itself in the API. It starts a bound pod, or fails
// it if the node has no room. It grants a resize, defers it until the node has room, or finds it infeasible.
// It lets a deleted pod go. No container runs. Like the real one, it overlooks an extended resource that its
// node does not list.
class Kubelets {
 public:
  // Giving a running pod this label, with a container's name, has that container killed for lack of memory.
  static constexpr const char* kOomKillLabel = "sandbox.headroom.dev/oom-kill";

  // A pod with this label succeeds that long after it started, as with 45s.
  static constexpr const char* kRunsForLabel = "sandbox.headroom.dev/runs-for";

  Kubelets(Loop& loop, kube::Client& client, kube::Cluster& cluster, Duration startup);

 private:
  struct Restarts {
    int count = 0;
    Time latest;
    bool for_memory = false;
  };

  struct Running {
    kube::PodPtr granted;  // The pod as it was when it last got what it asked for.
    Time started;
    std::map<std::string, Restarts> restarts;  // By container.
    std::optional<kube::Condition> resize_pending;
    Handle finishing;
  };

  struct Shortage {
    std::string resource;
    bool beyond_capacity = false;  // Even on an empty node.
    std::string message;
  };

  void on_pod(const kube::PodPtr& before, const kube::PodPtr& after);
  void admit(const kube::ObjectKey& key);
  void plan_finish(const kube::Pod& pod, Running& running);
  void end(const kube::ObjectKey& key, const std::string& phase, const std::string& reason = "");
  bool resize(Running& running);
  void resize_pods_on(const std::string& node);
  std::optional<Shortage> shortage(const kube::Pod& pod) const;
  void report(const Running& running);
  void write(kube::ApiRequest request);
  void send_latest(const std::string& path);

  Loop& loop_;
  kube::Client& client_;
  kube::Cluster& cluster_;
  Duration startup_;
  std::map<kube::ObjectKey, Handle> starting_;
  std::map<kube::ObjectKey, Running> running_;

  struct Write {
    kube::ApiRequest latest;
    Handle retry;
  };
  std::map<std::string, Write> writes_;  // By path.
};

}  // namespace headroom::test
