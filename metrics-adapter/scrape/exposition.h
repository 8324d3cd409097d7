#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time/time.h"
#include "metrics-adapter/series_type.h"

namespace headroom::metrics {

// One line of Prometheus's text format. Its views last only as long as the call that it is given to.
struct ExposedSample {
  std::string_view name;
  std::vector<std::pair<std::string_view, std::string_view>> labels;  // With their escapes left in.
  double value = 0;                                                   // It may be NaN or infinite.
  std::optional<Time> time;
  SeriesType type = SeriesType::Unknown;

  // Empty if it has none.
  std::string_view label(std::string_view label_name) const;
};

std::string unescape_label(std::string_view value);

// As Go reads a number: with an exponent, or NaN, +Inf or -Inf.
std::optional<double> parse_sample_value(std::string_view text);

// Gives each sample whose name is `wanted`, and only those lines have to be well formed. An error gives the
// line's number and never its text, since whoever asks may have no right to read the page.
Result<> parse_exposition(std::string_view text, const std::function<bool(std::string_view name)>& wanted,
                          const std::function<void(const ExposedSample&)>& on_sample);

}  // namespace headroom::metrics
