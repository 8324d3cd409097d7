#pragma once

#include "base/series.h"

// Fewer points that draw the same picture.
namespace headroom::render {

enum class Joining : uint8_t { Straight, Steps };

// Drops the points that change nothing. If more than `most` remain, time is cut into equal slices and each
// keeps its first, last, lowest and highest point, so that no peak is lost.
Series thin(const Series& points, Joining joining, size_t most);

}  // namespace headroom::render
