#include "app/recommender_flags.h"

#include "kube/objects/quantity.h"

namespace headroom::app {

Result<double> parse_amount(const std::string& text) {
  return kube::Quantity::parse(text).and_then([&](kube::Quantity quantity) -> Result<double> {
    if (quantity < kube::Quantity()) return fail("{} is negative", quote(text));
    return quantity.approximate();
  });
}

void add_recommender_flags(Flags& flags, vpa::Settings& settings, const std::string& prefix) {
  using vpa::Strategy;
  flags.choice(prefix + "strategy", settings.strategy,
               {{"adaptive", Strategy::Adaptive},
                {"percentile", Strategy::Percentile},
                {"upstream", Strategy::Upstream}},
               "A margin fitted to each workload, a fixed margin, or the stock VPA's rule");
  flags.number(prefix + "percentile", settings.percentile, 50, 99.9,
               "How much of the time, or of daily memory peaks, a request should cover");
  flags.number(prefix + "peak-factor", settings.peak_factor, 1, 10,
               "Multiplies the percentile strategy's percentile");
  flags.number(prefix + "margin", settings.margin, 0, 10, "The share that the percentile strategy then adds");
  flags.parsed({prefix + "min-cpu", "QUANTITY", "The least CPU to advise", "10m"}, settings.floor.cpu,
               parse_amount);
  flags.parsed({prefix + "min-memory", "QUANTITY", "The least memory to advise", "16Mi"},
               settings.floor.memory, parse_amount);
}

}  // namespace headroom::app
