#include "simulator/tuner.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text/wording.h"
#include "hpa/decision/behavior.h"
#include "hpa/decision/proposal.h"
#include "hpa/prediction/demand_forecaster.h"
#include "simulator/load_source.h"

namespace headroom::simulator {
namespace {

constexpr std::array<Duration, 4> kDownWindows{1min, 5min, 15min, 1h};
constexpr std::array<Duration, 2> kLongerUpWindows{1min, 3min};
constexpr int kLowestPercent = 5;  // Targets are tried as percentages of what a pod can serve.

constexpr int kExpectedTrials = 32;

double two_digits_down(double value) {
  const double unit = std::pow(10, std::floor(std::log10(value)) - 1);
  return std::floor((value / unit) + 1e-9) * unit;
}

class Search {
 public:
  Search(Scenario scenario, Tuned& tuned, double most_unserved, std::optional<double> request,
         const std::function<void(double)>& progress)
      : scenario_(std::move(scenario)),
        tuned_(tuned),
        most_unserved_(most_unserved),
        progress_(progress),
        request_(request) {}

  Result<> run() {
    const WorkloadRun as_given = trial(scenario_.to, tuned_.before);
    if (!as_given.pod_capacity)
      return fail("nothing says how much {} one pod can serve; pass --pod-capacity", as_given.metric);
    capacity_ = *as_given.pod_capacity;
    // The given settings compete too, so that the answer is never dearer than they are if they serve.
    serves({spec().metrics.at(tuned_.metric).target, hpa::up_window(spec()),
            hpa::down_window(spec(), scenario_.settings)});
    for (const Duration window : kDownWindows) search_target(window);
    if (!best_) {
      return fail(
          "no setting leaves at most {:g}% unserved; the least was {}%. Raise minReplicas or maxReplicas, "
          "try --predictive, or allow more with --max-unserved",
          100 * most_unserved_, human(100 * least_unserved_));
    }
    for (const Duration window : kLongerUpWindows) {
      Parameters slower = tuned_.parameters;
      slower.up_window = window;
      if (!serves(slower)) break;
    }
    turn(tuned_.parameters);
    trial(scenario_.to, tuned_.after);
    return {};
  }

 private:
  kube::AutoscalerSpec& spec() { return scenario_.manifests.autoscalers.at(tuned_.autoscaler).spec; }

  WorkloadRun trial(Time until, TrialResult& outcome) {
    if (progress_) progress_(std::min(1.0, static_cast<double>(tuned_.trials) / kExpectedTrials));
    const Time end = std::exchange(scenario_.to, until);
    Run run = simulate(scenario_);
    scenario_.to = end;
    if (tuned_.trials++ == 0) tuned_.remarks = run.remarks;
    WorkloadRun& workload =
        *std::ranges::find(run.workloads, scenario_.loads.front().workload, &WorkloadRun::workload);
    // The first pods' count is given, and is no merit or fault of a setting.
    const Time settled = scenario_.from + std::min<Duration>(2h, (tuned_.checked_from - scenario_.from) / 10);
    const Duration period = scenario_.settings.sync_period;
    outcome = {summarize(workload, period, settled, tuned_.checked_from),
               summarize(workload, period, tuned_.checked_from)};
    return std::move(workload);
  }

  kube::MetricAmount target_at(int percent) {
    const kube::MetricSpec& metric = spec().metrics.at(tuned_.metric);
    if (metric.target.average_value) {
      const double amount = two_digits_down(capacity_ * percent / 100);
      return {.average_value = to_quantity(std::max(amount, 0.001))};
    }
    const auto of_request =
        std::max(hpa::truncated_count(percent * capacity_ / request_.value_or(capacity_)), 1);
    if (metric.target.utilization) return {.utilization = of_request};
    return {.value = kube::Quantity::from_milli(int64_t{of_request} * 1000)};
  }

  void turn(const Parameters& parameters) {
    spec().metrics.at(tuned_.metric).target = parameters.target;
    kube::Behavior behavior = spec().behavior.value_or(kube::default_behavior());
    behavior.up.window = parameters.up_window;
    behavior.down.window = parameters.down_window;
    spec().behavior = behavior;
  }

  // It also keeps the cheapest parameters that do.
  bool serves(const Parameters& parameters) {
    turn(parameters);
    TrialResult outcome;
    trial(tuned_.checked_from, outcome);
    const double unserved = outcome.searched.unserved.value_or(1);
    least_unserved_ = std::min(least_unserved_, unserved);
    if (unserved > most_unserved_) return false;
    if (!best_ || outcome.searched.pod_hours < *best_) {
      best_ = outcome.searched.pod_hours;
      tuned_.parameters = parameters;
    }
    return true;
  }

  // A higher target is cheaper and serves less, so the highest that serves is found by halving.
  void search_target(Duration down_window) {
    // Above this, pods that are flat out would still be within tolerance, and the HPA could never scale up.
    const int highest = hpa::ceiling_count(100 / (1 + hpa::tolerance_of(spec(), scenario_.settings).up)) - 1;
    for (int low = kLowestPercent, high = highest; low <= high;) {
      const int percent = (low + high) / 2;
      if (serves({target_at(percent), 0s, down_window})) {
        low = percent + 1;
      } else {
        high = percent - 1;
      }
    }
  }

  Scenario scenario_;
  Tuned& tuned_;
  double most_unserved_;
  const std::function<void(double)>& progress_;
  double capacity_ = 0;
  std::optional<double> request_;
  double least_unserved_ = 1;
  std::optional<double> best_;  // In pod-hours.
};

}  // namespace

Result<Tuned> tune(Scenario scenario, double most_unserved, const std::function<void(double)>& progress) {
  const Load& load = scenario.loads.at(0);
  const inputs::Manifests& manifests = scenario.manifests;
  const auto workload = std::ranges::find(manifests.workloads, load.workload,
                                          [](const inputs::WorkloadManifest& w) { return w.scale.meta.key; });
  const kube::Autoscaler* autoscaler = autoscaler_of(manifests, *workload);
  if (autoscaler == nullptr)
    return fail("no autoscaler targets {}, so there is nothing to tune", load.workload.name);
  const std::vector<kube::MetricSpec> metrics = hpa::metrics_to_read(autoscaler->spec);
  const auto metric = std::ranges::find_if(
      metrics, [&](const auto& m) { return m.id.name == load.metric && !hpa::has_value_target(m); });
  if (metric == metrics.end()) {
    return fail("{} has no Utilization or AverageValue target for {}, so there is none to tune",
                autoscaler->meta.key.name, load.metric);
  }
  Tuned tuned{.autoscaler = static_cast<size_t>(autoscaler - manifests.autoscalers.data()),
              .metric = static_cast<size_t>(metric - metrics.begin()),
              .checked_from = scenario.from + ((scenario.to - scenario.from) * 2 / 3)};
  const std::optional<double> request =
      pod_total(*workload->pod.shape, &kube::Container::requests, load.metric);
  return Search(std::move(scenario), tuned, most_unserved, request, progress).run().map([&] {
    return tuned;
  });
}

}  // namespace headroom::simulator
