#pragma once

#include <cstdint>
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

// One for each object that was asked about, in their order.
using Usages = std::vector<std::optional<Usage>>;
using NodePtr = std::shared_ptr<const kube::Node>;

// An origin of resource metrics. It fails only when it has nothing to give, and knows why.
class UsageProvider {
 public:
  virtual ~UsageProvider() = default;

  virtual void usage_of(const std::vector<kube::PodPtr>& pods, Callback<Usages> done) = 0;
  virtual void usage_of(const std::vector<NodePtr>& nodes, Callback<Usages> done) = 0;

  // How many objects of a long list to ask about at a time.
  virtual size_t most_at_once() const { return SIZE_MAX; }

  // False until it has had the time to learn rates.
  virtual bool warm() const { return true; }
};

}  // namespace headroom::metrics
