#include "metrics-adapter/prometheus/past/queries.h"

#include <algorithm>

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
    } else if (asks_for_less(part.error()) && span > kShortestSpan) {
      read->longest = std::chrono::ceil<std::chrono::seconds>(span / 4);
    } else {
      read->done(std::move(part));
      return;
    }
    if (part && read->from >= read->to) {
      read->done(std::move(read->answer));
    } else {
      read_next_span(read);
    }
  };
  read->prometheus.query_at(read->write(promql::duration(span)), read->from + span, on_answer);
}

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

}  // namespace headroom::metrics
