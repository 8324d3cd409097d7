#include "metrics-adapter/usage.h"

namespace headroom::metrics {

kube::ResourceList resources_of(const Consumer& consumer) {
  const auto amount = [](const std::string& text) {
    return kube::Quantity::parse(text).value_or(kube::Quantity());
  };
  return {{"cpu", amount(fmt::format("{:.0f}n", consumer.cores * 1e9))},
          {"memory", amount(fmt::format("{:.0f}", consumer.bytes))}};
}

}  // namespace headroom::metrics
