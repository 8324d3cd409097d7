#include "metrics-adapter/prometheus/past/usage_reader.h"

#include <algorithm>

#include "metrics-adapter/prometheus/past/queries.h"
#include "metrics-adapter/prometheus/promql.h"

namespace headroom::metrics {
namespace {

using Answer = Prometheus::Answer;

// Of one metric. That is a reply of about 10 MB, and a hundredth of what Prometheus allows a query.
constexpr double kSamplesInPart = 400'000;
constexpr Duration kLongestPart = 16 * 24h;
constexpr Duration kShortestPart = 5min;
constexpr Duration kBlindPart = 12h;  // If the samples could not be counted.

// The samples of so much of each hour are counted, to plan the parts.
constexpr Duration kCounted = 10min;

constexpr std::string_view kThrottled =
    "{by}(rate(container_cpu_cfs_throttled_periods_total{{{of}}}[{window}])"
    " / rate(container_cpu_cfs_periods_total{{{of}}}[{window}])) > 0";
constexpr std::string_view kCpuLimit =
    R"({by}(max_over_time(kube_pod_container_resource_limits{{{of},resource="cpu"}}[{window}])))"
    R"( or {by}(max_over_time(kube_pod_init_container_resource_limits{{{of},resource="cpu"}}[{window}])))"
    " or {by}(container_spec_cpu_quota{{{of}}} / container_spec_cpu_period{{{of}}})";
constexpr std::string_view kMemoryLimit =
    R"({by}(max_over_time(kube_pod_container_resource_limits{{{of},resource="memory"}}[{window}])))"
    R"( or {by}(max_over_time(kube_pod_init_container_resource_limits{{{of},resource="memory"}}[{window}])))"
    " or {by}(container_spec_memory_limit_bytes{{{of}}}) > 0";
// Only those of late. A pod's end has no container.
constexpr std::string_view kStartsAndEnds =
    "(max_over_time(container_start_time_seconds{{{of}}}[{window}])"
    " or {by}(max_over_time(kube_pod_container_state_started{{{of}}}[{window}]))"
    " or max by (pod) (max_over_time(kube_pod_completion_time{{{pods}}}[{window}]))) > time() - 900";

// The mean of the sums that each step has, so that a gap in the data does not pass for a fall. A last step
// that is not over yet is left out, unless it is the only one.
Series means_of(const std::vector<StepTotals::Sum>& sums, Duration step, Time now) {
  Series means;
  double count = 0;
  for (const StepTotals::Sum& sum : sums) {
    const Time end((sum.end.time_since_epoch() + step - 1us) / step * step);
    if (means.empty() || means.back().time != end) {
      means.push_back({end});
      count = 0;
    }
    means.back().value += (sum.amount - means.back().value) / ++count;
  }
  if (means.size() > 1 && means.back().time > now) means.pop_back();
  return means;
}

class Reader : public std::enable_shared_from_this<Reader> {
 public:
  Reader(Prometheus& prometheus, UsageQuery query, PartUser on_part, Callback<UsageOutcome> done)
      : prometheus_(prometheus),
        query_(std::move(query)),
        on_part_(std::move(on_part)),
        done_(std::move(done)),
        clusters_(prometheus.config()),
        cpu_(Resampler::Kind::Counter, query_.step, query_.past.from),
        memory_(Resampler::Kind::Gauge, query_.step, query_.past.from),
        kills_(query_.past.from),
        read_(query_.past.from - Resampler::kLookAhead) {}

  void start(Handle permit) {
    permit_ = std::move(permit);
    WorkloadPods::find(prometheus_, query_.past, [self = shared_from_this()](const auto& pods) {
      if (!pods) return self->finish(fail(pods.error()));
      self->plan(*pods);
    });
  }

 private:
  // Goes on with `next` once all its branches have answered.
  Join then(void (Reader::*next)()) {
    return Join([self = shared_from_this(), next](const Result<>& outcome) {
      if (!outcome) return self->finish(fail(outcome.error()));
      std::invoke(next, *self);
    });
  }

  std::string matchers_for(const std::string& pod_pattern) const {
    const std::string containers = query_.container.empty() ? std::string(promql::kRealContainers)
                                                            : promql::one_of("container", {query_.container});
    return matchers_in(prometheus_.config(), query_.past.ns,
                       fmt::format("pod=~{},{}", promql::quote(pod_pattern), containers));
  }

  void plan(std::shared_ptr<WorkloadPods> pods) {
    pods_ = std::move(pods);
    pattern_ = pods_->pattern();
    matchers_ = matchers_for(pattern_);
    const Join join = then(&Reader::read_part);
    prometheus_.query_range(
        fmt::format("sum(count_over_time({}{{{}}}[{}]))",
                    query_.cpu ? promql::kContainerCpu : promql::kContainerMemory, matchers_,
                    promql::duration(kCounted)),
        {query_.past.from, query_.past.to + 1h - 1us, 1h},
        [this, go_on = join.branch<bool>([](bool /*counted*/) {})](Result<Answer> counts) {
          if (counts) counts_ = counts->empty() ? Series() : std::move(counts->front().points);
          go_on(true);
        });
    if (query_.for_sizing) read_largest_node(join);
    join.seal();
  }

  void read_largest_node(const Join& join) {
    const auto keep = [this](const Answer& answer) {
      for (const auto& [labels, points] : answer)
        (label_of(folded(labels), "resource") == "cpu" ? node_cores_ : node_bytes_) = points.back().value;
    };
    prometheus_.query_at(fmt::format("max by (resource) (kube_node_status_allocatable{{{}}})",
                                     matchers_in(prometheus_.config(), "", R"(resource=~"cpu|memory")")),
                         query_.past.to, optional_branch(join, notes_, "the sizes of nodes", keep));
  }

  Time end_of_part() const {
    if (!counts_) return std::min(query_.past.to, read_ + kBlindPart);
    Time end = std::min(query_.past.to, read_ + kLongestPart);
    double room = kSamplesInPart;
    for (auto hour = std::ranges::upper_bound(*counts_, read_, {}, &Point::time);
         hour != counts_->end() && room > 0; ++hour) {
      const Time begins = std::max(read_, hour->time - 1h);
      const double rate = std::max(hour->value, 1.0) / to_seconds(kCounted);
      if (const double seconds = room / rate; seconds < to_seconds(hour->time - begins))
        end = std::min(end, std::max(begins + from_seconds(seconds), read_ + kShortestPart));
      room -= rate * to_seconds(hour->time - begins);
    }
    return end;
  }

  void read_part() {
    part_begins_ = read_;
    read_ = end_of_part();
    part_ = {.start_before = [this](const Instance& instance,
                                    Time time) { return cpu_.start_before(instance, time); },
             .largest_node_cores = node_cores_,
             .largest_node_bytes = node_bytes_};
    suspects_.clear();
    const Join join = then(&Reader::read_details);
    if (query_.cpu) read_samples(join, promql::kContainerCpu, cpu_);
    if (query_.memory) read_samples(join, promql::kContainerMemory, memory_);
    join.seal();
  }

  void read_samples(const Join& join, std::string_view metric, Resampler& resampler) {
    query_spans(
        prometheus_,
        [this, metric](const std::string& span) {
          return fmt::format("{}{{{}}}[{}]", metric, matchers_, span);
        },
        part_begins_, read_, join.branch<Answer>([this, join, &resampler](Answer answer) {
          std::erase_if(answer,
                        [&](const auto& one) { return !pods_->includes(label_of(one.labels, "pod")); });
          if (const Result<> one = clusters_.observe(answer); !one) join.record(one.error());
          for (const LabelledSeries& samples : answer) resampler.add(samples);
          has_samples_ |= !answer.empty();
        }));
  }

  void read_detail(const Join& join, std::string_view form, const std::string& what,
                   const std::function<void(const Answer&)>& use) {
    const std::string query = fmt::format(
        fmt::runtime(form), fmt::arg("by", "max by (pod, container) "), fmt::arg("of", matchers_),
        fmt::arg("pods",
                 matchers_in(prometheus_.config(), query_.past.ns, "pod=~" + promql::quote(pattern_))),
        fmt::arg("window", promql::duration(SlowSeries::kStep + prometheus_.config().rate_window)));
    prometheus_.query_range(
        query,
        {part_begins_ - Resampler::kLookAhead - query_.step, read_ + SlowSeries::kStep, SlowSeries::kStep},
        optional_branch(join, notes_, what, use));
  }

  void read_details() {
    const Join join = then(&Reader::read_kills);
    if (has_samples_)
      read_detail(join, kStartsAndEnds, "the times at which containers ran",
                  [this](const Answer& all) { add_starts_and_ends(all); });
    if (query_.for_sizing && has_samples_) {
      read_detail(join, kThrottled, "throttling", [this](const Answer& all) { part_.throttled.add(all); });
      read_detail(join, kCpuLimit, "CPU limits", [this](const Answer& all) { part_.cpu_limit.add(all); });
      read_detail(join, kMemoryLimit, "memory limits",
                  [this](const Answer& all) { part_.memory_limit.add(all); });
    }
    if (query_.for_sizing) {
      query_spans(
          prometheus_,
          [this](const std::string& span) { return KillFinder::suspects_query(matchers_, span); },
          part_begins_, read_, optional_branch(join, notes_, "OOM kills", [this](const Answer& all) {
            for (const LabelledSeries& one : all) suspects_.insert(label_of(one.labels, "pod"));
          }));
    }
    join.seal();
  }

  void add_starts_and_ends(const Answer& answer) {
    for (const auto& [labels, points] : answer) {
      const Instance instance = Instance::of(labels);
      for (const Point& point : points) {
        const Time time(from_seconds(std::clamp(point.value, 0.0, 1e11)));
        if (instance.container.empty()) {
          cpu_.add_end(instance.pod, time);
          memory_.add_end(instance.pod, time);
        } else {
          cpu_.add_start(instance, time);
          memory_.add_start(instance, time);
        }
      }
    }
  }

  void read_kills() {
    const Join join = then(&Reader::finish_part);
    records_.clear();
    std::erase_if(suspects_, [&](const std::string& pod) { return !pods_->includes(pod); });
    for (size_t record = 0; record < KillFinder::kRecords && !suspects_.empty(); ++record) {
      const auto keep = [this, record](const Answer& answer) {
        for (const auto& [labels, points] : answer) {
          const Instance instance = Instance::of(labels);
          if (suspects_.contains(instance.pod)) records_[instance].at(record) = points;
        }
      };
      prometheus_.query_range(
          KillFinder::query_for(static_cast<KillFinder::Record>(record),
                                matchers_for(promql::covering(suspects_))),
          {part_begins_ - KillFinder::kLookBack, read_ + KillFinder::kStep, KillFinder::kStep},
          optional_branch(join, notes_, "some details of OOM kills", keep));
    }
    join.seal();
  }

  // Each stage goes through all of a part's samples, so the loop does other work between them.
  void finish_part() {
    kills_.add(records_, part_begins_);
    const Time until = read_ >= query_.past.to ? read_ + query_.step : read_ - Resampler::kLookAhead;
    part_.share_read = 1 - (to_seconds(query_.past.to - read_) /
                            to_seconds(query_.past.to - query_.past.from + Resampler::kLookAhead));
    const std::vector<Task> stages{[this, until] { part_.cpu = cpu_.take(until); },
                                   [this, until] { part_.memory = memory_.take(until); },
                                   [this] { add_up(part_.cpu, cpu_totals_); },
                                   [this] { add_up(part_.memory, memory_totals_); }};
    prometheus_.work_in_slices(
        [stages, next = size_t{0}]() mutable {
          stages[next]();
          return ++next < stages.size();
        },
        [self = shared_from_this()] { self->hand_over_part(); });
  }

  void hand_over_part() {
    if (!on_part_) return after_part();
    prometheus_.work_in_slices(on_part_(part_), [self = shared_from_this()] { self->after_part(); });
  }

  void after_part() {
    if (read_ < query_.past.to) return read_part();
    notes_.insert(pods_->notes().begin(), pods_->notes().end());
    UsageOutcome outcome{.kills = kills_.kills(), .notes = notes_};
    for (const auto& [container, totals] : cpu_totals_) outcome.cpu[container] = totals.sums(query_.past.to);
    for (const auto& [container, totals] : memory_totals_)
      outcome.memory[container] = totals.sums(query_.past.to);
    finish(std::move(outcome));
  }

  void add_up(const StepsByInstance& part, std::map<std::string, StepTotals>& totals) const {
    for (const auto& [instance, steps] : part) {
      for (const std::string& container : {instance.container, std::string()})
        totals.try_emplace(container, query_.step).first->second.add(steps);
    }
  }

  void finish(Result<UsageOutcome> outcome) {
    permit_.reset();
    done_(std::move(outcome));
  }

  Prometheus& prometheus_;
  UsageQuery query_;
  PartUser on_part_;
  Callback<UsageOutcome> done_;
  Handle permit_;

  std::shared_ptr<WorkloadPods> pods_;
  std::string pattern_;
  std::string matchers_;
  std::optional<Series> counts_;
  double node_cores_ = 0;
  double node_bytes_ = 0;

  ClusterCheck clusters_;
  Resampler cpu_;
  Resampler memory_;
  std::map<std::string, StepTotals> cpu_totals_;
  std::map<std::string, StepTotals> memory_totals_;
  KillFinder kills_;
  Notes notes_;
  bool has_samples_ = false;
  Time read_;  // Samples have been asked for up to here.

  Time part_begins_;
  UsagePart part_;
  std::set<std::string> suspects_;
  KillFinder::Records records_;
};

}  // namespace

void SlowSeries::add(const Answer& answer) {
  for (const auto& [labels, points] : answer) series_[Instance::of(labels)] = points;
}

const Series& SlowSeries::of(const Instance& instance) const {
  static const Series none;
  const auto found = series_.find(instance);
  return found == series_.end() ? none : found->second;
}

double SlowSeries::at(const Series& series, Time time) {
  const auto point = std::ranges::lower_bound(series, time, {}, &Point::time);
  return point != series.end() && point->time - time < kStep ? point->value : 0;
}

void read_usage(Prometheus& prometheus, UsageQuery query, Callback<UsageOutcome> done, PartUser on_part) {
  const auto reader =
      std::make_shared<Reader>(prometheus, std::move(query), std::move(on_part), std::move(done));
  prometheus.workload_semaphore().acquire([reader](const Handle& permit) { reader->start(permit); });
}

void read_usage_trace(Prometheus& prometheus, const PastQuery& query, Duration step,
                      const std::string& resource, const std::string& container, Callback<Trace> done) {
  const bool is_cpu = resource == "cpu";
  read_usage(prometheus,
             {.past = query,
              .step = std::min<Duration>(step, 1min),
              .container = container,
              .cpu = is_cpu,
              .memory = !is_cpu,
              .for_sizing = false},
             [is_cpu, step, now = query.to, then = std::move(done)](Result<UsageOutcome> read) {
               if (!read) return then(fail(read.error()));
               then(Trace{means_of((is_cpu ? read->cpu : read->memory)[""], step, now), read->notes});
             });
}

}  // namespace headroom::metrics
