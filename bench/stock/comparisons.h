#pragma once

#include "base/time/time.h"

// Each of these runs one program alone, on a real control plane of its own. It throws unless the program has
// done all of the work.
namespace headroom::bench {

enum class Side : uint8_t { Stock, Headroom };

// Far above what either side can send, so that no rate limit counts.
constexpr int kRequestsPerSecond = 5000;

struct HpaFigures {
  // These three are of two periods at rest.
  double cpu_seconds = 0;
  double metrics_requests = 0;
  double server_cpu_seconds = 0;

  double seconds_to_scale = 0;
  double peak_mib = 0;
};

HpaFigures measure_hpas(Side side, int count, Duration period);

struct SchedulerFigures {
  double plain_cpu_ms = 0;  // For each pod.
  double spread_cpu_ms = 0;
  double peak_mib = 0;
};

// With that many pods of each kind, which must be no more than the nodes.
SchedulerFigures measure_scheduler(Side side, int nodes, int pods);

}  // namespace headroom::bench
