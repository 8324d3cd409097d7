#pragma once

#include <cstdint>
#include <string>

#include "base/time/time.h"
#include "kube/objects/autoscaling/autoscaler.h"
#include "vpa/recommender/policy.h"

namespace headroom::vpa {

struct UpdateSettings {
  int32_t min_replicas = 2;
  double tolerance = 0.25;  // The share of a workload's replicas that may be down, or resizing, at once.
  Duration longest_deferral = 5min;
};

enum class Applying : uint8_t { UnlessUpstreamDoes, Always, Never };

struct Options {
  Settings recommender;
  std::string recommender_name = "headroom";  // Headroom also serves VPAs that name no recommender.
  Duration period = 1min;
  Applying applying = Applying::UnlessUpstreamDoes;
  UpdateSettings updates;
  double disruptions_per_minute = 10;
  double resizes_per_minute = 600;
  bool larger_nodes_come = false;
  double hpa_tolerance = kube::kDefaultTolerance;  // Of an HPA that sets none.
  bool heed_hpas = true;                           // Off, it shows what the stock VPA does to an HPA.
};

}  // namespace headroom::vpa
