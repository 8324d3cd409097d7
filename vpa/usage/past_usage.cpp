#include "vpa/usage/past_usage.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <queue>
#include <span>

#include "metrics-adapter/prometheus/past/usage_reader.h"

namespace headroom::vpa {
namespace {

using metrics::Instance;
using metrics::SlowSeries;

constexpr Duration kStep = 1min;

// One resource of one instance, in one part of the past.
struct Run {
  const Instance& instance;
  Resource resource;
  const Series& limit;
  const Series& throttled;
  UsageStats& usage;
  ReplicaState& replica;
  std::span<const metrics::Step> rest;
};

class Gatherer {
 public:
  explicit Gatherer(Time now) : now_(now) {}

  void begin(const metrics::UsagePart& part) {
    runs_.clear();
    for (const Resource resource : kResources) {
      const SlowSeries& limits = resource == Resource::Cpu ? part.cpu_limit : part.memory_limit;
      for (const auto& [instance, steps] : resource == Resource::Cpu ? part.cpu : part.memory) {
        if (!steps.empty()) due_.emplace(steps.front().end, runs_.size());
        runs_.push_back({instance, resource, limits.of(instance), part.throttled.of(instance),
                         past_.usage[instance.container].usage, replicas_[instance], steps});
      }
    }
  }

  // Learns the part's oldest samples, and gives whether it has more.
  bool learn_some(const metrics::UsagePart& part) {
    constexpr int kSamplesAtOnce = 256;
    for (int i = 0; i < kSamplesAtOnce && !due_.empty(); ++i) {
      const size_t index = due_.top().second;
      due_.pop();
      Run& run = runs_[index];
      run.usage.add(sample_of(part, run, run.rest.front()), run.replica);
      run.rest = run.rest.subspan(1);
      if (!run.rest.empty()) due_.emplace(run.rest.front().end, index);
    }
    return !due_.empty();
  }

  LoadedPast finish(const metrics::UsageOutcome& outcome) {
    for (const auto& [instance, time, bytes] : outcome.kills)
      past_.usage[instance.container].usage.add_oom_kill(std::min(time, now_), bytes);
    for (const Resource resource : kResources) {
      for (const auto& [container, sums] : resource == Resource::Cpu ? outcome.cpu : outcome.memory) {
        if (container.empty()) continue;
        for (const metrics::StepTotals::Sum& sum : sums)
          past_.usage[container].totals[resource].push_back({sum.end, sum.amount, sum.replicas()});
      }
    }
    past_.notes = outcome.notes;
    return std::move(past_);
  }

 private:
  UsageSample sample_of(const metrics::UsagePart& part, const Run& run, const metrics::Step& step) const {
    const std::optional<Time> start = part.start_before(run.instance, step.end);
    UsageSample sample{.time = std::min(step.end, now_),
                       .starting = start && step.end - kStep < *start + kStartUp};
    const double limit = SlowSeries::at(run.limit, step.end);
    if (run.resource == Resource::Cpu) {
      sample.cpu = step.sample;
      sample.cpu_peak = step.peak;
      sample.cpu_limit = limit;
      sample.throttled = SlowSeries::at(run.throttled, step.end);
      sample.ceiling.cpu = limit > 0 ? limit : part.largest_node_cores;
    } else {
      sample.memory = step.sample;
      sample.ceiling.memory = limit > 0 ? limit : part.largest_node_bytes;
      sample.has_memory_limit = limit > 0;
    }
    return sample;
  }

  Time now_;
  LoadedPast past_;
  std::map<Instance, ReplicaState> replicas_;

  using Due = std::pair<Time, size_t>;  // A run's next sample, and the run.
  std::vector<Run> runs_;
  std::priority_queue<Due, std::vector<Due>, std::greater<>> due_;
};

}  // namespace

void load_past_usage(metrics::Prometheus& prometheus, const metrics::PastQuery& query,
                     Callback<LoadedPast> done, std::function<void(double share)> on_progress) {
  const auto gatherer = std::make_shared<Gatherer>(query.to);
  metrics::read_usage(
      prometheus, {.past = query, .step = kStep},
      [gatherer, then = std::move(done)](const Result<metrics::UsageOutcome>& read) {
        then(read.map([&](const metrics::UsageOutcome& outcome) { return gatherer->finish(outcome); }));
      },
      [gatherer, tell = std::move(on_progress)](const metrics::UsagePart& part) {
        gatherer->begin(part);
        if (tell) tell(part.share_read);
        return [gatherer, &part] { return gatherer->learn_some(part); };
      });
}

}  // namespace headroom::vpa
