#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kube/client/discovery.h"
#include "metrics-adapter/pattern.h"
#include "metrics-adapter/prometheus/template.h"

// prometheus-adapter's rule file, and the queries that its rules give.
namespace headroom::metrics {

// Which label names the objects of a kind.
struct ResourceLabels {
  std::vector<std::pair<std::string, std::string>> overrides;  // A label, and its RESOURCE[.GROUP].
  Template otherwise;
  bool namespaced = true;

  // Empty if none does.
  std::string label_for(const kube::Kind& kind, const kube::Kinds& kinds) const;
};

struct Rule {
  struct Filter {
    Pattern pattern;
    bool must_match = true;
  };

  bool external = false;
  std::string series_query;
  std::vector<Filter> filters;
  ResourceLabels resources;
  Pattern name_matches;
  std::string name_as;
  Template query;

  // Nothing if the rule passes over that series.
  std::optional<std::string> metric_name(const std::string& series) const;
};

struct ResourceRule {
  Template container_query;
  Template node_query;
  ResourceLabels resources;
  std::string container_label;
};

struct ResourceRules {
  ResourceRule cpu;
  ResourceRule memory;
  Duration window{};
};

struct Rules {
  std::vector<Rule> rules;  // Where two give one name, the later wins.
  std::optional<ResourceRules> resources;
  bool automatic_metrics = true;  // Beside the rules' own.
};

// Also from inside the ConfigMap that holds it. Errors give the place in the file.
Result<Rules> parse_rules(const std::string& yaml);

// Whose series a query is to read.
struct QuerySubject {
  std::string ns;
  kube::Selector selector;
  const kube::Kind* kind = nullptr;  // An external metric has none.
  std::vector<std::string> names;
  std::string name_pattern;  // In the place of names.
};

struct Query {
  std::string promql;
  std::string object_label;  // The label that tells the objects in the answer apart.
  Duration window{};
  std::string counter_test;  // If set, a query that has an answer when the series behaves as a counter does.
};

// The fields with no values, for Template::parse.
Template::Fields query_field_names();

// Fills a rule's template in. Nothing that a caller chose can end a string in it, or widen the namespace.
Result<Query> write_query(const Template& query, const std::string& series, const QuerySubject& subject,
                          const ResourceLabels& resources, const kube::Kinds& kinds,
                          const std::string& also_group_by = "");

}  // namespace headroom::metrics
