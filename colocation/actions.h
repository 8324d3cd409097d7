#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/async/loop.h"
#include "base/log.h"
#include "base/resources.h"
#include "base/telemetry.h"
#include "colocation/config.h"
#include "kube/objects/node.h"
#include "kube/objects/pod.h"
#include "kube/objects/policy.h"

namespace headroom::colocation {

struct Placeholder;
struct Fallback;

// All that the controller asks of, or does to, a cluster, other than reading its caches. A call may answer at
// once.
class Actions {
 public:
  virtual ~Actions() = default;

  // Lists the amount in the node's capacity and allocatable. With nothing, it removes both resources.
  virtual void publish(const kube::Node& node, std::optional<Resources> lent, Callback<> done) = 0;

  // Through the Eviction API, with the pod's own grace period. It touches no other pod of the same name.
  virtual void evict(const kube::Pod& pod, Callback<> done) = 0;
};

// The rest of colocation's writes, which keep the objects around lending.
class ObjectActions : public Actions {
 public:
  // Evicts the pod or binds it, as the fallback says.
  virtual void fall_back(const Fallback& fallback, Callback<> done) = 0;

  virtual void create_class(const kube::PriorityClass& priority_class, Callback<> done) = 0;

  // These two are made beside the ConfigMap, and go when it does.
  virtual void create_placeholder(const Placeholder& placeholder, const Config& config,
                                  const kube::ObjectMeta& config_map, Callback<> done) = 0;
  virtual void copy_config(const ConfigObject& config_map, Callback<> done) = 0;

  // If `object` has a UID, it touches no other of the same name.
  virtual void remove(const kube::ApiResource& kind, const kube::ObjectMeta& object, Callback<> done) = 0;
};

// Counts the calls that failed. One fault fails the same call for every node, so each action is logged only
// once a minute.
class FailureCounter {
 public:
  FailureCounter(Loop& loop, Telemetry& telemetry)
      : loop_(loop),
        count_(telemetry.counter("headroom_colocation_errors_total",
                                 "Calls to the API server that failed, by action.")) {}

  void report(const std::string& action, const Error& error) {
    count_({{"action", action}});
    if (Duration& quiet_until = quiet_[action]; loop_.uptime() >= quiet_until) {
      quiet_until = loop_.uptime() + 1min;
      log::warning("a call of colocation failed", {{"action", action}, {"error", error.message}});
    }
  }

 private:
  Loop& loop_;
  Telemetry::Counter count_;
  std::map<std::string, Duration> quiet_;
};

}  // namespace headroom::colocation
