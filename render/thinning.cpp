#include "render/thinning.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace headroom::render {
namespace {

constexpr size_t kKeptPerSlice = 4;

bool lies_between(const Point& before, const Point& point, const Point& after, Joining joining) {
  if (joining == Joining::Steps) return point.value == before.value;
  constexpr double kRoundingError = 1e-12;
  const double share = to_seconds(point.time - before.time) / to_seconds(after.time - before.time);
  return std::abs(std::lerp(before.value, after.value, share) - point.value) <=
         kRoundingError * std::abs(point.value);
}

Series corners(const Series& points, Joining joining) {
  Series kept;
  for (size_t i = 0; i < points.size(); ++i) {
    const bool is_end = i == 0 || i + 1 == points.size();
    if (is_end || !lies_between(kept.back(), points[i], points[i + 1], joining)) kept.push_back(points[i]);
  }
  return kept;
}

Series extremes(const Series& points, int64_t slices) {
  const Time start = points.front().time;
  const Duration width = ((points.back().time - start) / slices) + 1us;
  Series kept;
  for (auto first = points.begin(); first != points.end();) {
    const Time limit = start + (((first->time - start) / width) + 1) * width;
    const auto end =
        std::find_if(first + 1, points.end(), [&](const Point& point) { return point.time >= limit; });
    const auto [lowest, highest] = std::ranges::minmax_element(first, end, {}, &Point::value);
    for (const auto chosen :
         std::array{first, std::min(lowest, highest), std::max(lowest, highest), end - 1}) {
      if (kept.empty() || kept.back() != *chosen) kept.push_back(*chosen);
    }
    first = end;
  }
  return kept;
}

}  // namespace

Series thin(const Series& points, Joining joining, size_t most) {
  Series kept = corners(points, joining);
  if (kept.size() <= std::max(most, kKeptPerSlice)) return kept;
  return extremes(kept, static_cast<int64_t>(std::max<size_t>(most / kKeptPerSlice, 1)));
}

}  // namespace headroom::render
