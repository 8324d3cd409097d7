#include "insight/anomalies/anomaly.h"

#include <array>

namespace headroom::insight {

std::string_view name_of(Anomaly::Kind kind) {
  constexpr std::array<std::string_view, 3> kNames{"unlike_siblings", "outside_band", "growing_memory"};
  return kNames.at(static_cast<size_t>(kind));
}

}  // namespace headroom::insight
