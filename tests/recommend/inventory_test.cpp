#include "recommend/inventory/inventory.h"

#include <gmock/gmock.h>

#include "inputs/cluster/reader.h"
#include "tests/support/listed_objects.h"

namespace headroom::test {
namespace {

struct ClusterInventory : testing::Test {
  static std::string owned(const std::string& name, const std::string& version, const std::string& kind,
                           const std::string& owner) {
    return fmt::format(
        "{{metadata: {{namespace: shop, name: {}, ownerReferences: [{{controller: true, apiVersion: {}, "
        "kind: {}, name: {}}}]}}, spec: {{containers: [{{name: app}}]}}}}",
        name, version, kind, owner);
  }

  recommend::InventoryWorkloads read() {
    inputs::ClusterReader reader(api.remote(), "shop");
    recommend::InventoryWorkloads workloads = must(recommend::read_workloads(reader, cluster));
    EXPECT_THAT(reader.notes(), testing::IsEmpty());
    return workloads;
  }

  ListedObjects api;
  kube::Cluster cluster;
};

TEST_F(ClusterInventory, SizesByTheHpaWhileAnAutoscalerOnlyObservesBesideIt) {
  api.serve(kube::kPods, owned("db-0", "apps/v1", "StatefulSet", "db"));
  for (const kube::ApiResource& kind : {kube::kHpas, kube::kAutoscalers}) {
    api.serve(kind,
              "{metadata: {namespace: shop, name: db}, spec: {minReplicas: 1, maxReplicas: 3, "
              "scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: db}}}");
  }
  const kube::AutoscalerPtr scales = read().at({"shop", "StatefulSet", "db"}).facts.autoscaler;
  ASSERT_TRUE(scales);
  EXPECT_EQ(scales->kind, kube::AutoscalerKind::Hpa);
}

TEST_F(ClusterInventory, FindsTheOwnerOfAReplicationController) {
  api.serve(kube::kPods, owned("web-1-abcde", "v1", "ReplicationController", "web-1"));
  api.serve(kube::kReplicationControllers, owned("web-1", "apps.openshift.io/v1", "DeploymentConfig", "web"));
  EXPECT_THAT(read(),
              testing::ElementsAre(testing::Key(kube::WorkloadId{"shop", "DeploymentConfig", "web"})));
}

TEST_F(ClusterInventory, GivesNoAdviceWhereOnlyUnlistedReplicaSetsTellAPodsWorkload) {
  const auto read_to_advise = [&] {
    inputs::ClusterReader reader(api.remote(), "shop");
    kube::Cluster empty;
    return recommend::read_workloads_to_advise(reader, empty);
  };
  for (const int status : {http::kForbidden, http::kUnavailable}) {
    api.refuse(kube::kReplicaSets, status);
    api.serve(kube::kPods, owned("db-0", "apps/v1", "StatefulSet", "db"));
    EXPECT_EQ(must(read_to_advise()).size(), 1);
    api.serve(kube::kPods, owned("web-abc-x", "apps/v1", "ReplicaSet", "web-abc"));
    EXPECT_THAT(error_of(read_to_advise()), testing::ContainsRegex("some pods are unknown.*replicasets"));
  }
}

TEST_F(ClusterInventory, GivesNoAdviceWhileTheHpasAreUnknown) {
  api.serve(kube::kPods, owned("db-0", "apps/v1", "StatefulSet", "db"));
  for (const int status : {http::kForbidden, http::kUnavailable}) {
    api.refuse(kube::kHpas, status);
    inputs::ClusterReader reader(api.remote(), "shop");
    kube::Cluster empty;
    EXPECT_THAT(error_of(recommend::read_workloads_to_advise(reader, empty)),
                testing::ContainsRegex("autoscaler that is unknown.*horizontalpodautoscalers"));
  }
}

TEST_F(ClusterInventory, KeepsNamesakesOfTwoGroupsApart) {
  api.serve(kube::kPods, owned("db-0", "apps/v1", "StatefulSet", "db") + ", " +
                             owned("db-1", "apps.kruise.io/v1beta1", "StatefulSet", "db"));
  EXPECT_EQ(read().size(), 2);
}

}  // namespace
}  // namespace headroom::test
