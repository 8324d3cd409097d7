#pragma once

#include "scheduler/placement/profile.h"

// The parts of one profile of a KubeSchedulerConfiguration. All of these throw DecodeError.
namespace headroom::scheduler {

// `names` is separated by spaces.
bool is_one_of(std::string_view name, std::string_view names);

int32_t decode_in_range(JsonView json, int32_t absent, int32_t least, int32_t most);

// Changes the default plugins as `plugins` says.
void apply_plugins(JsonView plugins, placement::Profile& profile);

// Refuses the name of a plugin that Headroom lacks.
void check_plugin_name(JsonView name);

placement::Arguments decode_arguments(JsonView plugin_config);

}  // namespace headroom::scheduler
