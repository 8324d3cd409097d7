#include <cmath>

#include "base/async/virtual_loop.h"
#include "fuzz/fuzzer.h"
#include "metrics-adapter/scrape/kubelets.h"
#include "metrics-adapter/scrape/pods.h"

// The two halves are two scrapes, of a kubelet and of a pod.
void headroom::fuzz(std::string_view input) {
  VirtualLoop loop{Time(1'800'000'000s)};
  metrics::UsageStore store(loop, 1min);
  metrics::PodSeries series({"x_per_second"}, 1s, 1min);
  for (const std::string_view page : {input.substr(0, input.size() / 2), input.substr(input.size() / 2)}) {
    loop.run_for(15s);
    static_cast<void>(store.read("node", page));
    series.begin_page();
    const Result<> read = metrics::parse_exposition(
        page, [](std::string_view) { return true; },
        [&](const auto& sample) { series.add(sample, loop.now()); });
    if (read) series.end_page(loop.now(), loop.uptime());
  }
  const auto value = series.value(loop.uptime());
  require(!value || value->window >= 0s);
  const std::optional<metrics::Usage> usage = store.usage_of(kube::Node{{{"", "node"}}});
  require(!usage || (std::isfinite(usage->total().cpu) && usage->containers.front().cores() >= 0));
}
