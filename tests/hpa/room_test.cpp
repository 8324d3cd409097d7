#include <gmock/gmock.h>

#include "tests/support/hpa_rig.h"

namespace headroom::test {
namespace {

using testing::ElementsAre;

// Two replicas of one core each, on a node of five.
class Room : public testing::Test, public HpaRig {
 protected:
  Room() {
    cores = 1;
    add_node("first", 5);
    set_replicas("web", 2);
    bind(0, 2, "first");
    apply(make_hpa("web",
                   "metrics: [" + cpu_metric(50) +
                       "], behavior: {scaleUp: {policies: [{type: Pods, value: 99, periodSeconds: 1}]}}"));
    restart();
    loop.run_for(1s);
  }

  void add_node(const std::string& name, int cpu) {
    cluster.nodes.put(make_node(name, fmt::format("cpu: {}, memory: 64Gi", cpu)));
  }

  void bind(int from, int to, const std::string& node) {
    for (int i = from; i < to; ++i) {
      kube::Pod pod = ready_pod(fmt::format("web-{}", i));
      pod.node_name = node;
      cluster.pods.put(pod);
    }
  }

  std::string after_a_sync() {
    loop.run_for(15s);
    return condition(hpa(), "ReplicasFit");
  }
};

TEST_F(Room, AsksForEveryReplicaAndTellsHowManyFitUntilAllArePlaced) {
  EXPECT_EQ(hpa().status.conditions.size(), 3);
  cores = 5;
  EXPECT_EQ(after_a_sync(), "False InsufficientRoom: 3 of 8 new replicas fit; the rest lack cpu");
  EXPECT_EQ(replicas(), 10);
  EXPECT_THAT(events.lines,
              testing::Contains("web InsufficientRoom: 3 of 8 new replicas fit; the rest lack cpu"));
  bind(2, 5, "first");
  EXPECT_EQ(after_a_sync(), "False InsufficientRoom: 0 of 5 new replicas fit; the rest lack cpu");
  add_node("second", 5);
  EXPECT_EQ(after_a_sync(), "True SufficientRoom: 5 of 5 new replicas fit");
  bind(5, 10, "second");
  EXPECT_EQ(after_a_sync(), "True AllPlaced: every replica has a node");
  const int writes = status_writes;
  after_a_sync();
  EXPECT_EQ(status_writes, writes);
  EXPECT_THAT(announced_replicas, ElementsAre(8));
}

TEST_F(Room, TheConditionIsReadBackAsItsOwn) {
  EXPECT_EQ(from_yaml("conditions: [{type: ReplicasFit, status: 'False'}]", kube::decode_autoscaler_status)
                .conditions.size(),
            1);
}

TEST_F(Room, ARefusedScaleTakesItsAnnouncementBack) {
  cores = 5;
  scale_takes_effect = false;
  scale_reply = fail(Error{"denied", 403});
  after_a_sync();
  EXPECT_THAT(announced_replicas, ElementsAre(8, 0));
}

TEST_F(Room, AStandbyAnnouncesNothing) {
  leading = false;
  cores = 5;
  after_a_sync();
  EXPECT_THAT(announced_replicas, testing::IsEmpty());
}

}  // namespace
}  // namespace headroom::test
