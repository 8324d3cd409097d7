#pragma once

#include <string>

#include "app/flags.h"
#include "vpa/recommender/policy.h"

namespace headroom::app {

// A quantity that is not negative, in cores or bytes.
Result<double> parse_amount(const std::string& text);

// `prefix` starts each name: "--" for `recommend`, and "--vpa-" for `run`.
void add_recommender_flags(Flags& flags, vpa::Settings& settings, const std::string& prefix);

}  // namespace headroom::app
