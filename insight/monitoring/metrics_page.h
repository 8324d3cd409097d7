#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

namespace headroom::insight {

// Appends Prometheus's text format to a page. Telemetry keeps an object for each series, which is too slow
// and too large for those of every node and pod.
class MetricsPage {
 public:
  // As they stand between the braces.
  static std::string labels(std::initializer_list<std::pair<std::string_view, std::string_view>> pairs);

  explicit MetricsPage(std::string& text) : text_(text) {}

  // Starts the family that the next samples belong to. It is a counter if its name ends in _total.
  void family(std::string_view name, std::string_view help);

  // An unknown value has no series.
  void sample(std::string_view labels, std::optional<double> value);

 private:
  std::string& text_;
  std::string name_;
};

}  // namespace headroom::insight
