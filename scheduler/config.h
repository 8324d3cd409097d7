#pragma once

#include <string>
#include <vector>

#include "scheduler/placement/profile.h"

namespace headroom::scheduler {

struct Config {
  std::vector<placement::Profile> profiles;
  Duration first_backoff = 1s;
  Duration longest_backoff = 10s;
  std::vector<std::string> notes;  // On what the file sets that has no effect here.
};

// One profile, with stock's defaults.
Config default_config(std::string scheduler_name);

// A KubeSchedulerConfiguration. A profile with no name gets `default_name`. Throws DecodeError.
Config decode_config(JsonView json, const std::string& default_name);
Result<Config> read_config(const std::string& path, const std::string& default_name);

}  // namespace headroom::scheduler
