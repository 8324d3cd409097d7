#pragma once

#include "colocation/config.h"
#include "kube/objects/meta.h"
#include "kube/store.h"

namespace headroom::colocation {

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
