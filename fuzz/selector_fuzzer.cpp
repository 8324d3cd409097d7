#include "fuzz/fuzzer.h"
#include "metrics-adapter/prometheus/promql.h"

void headroom::fuzz(std::string_view input) {
  const Result<kube::Selector> selector = kube::Selector::parse(input);
  if (!selector) return;
  require(kube::Selector::parse(selector->text()) == *selector);
  static_cast<void>(selector->matches({{"x", "1"}}));
  // Each matcher is one string, which ends only at its end.
  for (const std::string& matcher :
       metrics::promql::matchers_of(*selector).value_or(std::vector<std::string>())) {
    require(matcher.find('"', matcher.find('"') + 1) == matcher.size() - 1);
  }
}
