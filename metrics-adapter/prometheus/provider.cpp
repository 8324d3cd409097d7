#include "metrics-adapter/prometheus/provider.h"

#include <algorithm>
#include <map>

#include "base/log.h"
#include "base/text/text.h"
#include "metrics-adapter/prometheus/past/queries.h"
#include "metrics-adapter/prometheus/past/usage_reader.h"
#include "metrics-adapter/series_type.h"

namespace headroom::metrics {
namespace {

const kube::Kind* kind_of(const MetricQuery& metric_query) {
  return metric_query.kind ? &*metric_query.kind : nullptr;
}

// New rules wait while Prometheus is down, and for good if it refuses one of their series queries.
bool can_take_over(const Catalog& catalog, const Result<>& listing) {
  if (listing) return true;
  std::set<MetricInfo> available_metrics;
  catalog.list_metrics(available_metrics);
  return listing.error().http_status != http::kBadRequest && !available_metrics.empty();
}

// Only of the objects that were asked about, whatever a rule's query gives.
Result<MetricValues> values_of(const Prometheus::Answer& answer, const Query& query,
                               const std::vector<std::string>& names) {
  std::map<std::string_view, bool> answered;
  for (const std::string& name : names) answered[name] = false;
  MetricValues values;
  for (const auto& [labels, points] : answer) {
    const std::optional<kube::Quantity> amount = to_amount(points.back().value);
    if (!amount) continue;
    MetricValue value{.amount = *amount, .time = points.back().time, .window = query.window};
    if (query.object_label.empty()) {
      (value.labels = labels).erase("__name__");
    } else {
      const auto label = labels.find(query.object_label);
      // For one object, prometheus-adapter takes a lone series whatever its labels.
      if (names.size() == 1 && answer.size() == 1 && label == labels.end()) value.object = names.front();
      if (label != labels.end()) value.object = label->second;
      if (!answered.contains(value.object)) continue;
      if (std::exchange(answered.at(value.object), true)) {
        return fail("its rule gives several series for {}; group the query by <<.GroupBy>>", value.object);
      }
    }
    values.push_back(std::move(value));
  }
  return values;
}

// Sums a query that gives a series for each pod, a part of the range at a time.
struct PodsRead {
  std::shared_ptr<WorkloadPods> pods;
  Query query;
  Range rest;
  Callback<Trace> done;
  Series points;

  void add(const Prometheus::Answer& part) {
    std::map<Time, double> sums;
    for (const auto& [labels, own] : part) {
      // A rule's query may have summed over the pods itself.
      const std::string pod = label_of(folded(labels), lowercase(query.object_label));
      if (!pod.empty() && !pods->includes(pod)) continue;
      for (const Point& point : own) sums[point.time] += point.value;
    }
    for (const auto& [time, sum] : sums) points.push_back({time, sum});
  }
};

void read_next_part(Prometheus& prometheus, const std::shared_ptr<PodsRead>& read) {
  constexpr int64_t kStepsInPart = 1440;
  Range part = read->rest;
  part.to = std::min(part.to, part.from + (kStepsInPart * part.step));
  read->rest.from = part.to + 1us;
  const auto on_answer = [&prometheus, read](const Result<Prometheus::Answer>& answer) {
    if (!answer) return read->done(fail(answer.error()));
    read->add(*answer);
    if (read->rest.from > read->rest.to)
      return read->done(Trace{std::move(read->points), read->pods->notes()});
    read_next_part(prometheus, read);
  };
  prometheus.query_range(read->query.promql, part, on_answer);
}

}  // namespace

PrometheusProvider::PrometheusProvider(Loop& loop, Prometheus& prometheus, const kube::Kinds& kinds,
                                       std::optional<Rules> rules)
    : loop_(loop),
      prometheus_(prometheus),
      kinds_(kinds),
      resource_rules_(rules ? rules->resources : std::nullopt),
      automatic_(default_catalog(prometheus, kinds)),
      catalog_(rules ? catalog_of(std::move(*rules)) : automatic_),
      newest_(catalog_) {}

std::shared_ptr<Catalog> PrometheusProvider::catalog_of(Rules rules) const {
  return rule_catalog(prometheus_, kinds_, std::move(rules.rules),
                      rules.automatic_metrics ? automatic_ : nullptr);
}

void PrometheusProvider::replace_rules(Rules rules) {
  newest_resource_rules_ = rules.resources;
  newest_ = catalog_of(std::move(rules));
  relist();
}

void PrometheusProvider::relist(Task done) {
  awaiting_list_.push_back(std::move(done));
  if (awaiting_list_.size() == 1)
    newest_->relist([this, listed = newest_](const Result<>& outcome) { on_listed(listed, outcome); });
}

void PrometheusProvider::on_listed(const std::shared_ptr<Catalog>& listed, const Result<>& outcome) {
  if (listed == newest_ && listed != catalog_ && can_take_over(*listed, outcome)) {
    catalog_ = listed;
    resource_rules_ = newest_resource_rules_;
  }
  tried_at_ = loop_.uptime();
  const std::string failure = outcome ? "" : outcome.error().message;
  if (std::exchange(list_failure_, failure) != failure && !outcome) {
    log::warning("cannot list Prometheus's series, so the metrics stay as they were", {{"error", failure}});
  }
  for (const Task& task : std::exchange(awaiting_list_, {})) {
    if (task) task();
  }
  if (listed != catalog_) catalog_->relist([](const Result<>& /*outcome*/) {});
  if (listed != newest_) relist();
}

Provider::Support PrometheusProvider::support(const MetricQuery& metric_query) const {
  // Possible at the least with a rule file, so that the answer says which rule is missing.
  const Support support = catalog_->support(metric_query.metric.name, kind_of(metric_query));
  return support == Support::None && (!list_failure_.empty() || catalog_ != automatic_) ? Support::Possible
                                                                                        : support;
}

Result<Query> PrometheusProvider::query_for(const std::string& metric, const QuerySubject& subject) const {
  if (catalog_->support(metric, subject.kind) != Support::None) return catalog_->query_for(metric, subject);
  if (!list_failure_.empty())
    return fail("it may be in Prometheus, whose series cannot be listed: {}", list_failure_);
  return fail(Error{catalog_->why_absent(metric), http::kNotFound});
}

// Passes the answer on, unless its series turns out to be a counter.
template <class T>
void PrometheusProvider::unless_counter(const std::string& metric, const Query& query, Result<T> answer,
                                        const Callback<T>& done) {
  if (!answer || query.counter_test.empty()) return done(std::move(answer));
  // A store that cannot look so far back in time still serves its gauges.
  const auto test = [&](const Callback<bool>& verdict) {
    prometheus_.query(query.counter_test, metric, [verdict, metric](const Result<Prometheus::Answer>& found) {
      if (!found)
        log::warning("cannot check whether a series of no declared type is a counter",
                     {{"metric", metric}, {"error", found.error().message}});
      verdict(found && !found->empty());
    });
  };
  counters_.get(query.counter_test, test, [metric, answer, done](const Result<bool>& counts) {
    done(counts.value_or(false) ? fail(only_rises(metric)) : answer);
  });
}

void PrometheusProvider::ask(const MetricQuery& metric_query, Callback<MetricValues> done) {
  const Result<Query> query =
      query_for(metric_query.metric.name,
                {metric_query.ns, metric_query.metric.selector, kind_of(metric_query), metric_query.names});
  if (!query) return done(fail(query.error()));
  log::debug("querying Prometheus", {{"query", query->promql}});
  // The value comes first: a store that fails would leave the test without an answer too.
  const auto on_answer = [this, asked = *query, metric = metric_query.metric.name, names = metric_query.names,
                          done](const Result<Prometheus::Answer>& answer) {
    Result<MetricValues> values = answer ? values_of(*answer, asked, names) : fail(answer.error());
    if (values && values->empty()) return done(std::move(values));
    unless_counter(metric, asked, std::move(values), done);
  };
  prometheus_.query(query->promql, metric_query.metric.name, on_answer, metric_query.ns);
}

Result<Query> PrometheusProvider::pods_query(const std::string& ns, const std::string& pattern,
                                             const kube::MetricId& metric) const {
  QuerySubject pods{.ns = ns, .selector = metric.selector, .kind = &kube::kPodKind, .name_pattern = pattern};
  if (!metric.is_resource()) return query_for(metric.name, pods);
  if (!resource_rules_) return fail("the rule for {} was removed while its history was read", metric.name);
  const ResourceRule& rule = metric.name == "cpu" ? resource_rules_->cpu : resource_rules_->memory;
  if (!metric.container.empty())
    pods.selector =
        kube::Selector({{rule.container_label, kube::Requirement::Operator::In, {metric.container}}});
  return write_query(rule.container_query, "", pods, rule.resources, kinds_, rule.container_label);
}

void PrometheusProvider::read_pods_trace(const PastQuery& query, const kube::MetricId& metric, Duration step,
                                         const Callback<Trace>& done) {
  const Query of_all = pods_query(query.ns, ".+", metric).value_or(Query());
  const auto checked = [=, this](Result<Trace> sum) {
    unless_counter(metric.name, of_all, std::move(sum), done);
  };
  WorkloadPods::find(prometheus_, query, [=, this](const Result<std::shared_ptr<WorkloadPods>>& pods) {
    const Result<Query> each = pods ? pods_query(query.ns, (*pods)->pattern(), metric) : fail(pods.error());
    if (!each) return done(fail(each.error()));
    read_next_part(prometheus_,
                   std::make_shared<PodsRead>(PodsRead{*pods, *each, {query.from, query.to, step}, checked}));
  });
}

void PrometheusProvider::read_object_trace(const PastQuery& query, const kube::MetricId& metric,
                                           Duration step, const Callback<Trace>& done) {
  QuerySubject subject{query.ns, metric.selector};
  kube::Kind guessed{{metric.described->group(), "", "", metric.described->kind},
                     lowercase(metric.described->kind)};
  if (metric.type == kube::MetricType::Object) {
    const kube::Kind* known = kinds_.find(*metric.described);
    subject.kind = known == nullptr ? &guessed : known;  // A command has no cluster to ask.
    subject.names = {subject.kind->kind == kube::kNamespaceKind.kind ? query.ns : metric.described->name};
  }
  const Result<Query> each = query_for(metric.name, subject);
  if (!each) return done(fail(each.error()));
  const auto trace_of = [](const Prometheus::Answer& sum) {
    return Trace{sum.empty() ? Series() : sum.front().points};
  };
  const std::string sum = fmt::format("sum({}\n)", each->promql);  // It may end in a comment.
  check_one_cluster(prometheus_, query.ns, [=, this](const Result<>& one) {
    if (!one) return done(fail(one.error()));
    prometheus_.query_range(sum, {query.from, query.to, step},
                            [=, this](const Result<Prometheus::Answer>& answer) {
                              unless_counter(metric.name, *each, answer.map(trace_of), done);
                            });
  });
}

void PrometheusProvider::read_trace(const PastQuery& query, const kube::MetricId& metric, Duration step,
                                    const Callback<Trace>& done) {
  if (metric.is_resource() && metric.name != "cpu" && metric.name != "memory") {
    done(fail("only cpu and memory have a history, and not {}", quote(metric.name)));
  } else if (metric.is_resource() && !resource_rules_) {
    read_usage_trace(prometheus_, query, step, metric.name, metric.container, done);
  } else if (metric.is_per_pod()) {
    read_pods_trace(query, metric, step, done);
  } else {
    read_object_trace(query, metric, step, done);
  }
}

void PrometheusProvider::trace(const PastQuery& query, const kube::MetricId& metric, Duration step,
                               Callback<Trace> done) {
  const Task read = [=, this] {
    read_trace(query, metric, step, [=](Result<Trace> trace) {
      if (trace && trace->points.empty()) {
        trace = fail(Error{fmt::format("Prometheus has no samples of {} for {} {}/{}", quote(metric.name),
                                       query.workload.kind, query.ns, query.workload.name),
                           http::kNotFound});
      }
      done(std::move(trace));
    });
  };
  if (metric.is_resource() || (tried_at_ && loop_.uptime() - *tried_at_ < 1min)) {
    read();
  } else {
    relist(read);
  }
}

}  // namespace headroom::metrics
