#pragma once

#include "tests/vpa/fixture.h"
#include "vpa/decision/cuts/safeguards.h"

namespace headroom::test {

constexpr const char* kLarge = "main 2/4Gi 2/4Gi";
constexpr const char* kHalved = "main 1/2Gi 1/2Gi";

// Four Guaranteed pods that have been far too large for a week.
class Cuts : public Vpa {
 protected:
  Cuts() {
    know_a_week(0.2, 300 * kMebibyte);
    deploy_with(4);
  }

  void deploy_with(int replicas, const std::string& fields = "") {
    deploy("web", replicas,
           "containers: [{name: main, resources: {limits: {cpu: 2, memory: 4Gi}}, " + fields + "}]");
  }

  kube::PodPtr start_a_cut() {
    apply(make_vpa("web", ""));
    run_for(1min);
    EXPECT_THAT(running_sizes(), testing::Contains(kHalved).Times(1));
    return pods().back();
  }

  void expect_undone(const std::string& why, const std::string& size = kLarge) {
    run_for(2min);
    EXPECT_THAT(condition("CutUndone"), testing::HasSubstr(why));
    EXPECT_THAT(events.lines, testing::Contains(testing::HasSubstr("CutUndone")));
    restart();
    run_for(12h);
    EXPECT_THAT(running_sizes(), testing::Each(size));
    EXPECT_EQ(sizes(*create_pod("web")->shape), size);
  }

  void set_ready(const kube::PodPtr& pod, kube::Readiness ready) {
    change(*pod,
           [&](kube::Pod& its) { std::tie(its.ready, its.ready_changed) = std::pair(ready, loop.now()); });
  }

  void crash(const kube::PodPtr& pod) {
    set_ready(pod, kube::Readiness::False);
    change(*pod, [](kube::Pod& its) { its.trouble_if_any = kube::PodTrouble{.container_down = true}; });
  }

  double memory_limit(const kube::PodPtr& pod) const {
    return vpa::amount_in(pod->shape->containers[0].limits, kMemory);
  }
};

}  // namespace headroom::test
