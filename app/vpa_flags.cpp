#include "app/vpa_flags.h"

#include "app/recommender_flags.h"

namespace headroom::app {

void add_vpa_flags(Flags& flags, vpa::Options& options) {
  flags.duration("--vpa-period", options.period, 100ms, 10min, "How often usage is read");
  flags.add(
      {"--vpa-min-replicas", "COUNT", "Disrupt no workload that has fewer, unless its VPA sets minReplicas",
       std::to_string(options.updates.min_replicas)},
      [&options](const std::string& text) -> Result<> {
        const int64_t count = parse_integer(text).value_or(0);
        if (count < 1 || count > INT32_MAX) return fail("{} is not a whole number from 1", quote(text));
        options.updates.min_replicas = static_cast<int32_t>(count);
        return {};
      });
  flags.number("--vpa-disruption-tolerance", options.updates.tolerance, 0, 1,
               "The share of a workload's replicas that may be down at once; one always may");
  flags.number("--vpa-disruptions-per-minute", options.disruptions_per_minute, 0.01, 1e6,
               "Evictions, and resizes that restart a container, in the whole cluster");
  flags.number("--vpa-resizes-per-minute", options.resizes_per_minute, 0.01, 1e6, "Other resizes, likewise");
  flags.duration("--vpa-deferral-timeout", options.updates.longest_deferral, 0s, 24h,
                 "How long a resize may wait for room before the pod is evicted");
  flags.boolean("--vpa-expect-new-nodes", options.larger_nodes_come,
                "A node autoscaler adds nodes of any size, so only warn of a pod that does not fit");
  flags.boolean("--vpa-heed-hpas", options.heed_hpas,
                "Size requests with an HPA's utilization target in mind");
  add_recommender_flags(flags, options.recommender, "--vpa-");
}

}  // namespace headroom::app
