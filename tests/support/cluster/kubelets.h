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
// node does not list, and a resize of a container that is down is reported as done but leaves the limit of
// the pod's cgroup where it was (kubernetes/kubernetes#138760).
class Kubelets {
 public:
  // Giving a running pod this label, with a container's name, has that container killed for lack of memory.
  static constexpr const char* kOomKillLabel = "sandbox.headroom.dev/oom-kill";

  // A pod with this label succeeds that long after it started, as with 45s.
  static constexpr const char* kRunsForLabel = "sandbox.headroom.dev/runs-for";

  // The first container of a pod with this label needs that much memory for a moment at each start, as with
  // 200Mi. Under a lower limit it crash-loops. No sample shows that peak.
  static constexpr const char* kStartUpMemoryLabel = "sandbox.headroom.dev/start-up-memory";

  Kubelets(Loop& loop, kube::Client& client, kube::Cluster& cluster, Duration startup);

 private:
  struct Exit {
    Time started;
    Time finished;
    bool for_memory = false;
  };

  struct ContainerState {
    Time started;
    int restarts = 0;
    std::optional<Exit> last_exit;
  };

  struct Running {
    kube::PodPtr granted;  // The pod as it was when it last got what it asked for.
    Time started;
    Time ready_changed;
    // The memory that the pod's cgroup leaves its first container.
    std::optional<kube::Quantity> cgroup_limit;
    std::map<std::string, ContainerState> containers;  // By name.
    std::optional<kube::Condition> resize_pending;
    Handle backing_off;  // While the first container is down.
    Handle finishing;
  };

  struct Shortage {
    std::string resource;
    bool beyond_capacity = false;  // Even on an empty node.
    std::string message;
  };

  void on_pod(const kube::PodPtr& before, const kube::PodPtr& after);
  void admit(const kube::ObjectKey& key);
  void start_container(Running& running, const std::string& name);
  void restart_container(Running& running, const std::string& name, bool for_memory);
  void plan_finish(const kube::Pod& pod, Running& running);
  void end(const kube::ObjectKey& key, const std::string& phase, const std::string& reason = "");
  bool resize(Running& running);
  void resize_pods_on(const std::string& node);
  std::optional<Shortage> shortage(const kube::Pod& pod) const;
  static nlohmann::json status_of(const Running& running, const kube::Container& container);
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
