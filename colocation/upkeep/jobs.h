#pragma once

#include <set>
#include <string>

#include "base/async/lifetime.h"
#include "colocation/config.h"
#include "colocation/failure_counter.h"
#include "colocation/world.h"

// The jobs that keep the objects around lending as the configuration calls for.
namespace headroom::colocation {

struct UpkeepContext : World {
  ObjectActions& objects;
  const ConfigSource& source;
  FailureCounter failures{loop, telemetry};
  Lifetime lifetime;

  // Counts a failure of the action. What is there already, or gone already, is as it should be.
  Callback<> reporting(const char* action);
};

// Keeps a copy of the last good ConfigMap, and warns once of each version that needs a change.
class ConfigBackup {
 public:
  void sync(UpkeepContext& context, bool has_good_config);

 private:
  std::string warned_version_;
};

// Tells each borrower that waits why nothing is lent, once. Another scheduler says only that resources are
// short.
class PauseNotifier {
 public:
  void sync(UpkeepContext& context, const kube::PausePtr& pause);

 private:
  std::set<std::string> told_;  // UIDs.
};

// The API server refuses a pod whose class is gone, so none is deleted while a webhook may still use it.
void sync_priority_classes(UpkeepContext& context, const Config& config, bool may_delete);

void sync_placeholders(UpkeepContext& context, const Config& config);
void fall_back_waiting_pods(UpkeepContext& context, const Config& config);

}  // namespace headroom::colocation
