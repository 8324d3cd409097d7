#pragma once

#include <algorithm>
#include <string_view>

#include "kube/objects/pod.h"

namespace headroom::kube {

// The label's value is "online" or "offline". A pod without it is online, and colocation leaves it alone.
constexpr std::string_view kClassLabel = "headroom.dev/class";

// The extended resources in which a node lends and an offline pod borrows: whole millicores, and bytes.
constexpr std::string_view kLentCpu = "headroom.dev/lent-cpu";
constexpr std::string_view kLentMemory = "headroom.dev/lent-memory";

// Empty if it is unmarked.
inline std::string_view class_of(const Pod& pod) {
  return pod.meta.label(kClassLabel);
}

inline bool is_offline(const Pod& pod) {
  return class_of(pod) == "offline";
}

// Whether it requests lent capacity. An offline pod that has fallen back does not.
inline bool borrows(const PodShape& shape) {
  const auto asks = [](const Container& container) {
    return container.requests.contains(kLentCpu) || container.requests.contains(kLentMemory);
  };
  return std::ranges::any_of(shape.containers, asks) || std::ranges::any_of(shape.init_containers, asks);
}

}  // namespace headroom::kube
