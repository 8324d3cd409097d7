#pragma once

#include <array>
#include <string>

#include <fmt/core.h>

namespace headroom::metrics {

struct Api {
  std::string_view group;
  std::string_view version;

  std::string text() const { return fmt::format("{}/{}", group, version); }
  bool operator==(const Api&) const = default;
};

inline constexpr Api kResourceApi{"metrics.k8s.io", "v1beta1"};
inline constexpr Api kCustomApi{"custom.metrics.k8s.io", "v1beta2"};
inline constexpr Api kOldCustomApi{"custom.metrics.k8s.io", "v1beta1"};
inline constexpr Api kExternalApi{"external.metrics.k8s.io", "v1beta1"};

// A group's preferred version comes first.
inline constexpr std::array kApis{kResourceApi, kCustomApi, kOldCustomApi, kExternalApi};

}  // namespace headroom::metrics
