#pragma once

#include <string>

#include "vpa/recommender/policy.h"
#include "vpa/recommender/usage.h"

namespace headroom::vpa {

// What a strategy makes of usage alone, before OOM kills, floors and caps.
struct Estimate {
  double request = 0;
  double lower = 0;
  double upper = 0;
  std::string reason;
};

// One resource's past, as every strategy gets it.
struct ResourcePast {
  const UsageStats& usage;
  Resource resource;
  std::vector<Hour> hours;  // Newest first, and the newest has a sample.
  double days = 0;          // With samples.
  double variation = 0;     // How far a day's need typically is from the usual day's, as a share of that.
};

Estimate estimate_from(const ResourcePast& past, const Settings& settings);

// How far above its estimate a request may be before a resize is worth it. It is wider while history is
// short or uneven, so that a pod is not shrunk only to be grown again.
double tolerated_excess(const ResourcePast& past);

}  // namespace headroom::vpa
