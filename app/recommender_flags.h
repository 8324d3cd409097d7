#pragma once

#include <string>

#include "app/flags.h"
#include "vpa/recommender/policy.h"

namespace headroom::app {

// `prefix` starts each name: "--" for `recommend`, and "--vpa-" for `run`.
void add_recommender_flags(Flags& flags, vpa::Settings& settings, const std::string& prefix);

}  // namespace headroom::app
