#pragma once

#include <string>
#include <vector>

#include "base/time/time.h"
#include "insight/workloads/status.h"
#include "kube/objects/autoscaling/pause.h"

// What the passages of an explanation have in common.
namespace headroom::insight {

// 09:30:15 UTC, with the date unless it is the day of `now`.
std::string clock_text(Time time, Time now);

// "3m15s ago", "in 20s", or "just now".
std::string relative_text(Time time, Time now);

// A clause with its capital and its full stop.
std::string sentence(std::string clause);

// "web-1, web-2 and 7 more", for 9 in all.
std::string some_of(std::vector<std::string> names, size_t all);

// Completes `told`, which has its object, replicas and command. Nothing unless the pause is in force.
std::optional<Paused> describe_pause(const kube::PausePtr& pause, Paused told, Time now);

}  // namespace headroom::insight
