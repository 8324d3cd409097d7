#include <gmock/gmock.h>

#include "operations/drain/drain.h"
#include "tests/inputs/manifest_files.h"

namespace headroom::test {
namespace {

TEST(DrainBudgets, OnlyABudgetThatCoversAPodBlocksIt) {
  const auto budget = [](std::string_view metadata, std::string_view app) {
    return manifest("policy/v1", "PodDisruptionBudget", metadata,
                    fmt::format("spec: {{minAvailable: 1, selector: {{matchLabels: {{app: {}}}}}}}", app));
  };
  const Scratch scratch;
  const std::string file = scratch.write(
      "all.yaml", manifest("v1", "Node", "name: n1", "status: {capacity: {cpu: 4, memory: 8Gi, pods: 10}}") +
                      deployment_manifest() + budget("name: db", "db") +
                      budget("name: far, namespace: other", "web") + budget("name: web", "web"));
  inputs::ClusterCopy copy;
  ASSERT_TRUE(copy.add_all(must(inputs::read_documents({file})).objects));
  copy.settle();
  const std::vector<operations::PodOutcome> outcomes = must(operations::drain(copy, {"n1"}));
  ASSERT_EQ(outcomes.size(), 1);
  EXPECT_THAT(outcomes[0].remarks, testing::ElementsAre("the budget web allows no disruption"));
}

}  // namespace
}  // namespace headroom::test
