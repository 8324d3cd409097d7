#include <algorithm>

#include "base/async/join.h"
#include "base/text/text.h"
#include "metrics-adapter/prometheus/catalog.h"
#include "metrics-adapter/prometheus/past/queries.h"
#include "metrics-adapter/prometheus/promql.h"
#include "metrics-adapter/series_type.h"

namespace headroom::metrics {
namespace {

using Names = std::vector<std::string>;

constexpr std::string_view kTotal = "_total";

// One endpoint is often scraped several times: by two jobs, through two Services, or by two Prometheus
// servers. The next functions write PromQL in which it counts once.
constexpr std::string_view kScrapeLabels = "instance, job, prometheus, prometheus_replica";

// Adds headroom_endpoint. Series with no instance were pushed, and then each job's are its own.
std::string with_endpoint(std::string_view series) {
  return fmt::format(
      R"re(label_replace(label_join({0}, "{1}", " ", "instance", "job"), "{1}", "$1", "{1}", "([^ ]+) .*"))re",
      series, "headroom_endpoint");
}

// Leaves out the copies that one job has from further Services. `service` may be an application's own label,
// so it tells copies apart only where `up` has it too. `targets` are matchers for those series of `up`.
std::string through_one_service(std::string_view series, std::string_view targets) {
  return fmt::format(
      "({0} unless on (job, instance, service) ({1} unless topk by (job, instance) (1, {1})))", series,
      fmt::format("max by (job, instance, service) ({})", promql::narrowed(R"(up{service!=""})", targets)));
}

// The series of one scrape of each endpoint.
std::string one_copy(std::string_view series) {
  return fmt::format("{} and on ({}) topk by (headroom_endpoint) (1, {})", series, kScrapeLabels,
                     with_endpoint(fmt::format("count by ({}) ({})", kScrapeLabels, series)));
}

// Their sum for each value of a label.
std::string sum_of_one_copy(std::string_view series, std::string_view by) {
  return fmt::format("sum by ({0}) (max by ({0}, headroom_endpoint) ({1}))", by,
                     with_endpoint(fmt::format("sum by ({}, {}) ({})", by, kScrapeLabels, series)));
}

bool selects_on(const QuerySubject& subject, std::string_view label) {
  return std::ranges::count(subject.selector.requirements(), label, &kube::Requirement::key) > 0;
}

// Over a day, a series changes at most of its scrapes, and falls no more often than restarts explain. A
// backlog that grows for an hour has fallen or stood still before.
std::string counter_test(const std::string& series) {
  return fmt::format(
      "count(changes({0}[1d]) >= 50 and 2 * changes({0}[1d]) > count_over_time({0}[1d])) and "
      "sum(changes({0}[1d])) > 500 * sum(resets({0}[1d]))",
      series);
}

class DefaultCatalog final : public Catalog, public std::enable_shared_from_this<DefaultCatalog> {
 public:
  DefaultCatalog(Prometheus& prometheus, const kube::Kinds& kinds) : prometheus_(prometheus), kinds_(kinds) {}

  void relist(Callback<> done) override {
    const Join join([self = shared_from_this(), done](const Result<>& outcome) { done(outcome); });
    // Not every store keeps types, so this may fail. It goes first, or a new counter would pass for a gauge.
    prometheus_.declared_types([this, join](const Result<DeclaredTypes>& types) {
      if (types) {
        declared_.counters.insert(types->counters.begin(), types->counters.end());
        declared_.gauges.insert(types->gauges.begin(), types->gauges.end());
      }
      list(R"({namespace!=""})", of_namespaces_, join);
      list(R"({namespace!="",pod!=""})", of_pods_, join);
      join.seal();
    });
  }

  // Every kubectl downloads these, so each series is listed once.
  void list_metrics(std::set<MetricInfo>& available_metrics) const override {
    for (const std::string& series : of_namespaces_) {
      available_metrics.insert(
          {of_pods_.contains(series) ? kube::kPods.plural : "",
           series.substr(0, series.size() - (series.ends_with(kTotal) ? kTotal.size() : 0))});
    }
  }

  Provider::Support support(const std::string& metric, const kube::Kind* kind) const override {
    return series_for(metric, kind) ? Provider::Support::Certain : Provider::Support::None;
  }

  std::string why_absent(const std::string& metric) const override {
    return "Prometheus has no series for " + quote(metric);
  }

  Result<Query> query_for(const std::string& metric, const QuerySubject& subject) const override {
    const SeriesName series = series_for(metric, subject.kind).value();
    const SeriesType type = series.as_rate ? SeriesType::Counter : type_of(series.name);
    if (type == SeriesType::Disputed) return fail(disputed_type(series.name));
    const std::string_view bound = bound_label_of(series.name);
    if (!bound.empty() && !selects_on(subject, bound)) return fail(needs_one_of(bound, series.name));

    static const ResourceLabels named_after_kinds{
        .otherwise = Template::parse("<<.Resource>>", {{"Resource", {}}}).value()};
    const PrometheusConfig& config = prometheus_.config();
    return Template::parse(template_for(series.name, type, subject), query_field_names())
        .and_then([&](const Template& query) {
          return write_query(query, series.name, subject, named_after_kinds, kinds_);
        })
        .map([&](Query query) {
          if (type == SeriesType::Counter) query.window = config.rate_window;
          if (type == SeriesType::Unknown)
            query.counter_test = counter_test(promql::narrowed(series.name, matchers_in(config, subject.ns)));
          return query;
        });
  }

 private:
  void list(std::string_view selector, std::set<std::string>& into, const Join& join) {
    prometheus_.metric_names(
        promql::narrowed(selector, prometheus_.config().scope),
        join.branch<Names>([&into](const Names& names) {
          into = {names.begin(), names.end()};
          std::erase_if(into, [](const std::string& name) { return !promql::is_metric_name(name); });
        }));
  }

  std::string template_for(const std::string& series, SeriesType type, const QuerySubject& subject) const {
    const PrometheusConfig& config = prometheus_.config();
    const bool from_kubelet = series.starts_with("container_");
    std::string text = promql::narrowed(series + "{<<.LabelMatchers>>}", config.scope);
    // cAdvisor has the same usage once for each container and once for their pod, but traffic only for the
    // pod.
    if (from_kubelet && !series.starts_with("container_network_"))
      text = promql::narrowed(text, promql::kRealContainers);
    if (type == SeriesType::Counter)
      text = fmt::format("rate({}[{}])", text, promql::duration(config.rate_window));

    const bool of_service =
        selects_on(subject, "service") || (subject.kind != nullptr && subject.kind->singular == "service");
    if (from_kubelet) {
      text = fmt::format("max without (service) ({})", text);
    } else if (!of_service) {
      // The name becomes part of a template here. write_query refuses one that is not valid.
      const std::string targets = kube::is_valid_name(subject.ns) ? subject.ns : "";
      text = through_one_service(text, matchers_in(config, targets));
    }
    return subject.kind == nullptr ? one_copy(text) : sum_of_one_copy(text, "<<.GroupBy>>");
  }

  SeriesType type_of(const std::string& series) const {
    return metrics::type_of(series, {declared_.counters.contains(series), declared_.gauges.contains(series)},
                            [this](const std::string& other) { return of_namespaces_.contains(other); });
  }

  // Of a histogram's buckets or a summary's quantiles. Empty for any other series.
  std::string_view bound_label_of(const std::string& series) const {
    if (series.ends_with("_bucket") && type_of(series) == SeriesType::Counter) return "le";
    const bool is_summary = type_of(series) == SeriesType::Unknown &&
                            of_namespaces_.contains(series + "_count") &&
                            of_namespaces_.contains(series + "_sum");
    return is_summary ? "quantile" : "";
  }

  std::optional<SeriesName> series_for(const std::string& metric, const kube::Kind* kind) const {
    const std::set<std::string>& known =
        kind != nullptr && kind->qualified_name() == kube::kPods.plural ? of_pods_ : of_namespaces_;
    const auto suits = [this](const SeriesName& one) {
      return !one.as_rate || type_of(one.name) != SeriesType::Gauge;
    };
    const std::vector<SeriesName> candidates = series_behind(metric);
    for (const SeriesName& candidate : candidates) {
      if (known.contains(candidate.name) && suits(candidate)) return candidate;
    }
    if (kind != nullptr) return std::nullopt;
    // Kubernetes's client sends the name of an external metric in lower case.
    for (const std::string& series : known) {
      for (const auto& [name, as_rate] : candidates) {
        if (name.size() == series.size() && lowercase(series) == name && suits({series, as_rate}))
          return SeriesName{series, as_rate};
      }
    }
    return std::nullopt;
  }

  Prometheus& prometheus_;
  const kube::Kinds& kinds_;
  std::set<std::string> of_namespaces_;
  std::set<std::string> of_pods_;
  // It only grows: Prometheus forgets a type while the target is down.
  DeclaredTypes declared_;
};

}  // namespace

std::shared_ptr<Catalog> default_catalog(Prometheus& prometheus, const kube::Kinds& kinds) {
  return std::make_shared<DefaultCatalog>(prometheus, kinds);
}

}  // namespace headroom::metrics
