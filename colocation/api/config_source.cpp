#include "colocation/api/config_source.h"

namespace headroom::colocation {

ConfigObject decode_config_object(JsonView object) {
  return {kube::decode_meta(object), try_decode([&] { return decode_config(object); }),
          object["data"] ? object["data"].dump() : "{}"};
}

std::optional<Config> ConfigSource::in_force(const std::optional<Config>& until_now) const {
  const auto present = written.find(key);
  if (!present) return Config();
  if (present->config) return *present->config;
  if (until_now) return until_now;
  const auto copy = last_good.find(last_good_key());
  return copy && copy->config ? std::optional(*copy->config) : std::nullopt;
}

}  // namespace headroom::colocation
