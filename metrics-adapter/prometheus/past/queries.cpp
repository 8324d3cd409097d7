#include "metrics-adapter/prometheus/past/queries.h"

#include <algorithm>
#include <array>

#include "base/text/text.h"
#include "metrics-adapter/prometheus/client.h"
#include "metrics-adapter/prometheus/promql.h"

namespace headroom::metrics {
namespace {

using Answer = Prometheus::Answer;

constexpr Duration kLongestSpan = 16 * 24h;  // Managed stores refuse much more.
constexpr Duration kShortestSpan = 10min;

struct SpanRead {
  Prometheus& prometheus;
  std::function<std::string(const std::string&)> write;
  Time from;
  Time to;
  Callback<Answer> done;
  Duration longest = kLongestSpan;
  Answer answer;
};

void read_next_span(const std::shared_ptr<SpanRead>& read) {
  const Duration span = std::clamp<Duration>(read->to - read->from, 1s, read->longest);
  const auto on_answer = [read, span](Result<Answer> part) {
    if (part) {
      for (LabelledSeries& one : *part) read->answer.push_back({folded(one.labels), std::move(one.points)});
      read->from += span;
      if (read->from >= read->to) return read->done(std::move(read->answer));
    } else {
      if (!asks_for_less(part.error()) || span <= kShortestSpan) return read->done(std::move(part));
      read->longest = std::chrono::ceil<std::chrono::seconds>(span / 4);
    }
    read_next_span(read);
  };
  read->prometheus.query_at(read->write(promql::duration(span)), read->from + span, on_answer);
}

// In Google's store, two projects may each have a cluster of one name.
constexpr std::array<std::string_view, 10> kClusterLabels{
    "cluster",          "cluster_id",      "cluster_name",       "clusterName",  "k8s_cluster",
    "k8s_cluster_name", "k8s_cluster_uid", "kubernetes_cluster", "kube_cluster", "project_id"};

}  // namespace

kube::Labels folded(const kube::Labels& labels) {
  kube::Labels lower;
  for (const auto& [name, value] : labels) lower[lowercase(name)] = lowercase(value);
  return lower;
}

std::string label_of(const kube::Labels& labels, std::string_view name) {
  const auto found = labels.find(name);
  return found == labels.end() ? "" : found->second;
}

std::string matchers_in(const PrometheusConfig& config, const std::string& ns, std::string_view others) {
  std::vector<std::string> matchers{ns.empty() ? "" : promql::one_of("namespace", {ns}), std::string(others),
                                    config.scope};
  std::erase(matchers, "");
  return join(matchers, ",");
}

void query_spans(Prometheus& prometheus, std::function<std::string(const std::string& span)> write, Time from,
                 Time to, Callback<Answer> done) {
  using std::chrono::seconds;
  read_next_span(
      std::make_shared<SpanRead>(SpanRead{prometheus, std::move(write), std::chrono::floor<seconds>(from),
                                          std::chrono::ceil<seconds>(to), std::move(done)}));
}

Callback<Answer> optional_branch(const Join& join, Notes& notes, std::string what,
                                 const std::function<void(const Answer&)>& use) {
  return [&notes, what = std::move(what), branch = join.branch<Answer>(use)](Result<Answer> answer) {
    if (!answer) {
      const std::string start = what + " could not be read: ";
      // One cause is enough, however many parts failed.
      const auto said = notes.lower_bound(start);
      if (said == notes.end() || !said->starts_with(start)) notes.insert(start + answer.error().message);
      answer = Answer();
    }
    branch(std::move(answer));
  };
}

Result<> ClusterCheck::observe(const Prometheus::Answer& answer) {
  for (const LabelledSeries& one : answer) {
    const kube::Labels labels = folded(one.labels);
    for (const std::string_view name : kClusterLabels) {
      const std::string value = label_of(labels, lowercase(name));
      if (value.empty()) continue;
      const std::string& first = seen_.try_emplace(std::string(name), value).first->second;
      // A selector that lists several values says that they are one cluster, which was renamed.
      if (first == value || scope_.find(fmt::format("{}=~", name)) != std::string::npos) continue;
      return fail(
          "Prometheus holds several clusters: the label {0} is {1} in some series and {2} in others; choose "
          "one with --prometheus-selector={0}=NAME",
          name, quote(first), quote(value));
    }
  }
  return {};
}

void check_one_cluster(Prometheus& prometheus, const std::string& ns, Callback<> done) {
  const PrometheusConfig& config = prometheus.config();
  const std::string query = fmt::format(
      "count by ({0}) ({1}{{{3}}} or {2}{{{3}}})", join({kClusterLabels.begin(), kClusterLabels.end()}, ", "),
      promql::kContainerCpu, promql::kContainerMemory, matchers_in(config, ns, promql::kRealContainers));
  const auto judge = [&config, then = std::move(done)](const Result<Answer>& answer) {
    if (answer) return then(ClusterCheck(config).observe(*answer));
    then(was_answered(answer.error()) ? Result<>() : fail(answer.error()));
  };
  prometheus.query_at(query, prometheus.now(), judge);
}

}  // namespace headroom::metrics
