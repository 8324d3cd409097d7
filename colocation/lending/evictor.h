#pragma once

#include <functional>
#include <map>

#include "base/async/lifetime.h"
#include "colocation/decision/decide.h"
#include "colocation/world.h"

namespace headroom::colocation {

// Evicts pods, and remembers for a while those that it could not.
class Evictor {
 public:
  // `on_refused` is given the node, where another victim may now be chosen.
  Evictor(const World& world, std::function<void(const std::string& node)> on_refused)
      : world_(world), on_refused_(std::move(on_refused)) {}

  void evict(const kube::PodPtr& pod, const NodeView& node);

  bool was_refused(const kube::Pod& pod) const { return refused_until_.contains(pod.meta.uid); }
  void forget_old();

 private:
  void on_answer(const kube::Pod& pod, State cause, const std::string& why, const Result<>& outcome);

  const World& world_;
  std::function<void(const std::string&)> on_refused_;
  std::map<std::string, Duration, std::less<>> refused_until_;  // In uptime, by UID.
  Telemetry::Counter evictions_ =
      world_.telemetry.counter("headroom_colocation_evictions_total",
                               "Offline pods evicted, past a threshold or ahead of a forecast peak.");
  Telemetry::Counter refusals_ = world_.telemetry.counter("headroom_colocation_refused_evictions_total",
                                                          "Evictions that a disruption budget refused.");
  FailureCounter failures_{world_.loop, world_.telemetry};
  Lifetime lifetime_;
};

}  // namespace headroom::colocation
