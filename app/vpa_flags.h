#pragma once

#include "app/flags.h"
#include "vpa/options.h"

namespace headroom::app {

// Those that `run`, `simulate` and `report` share.
void add_vpa_flags(Flags& flags, vpa::Options& options);

}  // namespace headroom::app
