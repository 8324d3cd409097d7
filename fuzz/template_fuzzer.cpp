#include "fuzz/fuzzer.h"
#include "metrics-adapter/prometheus/rules.h"

void headroom::fuzz(std::string_view input) {
  using namespace metrics;
  if (const Result<Template> query = Template::parse(input, query_field_names())) {
    const ResourceLabels labels{.overrides = {{"namespace", "namespaces"}, {"pod", "pods"}}};
    require(write_query(*query, "up", {"shop", {}, &kube::kPodKind, {"a", "b"}}, labels, {}, "container")
                .has_value());
  }
  // The input also serves as the name that a rule gives.
  static const Pattern matches = Pattern::compile("^(?P<stem>.*)_(total)$").value();
  require(matches.expand("a_total", input).has_value());
}
