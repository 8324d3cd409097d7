#include "inputs/prometheus/usage.h"

#include <algorithm>
#include <array>

#include "base/async/join.h"
#include "base/text/text.h"
#include "insight/capacity/prometheus_past.h"
#include "metrics-adapter/prometheus/past/queries.h"
#include "metrics-adapter/prometheus/promql.h"
#include "render/progress.h"

namespace headroom::inputs {
namespace {

namespace promql = metrics::promql;
using Answer = metrics::Prometheus::Answer;

metrics::NodeUsages paired(const Answer& cpu, const Answer& memory, const std::string& label) {
  std::map<kube::Labels, double> bytes;
  for (const auto& [labels, points] : memory) bytes[labels] = points.back().value;
  metrics::NodeUsages usages;
  for (const auto& [labels, points] : cpu) {
    if (!bytes.contains(labels) || !labels.contains(label)) continue;
    metrics::Usage& usage = usages[labels.at(label)];
    usage.time = points.back().time;
    usage.containers.push_back(
        {labels.contains("container") ? labels.at("container") : "", points.back().value, bytes.at(labels)});
  }
  return usages;
}

// So many failures in a row are no longer those of single workloads.
constexpr int kMostFailuresInARow = 6;

class Batch {
 public:
  using Take = std::function<void(size_t, Result<vpa::PastUsage>)>;

  Batch(metrics::Prometheus& prometheus, const std::vector<metrics::PastQuery>& queries, std::ostream& errors,
        const Take& take)
      : prometheus_(prometheus), queries_(queries), take_(take), progress_(errors, "Reading Prometheus") {}

  void start(Task done) {
    done_ = std::move(done);
    for (double& share : shares_) load_next(share);
  }

  std::vector<std::string> notes() const {
    constexpr int64_t kMostNamed = 5;
    std::vector<std::string> lines;
    for (const auto& [note, workloads] : noted_) {
      const int64_t named = std::min(kMostNamed, std::ssize(workloads));
      const int64_t more = std::ssize(workloads) - named;
      lines.push_back(fmt::format("for {}{}, {}",
                                  join({workloads.begin(), std::next(workloads.begin(), named)}, ", "),
                                  more > 0 ? fmt::format(" and {} more", more) : "", note));
    }
    return lines;
  }

 private:
  void load_next(double& share) {
    while (failures_ >= kMostFailuresInARow && next_ < queries_.size()) finish(next_++, fail(last_failure_));
    if (next_ == queries_.size()) return;
    const size_t index = next_++;
    vpa::load_past_usage(
        prometheus_, queries_[index],
        [this, index, &share](Result<vpa::LoadedPast> past) {
          share = 0;
          finish(index, std::move(past));
          load_next(share);
        },
        [this, &share](double read) {
          share = read;
          progress_.show((static_cast<double>(finished_) + shares_[0] + shares_[1]) /
                         static_cast<double>(queries_.size()));
        });
  }

  void finish(size_t index, Result<vpa::LoadedPast> past) {
    const metrics::PastQuery& query = queries_[index];
    failures_ = past ? 0 : failures_ + 1;
    if (!past) last_failure_ = past.error();
    for (const std::string& note : past ? past->notes : metrics::Notes())
      noted_[note].insert(
          fmt::format("{}/{}/{}", query.ns, lowercase(query.workload.kind), query.workload.name));
    take_(index, std::move(past).map([](vpa::LoadedPast loaded) { return std::move(loaded.usage); }));
    if (++finished_ == queries_.size()) done_();
  }

  metrics::Prometheus& prometheus_;
  const std::vector<metrics::PastQuery>& queries_;
  const Take& take_;
  render::Progress progress_;
  Task done_;
  std::array<double, 2> shares_{};  // How far the loads that are under way have come.
  size_t next_ = 0;
  size_t finished_ = 0;
  int failures_ = 0;
  Error last_failure_;
  std::map<std::string, std::set<std::string>> noted_;  // Workloads, by note.
};

}  // namespace

void PrometheusUsage::ask(const std::string& ns, const std::string& cpu, const std::string& memory,
                          const std::string& label, Callback<metrics::NodeUsages> done) {
  const auto answers = std::make_shared<std::pair<Answer, Answer>>();
  const Join both([=](const Result<>& asked) {
    done(asked.map([&] { return paired(answers->first, answers->second, label); }));
  });
  prometheus_.query(cpu, label,
                    both.branch<Answer>([=](Answer answer) { answers->first = std::move(answer); }));
  prometheus_.query(memory, label,
                    both.branch<Answer>([=](Answer answer) { answers->second = std::move(answer); }));
  metrics::check_one_cluster(prometheus_, ns, [both](const Result<>& one) {
    if (!one) both.record(one.error());
    both.seal();
  });
}

void PrometheusUsage::pod_usage(const metrics::PodScope& pods,
                                Callback<metrics::ByPod<metrics::Usage>> done) {
  const metrics::PrometheusConfig& config = prometheus_.config();
  const std::string matchers = metrics::matchers_in(config, pods.ns, promql::kRealContainers);
  // `rate` would understate a pod that is younger than the window. Two jobs often scrape one kubelet, and a
  // restart leaves two series for a while.
  const std::string cores =
      fmt::format("max by (pod, container) (irate({}{{{}}}[{}]))", promql::kContainerCpu, matchers,
                  promql::duration(config.rate_window));
  ask(pods.ns, cores, fmt::format("max by (pod, container) ({}{{{}}})", promql::kContainerMemory, matchers),
      "pod", [done](const Result<metrics::NodeUsages>& usages) {
        done(usages.map([](const auto& pods) { return std::make_shared<const metrics::NodeUsages>(pods); }));
      });
}

void PrometheusUsage::node_usage(Callback<metrics::NodeUsages> done) {
  const metrics::PrometheusConfig& config = prometheus_.config();
  ask("", insight::node_cpu_query(config, config.rate_window), insight::node_memory_query(config), "node",
      std::move(done));
}

std::vector<std::string> load_pasts(RealLoop& loop, metrics::Prometheus& prometheus,
                                    const std::vector<metrics::PastQuery>& queries, std::ostream& errors,
                                    const std::function<void(size_t, Result<vpa::PastUsage>)>& take) {
  if (queries.empty()) return {};
  Batch batch(prometheus, queries, errors, take);
  const Result<> loaded = wait_for<void>(loop, [&](const auto& done) { batch.start([done] { done({}); }); });
  return loaded ? batch.notes() : std::vector{loaded.error().message};
}

}  // namespace headroom::inputs
