#pragma once

#include <algorithm>

#include "kube/objects/lending.h"

namespace headroom::kube {

// Whether it requests lent capacity. An offline pod that has fallen back does not.
inline bool borrows(const PodShape& shape) {
  const auto asks = [](const Container& container) {
    return container.requests.contains(kLentCpu) || container.requests.contains(kLentMemory);
  };
  return std::ranges::any_of(shape.containers, asks) || std::ranges::any_of(shape.init_containers, asks);
}

}  // namespace headroom::kube
