#pragma once

#include <array>
#include <optional>

#include "base/time.h"

namespace headroom::insight {

// Tells whether one pod's memory only grows. It follows the least that was used in each span of time, which
// garbage and bursts do not raise.
class Growth {
 public:
  struct Climb {
    double from = 0;
    double to = 0;
    Duration over{};
  };

  void see(Time now, double bytes);
  std::optional<Climb> climb() const;

 private:
  struct Floors {
    std::array<float, 7> of_span{};  // Oldest first, and last the span that has not ended. 0 is not known.
    int32_t span = 0;

    void add(int32_t present_span, float bytes);
    std::optional<Climb> climb(Duration length) const;
  };

  Floors hours_;
  Floors half_days_;
  float highest_past_ = 0;  // Of the floors that have left `hours_`.
};

}  // namespace headroom::insight
