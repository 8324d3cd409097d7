#pragma once

// vpa/recommender/ summarizes what one container has used, and advises on its requests and limits. It knows
// nothing of pods, nodes or other autoscalers.

#include <optional>
#include <string>

#include "vpa/recommender/policy.h"
#include "vpa/recommender/usage.h"

namespace headroom::vpa {

enum class Cause : uint8_t { Usage, OomKill, Throttling, Floor, Cap };

// Amounts are whole millicores or bytes, and lower <= request <= upper.
struct ResourceAdvice {
  double request = 0;
  double limit = 0;  // Never below the request, or `safe_limit`.
  double lower = 0;  // A present request from lower to upper is not worth a disruption.
  double upper = 0;
  double uncapped = 0;     // The request before the policy's floors and caps.
  double least_limit = 0;  // The highest peak that was seen, or what an OOM kill calls for.
  double safe_limit = 0;   // That with a margin. Unlike `limit`, floors and caps do not move it.
  double confidence = 0;
  Cause cause = Cause::Usage;  // What decided the request.
  std::string reason;          // A clause: "daily peaks reach 410Mi; raised to 512Mi by minAllowed".

  bool operator==(const ResourceAdvice&) const = default;
};

// A resource of which nothing is known has no advice. An OOM kill is enough for memory.
struct Advice : PerResource<std::optional<ResourceAdvice>> {
  double confidence = 0;  // From 0 to 1: the lower of the two.
  std::string caution;    // Says so if there is too little history, and is empty otherwise.

  bool operator==(const Advice&) const = default;
};

// Reads no clock: ages count from the newest sample, so advice holds still while metrics are missing.
// A call takes up to 0.4 ms.
Advice advise(const UsageStats& usage, const Policy& policy = {});

// The two halves of `advise`. The first takes nearly all of the time, and reads no floor or cap.
Advice assess(const UsageStats& usage, const Policy& policy);
Advice with_bounds(Advice assessed, const UsageStats& usage, const Policy& policy);

}  // namespace headroom::vpa
