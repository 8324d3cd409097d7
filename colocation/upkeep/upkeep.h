#pragma once

// colocation/upkeep/ keeps the objects around lending: PriorityClasses, placeholder pods, a copy of the
// configuration, and the fallback of pods that would wait in vain.

#include <optional>
#include <set>
#include <string>

#include "base/async/lifetime.h"
#include "base/async/ticker.h"
#include "colocation/world.h"
#include "kube/pause_watch.h"

namespace headroom::colocation {

// Runs those jobs while it leads: once a round, and when what they go by changes.
class Upkeep {
 public:
  Upkeep(World world, ObjectActions& objects, const ConfigSource& source);

  void configure(const Config& config);
  void sync_soon();

 private:
  void sync();
  void back_up_config();
  void tell_of_pause(const kube::PausePtr& pause);
  void sync_priority_classes(const Config& config, bool may_delete);
  void sync_placeholders(const Config& config);
  void fall_back_waiting_pods(const Config& config);
  Callback<> reporting(const char* action);

  World world_;
  ObjectActions& objects_;
  const ConfigSource& source_;
  FailureCounter failures_{world_.loop, world_.telemetry};
  std::optional<Config> config_;
  Duration settled_at_{};  // In uptime: when every replica's webhook can be taken to know the configuration.
  std::string warned_version_;           // Of the ConfigMap.
  std::set<std::string> told_of_pause_;  // UIDs.
  Handle soon_;
  Handle once_settled_;
  Ticker ticker_{world_.loop, world_.poller.period(), [this] { sync(); }};
  kube::PauseWatch pause_watch_{world_.loop, world_.cluster, [this] { sync_soon(); }};
  Lifetime lifetime_;
};

}  // namespace headroom::colocation
