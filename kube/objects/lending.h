#pragma once

#include <string_view>

#include "kube/objects/pod.h"

namespace headroom::kube {

// Its value is "online" or "offline". A pod without it is online, and colocation leaves it alone.
constexpr std::string_view kClassLabel = "headroom.dev/class";

// The extended resources in which a node lends and an offline pod borrows: whole millicores, and bytes.
constexpr std::string_view kLentCpu = "headroom.dev/lent-cpu";
constexpr std::string_view kLentMemory = "headroom.dev/lent-memory";

inline bool is_offline(const Pod& pod) {
  const auto label = pod.meta.labels->find(kClassLabel);
  return label != pod.meta.labels->end() && label->second == "offline";
}

}  // namespace headroom::kube
