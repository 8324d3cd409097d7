#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "kube/client/discovery.h"
#include "kube/objects/pod.h"
#include "metrics-adapter/source.h"

namespace headroom::metrics {

// For a custom or an external metric.
struct MetricQuery {
  std::string ns;  // Empty for objects that have none.
  Metric metric;
  std::optional<kube::Kind> kind;  // Of the objects. An external metric has none.
  std::string name;                // Of one object. If empty, the selector chooses them.
  kube::Selector selector;

  // The Adapter looks these up for its providers.
  std::vector<std::string> names;
  std::vector<kube::PodPtr> pods;

  std::string resource() const { return kind ? kind->qualified_name() : ""; }
};

struct MetricValue {
  std::string object;   // Of a custom metric.
  kube::Labels labels;  // Of an external one.
  kube::Quantity amount;
  Time time;
  Duration window{};
};

using MetricValues = std::vector<MetricValue>;

// An entry of discovery.
struct MetricInfo {
  std::string resource;  // As MetricQuery::resource().
  std::string metric;
  bool namespaced = true;

  auto operator<=>(const MetricInfo&) const = default;
};

// One origin of custom and external metrics.
class Provider {
 public:
  enum class Support : uint8_t { None, Possible, Certain };

  virtual ~Provider() = default;

  // These two never wait.
  virtual void list_metrics(std::set<MetricInfo>& available_metrics) const = 0;
  virtual Support support(const MetricQuery& query) const = 0;

  // With no values or a 404, the next provider is asked.
  virtual void ask(const MetricQuery& query, Callback<MetricValues> done) = 0;
};

// To the nearest thousandth, which is all that an autoscaler reads. Nothing for NaN, or for what would
// overflow it.
std::optional<kube::Quantity> to_amount(double value);

// With no rule to say otherwise, a counter `x_total` is a rate under that name, `x` and `x_per_second`.
struct SeriesName {
  std::string name;
  bool as_rate = false;  // The metric's name says that it is one, so a series of unknown type is a counter.
};

// The series that a metric may stand for, best first.
std::vector<SeriesName> series_behind(const std::string& metric);

}  // namespace headroom::metrics
