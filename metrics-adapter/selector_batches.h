#pragma once

#include <vector>

#include "kube/objects/selector.h"

namespace headroom::metrics {

struct SelectorBatch {
  kube::Selector selector;      // Selects at least all that its members do.
  std::vector<size_t> members;  // Indexes into the input.
};

// Covers many selectors with few: app=a and app=b,tier=web become app in (a,b).
// Each stays short enough for the URL limits of common proxies.
std::vector<SelectorBatch> batch_selectors(const std::vector<kube::Selector>& selectors);

}  // namespace headroom::metrics
