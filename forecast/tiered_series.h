#pragma once

#include <array>
#include <deque>
#include <optional>

#include "base/series.h"
#include "forecast/packed_samples.h"

namespace headroom::forecast {

// A series in bounded memory. As samples age they are averaged into coarser ones. Tiers are bounded by count,
// so a series that is sparse already keeps all its detail for longer.
class TieredSeries {
 public:
  // Values are cut to this size, which leaves single precision room for their sums.
  static constexpr double kLargestValue = 1e24;
  // A point is dropped once it is so much older than the last.
  static constexpr Duration kOldest = std::chrono::days(400);

  // Whether it was taken: a point must be finite, and later than the last.
  bool add(Point point);

  const std::optional<Point>& last() const { return last_; }
  Duration span() const { return span_of(kTiers); }

  // How far back it still has a value for each minute that had one.
  Duration detailed_span() const { return span_of(2); }

  // The points that are at most this much older than the last.
  Series recent(Duration age) const;
  Series all() const { return recent(span()); }

 private:
  static constexpr size_t kTiers = 4;

  Duration age_of(Sample sample) const;
  Duration span_of(size_t tiers) const;

  std::deque<Sample> newest_;                    // The first tier, which is not rounded.
  std::array<PackedSamples, kTiers - 1> older_;  // The finest and newest first.
  std::optional<Point> last_;
};

// How long a fit to this history serves. A young history changes fast, and is cheap to fit.
Duration lifetime_of_fit(const TieredSeries& history, Duration longest);

}  // namespace headroom::forecast
