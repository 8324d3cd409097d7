#pragma once

#include "app/flags.h"
#include "hpa/decision/settings.h"

namespace headroom::app {

inline void add_hpa_flags(Flags& flags, hpa::Settings& settings) {
  flags.duration("--hpa-sync-period", settings.sync_period, 100ms, 24h,
                 "How often each autoscaler is evaluated");
  flags.number("--hpa-tolerance", settings.tolerance, 0, 1,
               "How far from its target a metric may be without scaling");
  flags.duration("--hpa-downscale-stabilization", settings.down_window, 0s, 24h,
                 "The scale-down window, where the spec has none");
  flags.duration("--hpa-cpu-initialization-period", settings.cpu_initialization, 0s, 24h,
                 "How long after its start a pod's CPU counts only once it is ready");
  flags.duration("--hpa-initial-readiness-delay", settings.readiness_delay, 0s, 24h,
                 "A pod that turned unready this soon after its start has never been ready");
}

}  // namespace headroom::app
