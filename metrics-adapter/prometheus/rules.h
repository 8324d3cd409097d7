#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kube/client/discovery.h"
#include "metrics-adapter/pattern.h"
#include "metrics-adapter/prometheus/template.h"

// prometheus-adapter's rule file.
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

}  // namespace headroom::metrics
