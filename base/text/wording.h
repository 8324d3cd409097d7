#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// How messages word numbers and settings.
namespace headroom {

// As a manifest would have them, rounded: 250m, 1.5; 300Mi, 1.25Gi.
std::string cores_text(double cores);
std::string bytes_text(double bytes);

// Three or four digits: 0.0421, 12.3, 1234, 45.6k, 7.89M. What is not finite is "-".
std::string human(double value);

// 0.427 is 43%.
std::string percent(double share);

// 1 pod, 2 pods.
std::string counted(int64_t count, std::string_view noun);

// How a message names a flag of `headroom run`, with or without its value, so that someone who installed the
// chart knows what to set: "hpa.mode=manage (--stock-hpas=manage)". A flag that has no
// chart value is said to go in extraArgs.
std::string setting(std::string_view flag);

}  // namespace headroom
