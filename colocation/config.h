#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/formats/json_view.h"
#include "base/resources.h"
#include "base/time/time.h"
#include "kube/objects/requirements.h"
#include "kube/store.h"

namespace headroom::colocation {

// What offline pods are given.
struct ClassDefaults {
  kube::Requirements defaults;  // For a container that states none.
  int32_t priority = 0;
  bool may_preempt = true;

  bool operator==(const ClassDefaults&) const = default;
};

// Cluster Autoscaler neither adds nor keeps a node for a pod whose priority is below this.
constexpr int32_t kNodeAutoscalerCutoff = -10;
constexpr int32_t kLowPriority = -5;  // Above the cutoff, so that a pod that falls back gets its node.

// The amounts here are shares of a node's allocatable amounts, where 1 is all of it.
struct Config {
  kube::Requirements online_defaults;
  bool sets_online_priority = false;  // The ConfigMap tries to, which has no effect.
  ClassDefaults offline{.priority = kLowPriority, .may_preempt = false};

  bool enabled = false;
  kube::Selector nodes;                     // Those that lend.
  Resources oversold_ratio{1.5, 1.2};       // The most that a node's own and lent amounts add up to.
  Resources eviction_threshold{0.85, 0.9};  // Of all that is used on the node.
  Resources safety_margin{0.1, 0.05};       // Lending stops at least this far below the threshold.
  bool falls_back = false;  // An offline pod keeps its native requests when nothing can be lent.

  bool load_aware = true;  // Headroom's scheduler heeds real usage.
  int32_t starts_per_node = 8;

  int32_t most_placeholders = 0;
  Duration placeholders_ahead = 10min;  // Of the replicas: about the time that a new node takes.
  std::string placeholder_image = "registry.k8s.io/pause:3.10";

  bool operator==(const Config&) const = default;
};

constexpr const char* kConfigName = "resource-colocation-config";

// Decodes the ConfigMap. Each entry of its data is YAML text, or the map that the text would be.
Config decode_config(JsonView config_map);

struct Options {
  bool forecasts = true;      // Without them, it goes by present usage alone.
  Duration cool_down = 5min;  // For which a node lends nothing after an eviction.
};

// The ConfigMap, whether or not it makes sense.
struct ConfigObject {
  kube::ObjectMeta meta;
  Result<Config> config;
  std::string data;  // As JSON.
};

ConfigObject decode_config_object(JsonView object);

// The leader's copy of the last good one, so that it stays in force through a restart.
constexpr const char* kLastGoodName = "headroom-colocation-last-good";

struct ConfigSource {
  kube::ObjectKey key;
  kube::Store<ConfigObject> written;
  kube::Store<ConfigObject> last_good;

  kube::ObjectKey last_good_key() const { return {key.ns, kLastGoodName}; }

  // With no ConfigMap, colocation is off. Nothing if it is bad, and no good one is known.
  std::optional<Config> in_force(const std::optional<Config>& until_now) const;
};

}  // namespace headroom::colocation
