#include "vpa/usage/past_usage.h"

#include <algorithm>
#include <cmath>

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
};

struct Pending {
  Time time;
  size_t run;
  const metrics::Step* step;
};

class Gatherer {
 public:
  explicit Gatherer(Time now) : now_(now) {}

  void add(const metrics::UsagePart& part) {
    std::vector<Run> runs;
    std::vector<Pending> pending;
    for (const Resource resource : kResources) {
      const SlowSeries& limits = resource == Resource::Cpu ? part.cpu_limit : part.memory_limit;
      for (const auto& [instance, steps] : resource == Resource::Cpu ? part.cpu : part.memory) {
        for (const metrics::Step& step : steps) pending.push_back({step.end, runs.size(), &step});
        runs.push_back({instance, resource, limits.of(instance), part.throttled.of(instance),
                        past_.usage[instance.container].usage, replicas_[instance]});
      }
    }
    std::ranges::stable_sort(pending, {}, &Pending::time);
    for (const auto& [time, run, step] : pending)
      runs[run].usage.add(sample_of(part, runs[run], *step), runs[run].replica);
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
        gatherer->add(part);
        if (tell) tell(part.share_read);
      });
}

}  // namespace headroom::vpa
