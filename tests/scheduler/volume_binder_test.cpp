#include "tests/scheduler/rig.h"
#include "tests/support/placement/load_objects.h"

namespace headroom::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class SchedulerWithVolumes : public Scheduler {
 protected:
  SchedulerWithVolumes() {
    load_objects(cluster,
                 "{kind: StorageClass, metadata: {name: disk}, provisioner: csi, volumeBindingMode: "
                 "WaitForFirstConsumer}");
  }

  void put_claim(const std::string& name, const std::string& annotations = "",
                 const std::string& volume = "") {
    load_objects(
        cluster,
        fmt::format(
            "{{kind: PersistentVolumeClaim, metadata: {{name: {}, namespace: shop, annotations: {{{}}}}}, "
            "spec: "
            "{{storageClassName: disk, volumeName: '{}', resources: {{requests: {{storage: 2Gi}}}}}}}}",
            name, annotations, volume));
  }

  void put_volume(const std::string& name, const std::string& size) {
    load_objects(
        cluster,
        fmt::format("{{kind: PersistentVolume, metadata: {{name: {}}}, spec: {{storageClassName: disk, "
                    "capacity: {{storage: {}}}}}, status: {{phase: Available}}}}",
                    name, size));
  }

  void add_user(const std::string& name) {
    put_claim(name);
    add_pod(name, 0, "volumes: [{persistentVolumeClaim: {claimName: " + name + "}}]");
  }
};

TEST_F(SchedulerWithVolumes, GivesEachClaimTheSmallestFreeVolumeAndBindsThePodOnlyThen) {
  put_volume("huge", "9Gi");
  put_volume("snug", "2Gi");
  put_volume("tiny", "1Gi");
  for (const char* name : {"a", "b", "c"}) add_user(name);
  EXPECT_THAT(run(1min), IsEmpty());
  EXPECT_THAT(volume_requests, ElementsAre("a gets snug", "b gets huge", "c on node"));
  put_claim("a", "pv.kubernetes.io/bind-completed: 'yes'", "snug");
  EXPECT_THAT(run(0s), ElementsAre("a"));
}

TEST_F(SchedulerWithVolumes, APodThatSharesAClaimDoesNotRelyOnTheOthersRequest) {
  add_user("a");
  add_pod("twin", 0, "volumes: [{persistentVolumeClaim: {claimName: a}}]");
  run(1s);
  EXPECT_THAT(volume_requests, ElementsAre("a on node", "a on node"));
}

TEST_F(SchedulerWithVolumes, StartsAgainWhenTheProvisionerGivesUpOrNeverAnswers) {
  add_user("a");
  run(1s);
  put_claim("a", "volume.kubernetes.io/selected-node: node");
  put_claim("a");
  run(2s);
  EXPECT_THAT(volume_requests, ElementsAre("a on node", "a on node"));
  EXPECT_THAT(run(11min), IsEmpty());
  EXPECT_THAT(events.lines,
              ElementsAre(HasSubstr("could not be given a volume"), HasSubstr("not bound within 10m")));
}

}  // namespace
}  // namespace headroom::test
