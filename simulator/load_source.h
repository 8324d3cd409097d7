#pragma once

#include <list>
#include <map>
#include <tuple>

#include "history/workload_history.h"
#include "metrics-adapter/source.h"
#include "simulator/cluster/workload_controller.h"
#include "simulator/scenario/scenario.h"
#include "vpa/recommender/usage.h"

namespace headroom::simulator {

// The metrics that the traces would give rise to. Ready pods share a load evenly, up to their CPU limit, and
// every reading is `metric_delay` old. A metric with no trace reads zero.
class LoadSource final : public metrics::Source {
 public:
  LoadSource(Loop& loop, const Scenario& scenario, const std::list<WorkloadController>& workloads);

  void pod_usage(const metrics::PodScope& pods, Callback<metrics::ByPod<metrics::Usage>> done) override;
  void pod_values(const metrics::PodScope& pods, const metrics::Metric& metric,
                  Callback<metrics::ByPod<kube::Quantity>> done) override;
  void object_value(const std::string& ns, const kube::Reference& object, const metrics::Metric& metric,
                    Callback<kube::Quantity> done) override;
  void external_values(const std::string& ns, const metrics::Metric& metric,
                       Callback<std::vector<kube::Quantity>> done) override;

 private:
  using Usage = std::unordered_map<std::string, metrics::Usage>;

  struct Measured {
    const WorkloadController* set = nullptr;
    // Kept between readings, since making it anew would be most of a run's time.
    std::shared_ptr<Usage> usage;
  };

  // A namespace, a metric's name and selector, and the name of the object that it describes.
  using TotalKey = std::tuple<std::string, std::string, kube::Selector, std::string>;

  Measured* measured(const metrics::PodScope& pods);
  double share(const WorkloadController& set, const std::string& metric) const;
  kube::Quantity total(const std::string& ns, const kube::MetricId& metric) const;
  Time sampled_at() const { return loop_.now() - scenario_.metric_delay; }

  Loop& loop_;
  const Scenario& scenario_;
  LoadIndex loads_{scenario_};
  std::map<std::pair<std::string, kube::Selector>, Measured> workloads_;  // By namespace too.
  // In the order of the loads.
  std::multimap<TotalKey, std::pair<const kube::MetricId*, const Load*>> totals_;
};

kube::Quantity to_quantity(double value);

// The sum over its containers, or nothing if one of them has none.
std::optional<double> pod_total(const kube::PodShape& shape, kube::ResourceList kube::Container::* amounts,
                                const std::string& resource);

// One pod's even share of a load, or 0 if the metric has no trace.
double share_of(const LoadIndex& loads, const WorkloadController& set, std::string_view metric, Time time,
                int32_t ready);
Resources within_cpu_limit(Resources wanted, const kube::PodShape& size);

// Containers use a resource in proportion to their requests in `shape`.
std::vector<metrics::ContainerUsage> by_container(const kube::PodShape& shape, Resources used);

// What the traces say of the time before a run, in the forms in which a controller that starts would load it.
vpa::PastUsage past_usage(const Scenario& scenario, const LoadIndex& loads,
                          const inputs::WorkloadManifest& workload);
void fill_from_traces(history::WorkloadHistory& history, const Scenario& scenario);

}  // namespace headroom::simulator
