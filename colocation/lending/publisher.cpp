#include "colocation/lending/publisher.h"

#include "base/http/message.h"
#include "colocation/decision/decide.h"

namespace headroom::colocation {

void Publisher::publish_soon(const NodePtr& node, const std::optional<Resources>& lent) {
  const std::string& name = node->meta.key.name;
  if (in_flight_.contains(name) || stale_.contains(node->meta)) return;
  forget(name);
  const std::optional<Resources> listed = lent_by(*node);
  if (lent == listed) return;
  const bool less = listed && (!lent || lent->cpu < listed->cpu || lent->memory < listed->memory);
  (less ? reductions_ : others_)[name] = {node, lent};
  send_more();
}

void Publisher::forget(const std::string& node) {
  reductions_.erase(node);
  others_.erase(node);
}

void Publisher::send_more() {
  constexpr size_t kMostInFlight = 8;
  if (std::exchange(sending_, true)) return;  // A call may answer at once.
  while (in_flight_.size() < kMostInFlight && !(reductions_.empty() && others_.empty()) && world_.leading()) {
    auto& writes = reductions_.empty() ? others_ : reductions_;
    const PendingWrite write = writes.extract(writes.begin()).mapped();
    in_flight_.insert(write.node->meta.key.name);
    world_.actions.publish(*write.node, write.lent, lifetime_.guard([this, write](const Result<>& outcome) {
      on_written(write, outcome);
    }));
  }
  sending_ = false;
}

void Publisher::on_written(const PendingWrite& write, const Result<>& outcome) {
  const kube::ObjectMeta& node = write.node->meta;
  in_flight_.erase(node.key.name);
  if (outcome) {
    stale_.add(node);
    decisions_({{"action", write.lent ? "publish" : "withdraw"}});
  } else if (outcome.error().http_status != http::kNotFound) {
    failures_.report("publish", outcome.error());
  }
  send_more();
}

}  // namespace headroom::colocation
