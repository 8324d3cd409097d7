#include "vpa/past_usage.h"

#include <algorithm>

#include "metrics-adapter/prometheus/promql.h"

namespace headroom::vpa {
namespace {

namespace promql = metrics::promql;
using Answer = metrics::Prometheus::Answer;

constexpr Duration kShortestStep = 1min;
constexpr Duration kLongestStep = 5min;
constexpr int64_t kWantedSteps = 2000;

// A workload, or a Prometheus, that is younger than this is read in finer steps.
constexpr Duration kYoung = 2h;
constexpr Duration kYoungStep = 15s;

// The past is read in parts, so that a thousand replicas take no more memory than a hundred.
constexpr int64_t kPointsInPart = 300'000;
constexpr Duration kFirstPart = 12h;
constexpr Duration kLongestPart = 7 * 24h;

// Holds two scrapes, even of a Prometheus that scrapes as seldom as it sensibly can.
constexpr Duration kWidestWindow = 10min + 30s;

enum Question : uint8_t { Cpu, Memory, Throttled, CpuLimit };

// `max by` makes one series of a container's restarts, and of two jobs that scrape the same kubelet.
class Queries {
 public:
  Queries(const metrics::PrometheusConfig& config, const PastQuery& query, Duration step)
      : matchers_(fmt::format("namespace={},pod=~{},{}{}{}", promql::quote(query.ns),
                              promql::quote(promql::pod_name_pattern(query.workload)),
                              promql::kRealContainers, config.scope.empty() ? "" : ",", config.scope)),
        window_(config.rate_window),
        step_(step) {}

  // Gives whether there was room to.
  bool widen_window() { return std::exchange(window_, std::max(window_, kWidestWindow)) < kWidestWindow; }

  // In the order of Question.
  std::vector<std::string> usage() const {
    return {promql::container_cores(matchers_, window_),
            written("{by}(max_over_time(container_memory_working_set_bytes{{{of}}}[{step}]))"),
            written("{by}(rate(container_cpu_cfs_throttled_periods_total{{{of}}}[{window}])"
                    " / rate(container_cpu_cfs_periods_total{{{of}}}[{window}])) > 0"),
            written("{by}(container_spec_cpu_quota{{{of}}} / container_spec_cpu_period{{{of}}})"
                    R"( or {by}({{{state}resource_limits",resource="cpu",{of}}}))")};
  }

  // The kernel's count, a restart after a kill, and a kill that is seen for the first time.
  std::string oom_kills() const {
    const std::string killed =
        written(R"({{{state}status_last_terminated_reason",reason="OOMKilled",{of}}})");
    const std::string ended = written(R"({{{state}status_terminated_reason",reason="OOMKilled",{of}}})");
    const auto newly = [&](const std::string& series) {
      return fmt::format("({0}({1}) > 0 unless {0}(max_over_time({1}[1h] offset {2})) > 0)", kBy, series,
                         promql::duration(step_));
    };
    return fmt::format("{} or ({} and {}({}) > 0) or {} or {}",
                       written("{by}(increase(container_oom_events_total{{{of}}}[{steps}])) > 0"),
                       written(R"({by}(increase({{{state}status_restarts_total",{of}}}[{steps}])) > 0)"), kBy,
                       killed, newly(killed), newly(ended));
  }

  // The lowest of late, since the answer to a kill may have been to raise it in place.
  std::string memory_sizes() const {
    return written(
        R"({by}(min_over_time({{{state}resource_limits",resource="memory",{of}}}[{steps}])))"
        " or {by}(min_over_time(container_spec_memory_limit_bytes{{{of}}}[{steps}])) > 0"
        R"( or {by}(min_over_time({{{state}resource_requests",resource="memory",{of}}}[{steps}])))");
  }

 private:
  static constexpr std::string_view kBy = "max by (pod, container) ";

  std::string written(std::string_view pattern) const {
    return fmt::format(fmt::runtime(pattern), fmt::arg("by", kBy), fmt::arg("of", matchers_),
                       fmt::arg("state", R"(__name__=~"kube_pod_(init_)?container_)"),
                       fmt::arg("window", promql::duration(window_)),
                       fmt::arg("step", promql::duration(step_)),
                       fmt::arg("steps", promql::duration(step_ + window_)));
  }

  std::string matchers_;
  Duration window_;
  Duration step_;
};

// Every answer has just these labels.
using Instance = kube::Labels;

std::string container_of(const Instance& instance) {
  const auto found = instance.find("container");
  return found == instance.end() ? "" : found->second;
}

// Finds an instance's values by time.
class Lookup {
 public:
  explicit Lookup(const Answer& answer) {
    for (const auto& [labels, points] : answer) series_[labels] = &points;
  }

  double at(const Instance& instance, Time time) const {
    const auto series = series_.find(instance);
    if (series == series_.end()) return 0;
    const auto point = std::ranges::lower_bound(*series->second, time, {}, &Point::time);
    return point != series->second->end() && point->time == time ? point->value : 0;
  }

 private:
  std::map<Instance, const Series*> series_;
};

class Loader : public std::enable_shared_from_this<Loader> {
 public:
  Loader(metrics::Prometheus& prometheus, const PastQuery& query, Callback<PastUsage> done)
      : prometheus_(prometheus),
        query_(query),
        step_(std::clamp<Duration>(
            std::chrono::ceil<std::chrono::minutes>((query.to - query.from) / kWantedSteps), kShortestStep,
            kLongestStep)),
        queries_(prometheus.config(), query, step_),
        done_(std::move(done)) {}

  void read_usage(Time from, Duration length) {
    const Time young = query_.to - kYoung;
    if (from > young && past_.empty() && step_ != kYoungStep) {
      step_ = kYoungStep;
      query_.from = from;
      queries_ = Queries(prometheus_.config(), query_, step_);
    }
    const Time to = std::min(from + length, from <= young && past_.empty() ? young : end());
    ask(queries_.usage(), {from, to, step_}, [this, from, to, length](const std::vector<Answer>& answers) {
      // Memory over some time, yet no rate: scrapes are too far apart for the window.
      const bool lasted = std::ranges::any_of(answers[Memory], [](const auto& each) {
        return each.points.back().time - each.points.front().time >= kLongestStep;
      });
      if (lasted && answers[Cpu].empty() && queries_.widen_window()) return read_usage(from, length);
      const auto points = static_cast<double>(add_usage(answers));
      if (to == end()) return read_kills();
      const Duration next = from_seconds(to_seconds(length) * kPointsInPart / std::max(points, 1.0));
      read_usage(to + 1us, std::clamp<Duration>(next, 1h, kLongestPart));
    });
  }

 private:
  using Then = std::function<void(const std::vector<Answer>&)>;

  // Points lie on multiples of the step, and the last minutes may hold a peak or a kill.
  Time end() const { return query_.to + step_ - 1us; }

  void ask(std::vector<std::string> questions, const metrics::Range& range, Then then,
           std::vector<Answer> answers = {}) {
    if (answers.size() == questions.size()) return then(answers);
    const std::string question = questions[answers.size()];
    prometheus_.query_range(
        question, range,
        [self = shared_from_this(), questions = std::move(questions), range, then = std::move(then),
         answers = std::move(answers)](Result<Answer> answer) mutable {
          if (!answer) return self->done_(fail(answer.error()));
          answers.push_back(std::move(*answer));
          self->ask(std::move(questions), range, std::move(then), std::move(answers));
        });
  }

  // Gives the number of points.
  size_t add_usage(const std::vector<Answer>& answers) {
    const Lookup throttled(answers[Throttled]);
    const Lookup cpu_limit(answers[CpuLimit]);
    struct Pending {
      Sample sample;
      ContainerPast* container;
      Replica* replica;
    };
    std::vector<Pending> samples;
    for (const Question question : {Cpu, Memory}) {
      for (const auto& [instance, points] : answers[question]) {
        Pending pending{{}, &past_[container_of(instance)], &replicas_[instance]};
        for (const auto& [time, value] : points) {
          // A rate that looks past the present would be too low.
          if (question == Cpu && time > query_.to) break;
          pending.sample =
              question == Cpu
                  ? Sample{time, value, {}, cpu_limit.at(instance, time), throttled.at(instance, time)}
                  : Sample{std::min(time, query_.to), {}, value};
          samples.push_back(pending);
        }
      }
    }
    std::ranges::stable_sort(samples, {}, [](const Pending& each) { return each.sample.time; });
    for (const auto& [sample, container, replica] : samples) {
      container->usage.add(sample, *replica);
      if (sample.cpu) add_to(container->totals.cpu, sample.time, *sample.cpu);
      if (sample.memory) add_to(container->totals.memory, sample.time, *sample.memory);
    }
    return samples.size() / 2;
  }

  void read_kills() {
    ask({queries_.oom_kills()}, {query_.from, end(), step_}, [this](const std::vector<Answer>& answers) {
      if (answers.front().empty()) return done_(std::move(past_));
      size_kills(answers.front());
    });
  }

  void size_kills(const Answer& kills) {
    metrics::Range range{end(), query_.from, step_};
    for (const auto& [instance, points] : kills) {
      range.from = std::min(range.from, points.front().time);
      range.to = std::max(range.to, points.back().time);
    }
    ask({queries_.memory_sizes()}, range, [this, kills](const std::vector<Answer>& answers) {
      const Lookup size(answers.front());
      for (const auto& [instance, points] : kills) {
        for (const Point& kill : points)
          past_[container_of(instance)].usage.add_oom_kill(std::min(kill.time, query_.to),
                                                           size.at(instance, kill.time));
      }
      done_(std::move(past_));
    });
  }

  metrics::Prometheus& prometheus_;
  PastQuery query_;
  Duration step_;
  Queries queries_;
  Callback<PastUsage> done_;
  PastUsage past_;
  std::map<Instance, Replica> replicas_;
};

}  // namespace

void load_past_usage(metrics::Prometheus& prometheus, const PastQuery& query, Callback<PastUsage> done) {
  std::make_shared<Loader>(prometheus, query, std::move(done))->read_usage(query.from, kFirstPart);
}

}  // namespace headroom::vpa
