#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace headroom::metrics {

enum class SeriesType : uint8_t {
  Unknown,
  Counter,
  Gauge,
  Disputed,  // The name says counter, and the TYPE line says gauge.
};

// What the TYPE lines say of one name. Among several targets, both may hold.
struct Declared {
  bool counter = false;
  bool gauge = false;
};

// What follows the name of a family of this type, in those of its series that only count up.
std::span<const std::string_view> counter_suffixes(std::string_view type);

// Where nothing is declared, the name decides: `_total`, or a part of a histogram or summary whose other
// parts exist too.
SeriesType type_of(std::string_view name, Declared declared,
                   const std::function<bool(const std::string& name)>& exists);

// With no rule to say otherwise, a counter `x_total` is a rate under that name, `x` and `x_per_second`.
struct SeriesName {
  std::string name;
  bool as_rate = false;  // The metric's name says that it is one, so a series of unknown type is a counter.
};

// The series that a metric may stand for, best first.
std::vector<SeriesName> series_behind(const std::string& metric);

// Why a series is not served as it stands.
Error disputed_type(std::string_view name);
Error only_rises(std::string_view name);
Error needs_one_of(std::string_view label, std::string_view name);  // `le` or `quantile`.

}  // namespace headroom::metrics
