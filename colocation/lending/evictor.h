#pragma once

#include <map>

#include "base/async/lifetime.h"
#include "colocation/context.h"
#include "colocation/decision/decide.h"

namespace headroom::colocation {

// Evicts pods, and remembers for a while those that it could not.
class Evictor {
 public:
  // `on_refused` is given the node, where another victim may now be chosen.
  Evictor(Context& context, std::function<void(const std::string& node)> on_refused)
      : context_(context), on_refused_(std::move(on_refused)) {}

  void evict(const kube::PodPtr& pod, const NodeView& node);

  bool was_refused(const kube::Pod& pod) const { return refused_until_.contains(pod.meta.uid); }
  void forget_old();

 private:
  void on_answer(const kube::Pod& pod, State cause, const std::string& why, const Result<>& outcome);

  Context& context_;
  std::function<void(const std::string&)> on_refused_;
  std::map<std::string, Duration> refused_until_;  // In uptime, by UID.
  Lifetime lifetime_;
};

}  // namespace headroom::colocation
