#include <algorithm>

#include "base/async/join.h"
#include "base/text/text.h"
#include "base/text/wording.h"
#include "metrics-adapter/prometheus/catalog.h"
#include "metrics-adapter/prometheus/promql.h"

namespace headroom::metrics {
namespace {

using Names = std::vector<std::string>;

class RuleCatalog final : public Catalog, public std::enable_shared_from_this<RuleCatalog> {
 public:
  RuleCatalog(Prometheus& prometheus, const kube::Kinds& kinds, std::vector<Rule> rules,
              std::shared_ptr<Catalog> automatic)
      : prometheus_(prometheus), kinds_(kinds), rules_(std::move(rules)), automatic_(std::move(automatic)) {}

  void relist(Callback<> done) override {
    const Join join([self = shared_from_this(), done](const Result<>& outcome) {
      self->rebuild();
      self->was_listed_whole_ = self->was_listed_whole_ || outcome.has_value();
      done(outcome);
    });
    // The rules' own metrics do not depend on this listing, which a large store may refuse.
    if (automatic_) {
      const auto keep =
          join.branch<std::string>([this](std::string failure) { automatic_failure_ = std::move(failure); });
      automatic_->relist([keep](const Result<>& listed) { keep(listed ? "" : listed.error().message); });
    }
    asked_.clear();
    std::set<std::string> queries;
    for (const Rule& rule : rules_) {
      if (rule.external) list_names(rule.series_query, join);
      if (!rule.external) queries.insert(rule.series_query);
    }
    for (const std::string& query : queries) list_labels(query, join);
    join.seal();
  }

  void list_metrics(std::set<MetricInfo>& available_metrics) const override {
    for (const auto& [key, entry] : entries_) available_metrics.insert(entry.info);
  }

  Provider::Support support(const std::string& metric, const kube::Kind* kind) const override {
    using Support = Provider::Support;
    if (entries_.contains(key_of(metric, kind))) return Support::Certain;
    // While a rule's names are unknown, an automatic metric might stand in for the rule's.
    const bool is_automatic =
        automatic_ && was_listed_whole_ && automatic_->support(metric, kind) != Support::None;
    return is_automatic ? Support::Possible : Support::None;
  }

  std::string why_absent(const std::string& metric) const override {
    const std::string start =
        fmt::format("no rule of {} gives {}", setting("--prometheus-rules"), quote(metric));
    if (!automatic_) return start + ", and that file has automaticMetrics: false";
    if (automatic_failure_.empty()) return start + ", and Prometheus has no series of that name";
    return fmt::format("{}, and the other series cannot be listed: {}", start, automatic_failure_);
  }

  Result<Query> query_for(const std::string& metric, const QuerySubject& subject) const override {
    const auto found = entries_.find(key_of(metric, subject.kind));
    if (found == entries_.end()) return automatic_->query_for(metric, subject);
    const Entry& entry = found->second;
    return write_query(entry.rule->query, entry.series, subject, entry.rule->resources, kinds_);
  }

 private:
  struct Entry {
    MetricInfo info;
    const Rule* rule = nullptr;
    std::string series;
  };

  // Kubernetes's client sends the name of an external metric in lower case.
  static std::pair<std::string, std::string> key_of(const std::string& metric, const kube::Kind* kind) {
    return kind == nullptr ? std::pair(std::string(), lowercase(metric))
                           : std::pair(kind->qualified_name(), metric);
  }

  // For each kind that a label of the rule's series names, the selector of those that have it.
  std::vector<std::pair<const kube::Kind*, std::string>> selectors_of(const Rule& rule) const {
    if (rule.external) return {{nullptr, rule.series_query}};
    std::vector<std::pair<const kube::Kind*, std::string>> selectors;
    const auto labels = labels_.find(rule.series_query);
    if (labels == labels_.end()) return selectors;
    for (const kube::Kind& kind : kinds_.all) {
      const std::string label = rule.resources.label_for(kind, kinds_);
      if (std::ranges::count(labels->second, label) > 0)
        selectors.emplace_back(&kind, promql::narrowed(rule.series_query, label + R"(!="")"));
    }
    return selectors;
  }

  void list_labels(const std::string& query, const Join& join) {
    prometheus_.label_names(query, join.branch<Names>([this, query, join](Names labels) {
      labels_[query] = std::move(labels);
      for (const Rule& rule : rules_) {
        if (rule.series_query != query) continue;
        for (const auto& [kind, selector] : selectors_of(rule)) list_names(selector, join);
      }
    }));
  }

  void list_names(const std::string& selector, const Join& join) {
    if (!asked_.insert(selector).second) return;
    prometheus_.metric_names(
        selector, join.branch<Names>([this, selector](Names names) { names_[selector] = std::move(names); }));
  }

  void rebuild() {
    entries_.clear();
    for (const Rule& rule : rules_) {
      for (const auto& [kind, selector] : selectors_of(rule)) {
        for (const std::string& series : names_[selector]) add(rule, kind, series);
      }
    }
  }

  void add(const Rule& rule, const kube::Kind* kind, const std::string& series) {
    const std::optional<std::string> metric = rule.metric_name(series);
    if (!metric) return;
    const auto key = key_of(*metric, kind);
    entries_[key] = {{key.first, *metric, kind == nullptr || kind->namespaced}, &rule, series};
  }

  Prometheus& prometheus_;
  const kube::Kinds& kinds_;
  std::vector<Rule> rules_;
  std::shared_ptr<Catalog> automatic_;
  std::string automatic_failure_;
  bool was_listed_whole_ = false;
  std::map<std::string, Names> labels_;  // These two by series selector.
  std::map<std::string, Names> names_;
  std::set<std::string> asked_;
  std::map<std::pair<std::string, std::string>, Entry> entries_;
};

}  // namespace

std::shared_ptr<Catalog> rule_catalog(Prometheus& prometheus, const kube::Kinds& kinds,
                                      std::vector<Rule> rules, std::shared_ptr<Catalog> automatic) {
  return std::make_shared<RuleCatalog>(prometheus, kinds, std::move(rules), std::move(automatic));
}

}  // namespace headroom::metrics
