#include "recommend/write/manifest_index.h"

#include <gmock/gmock.h>

#include "base/formats/json_writer.h"

namespace headroom::test {
namespace {

TEST(ManifestIndex, NarrowsASearchToTheManifestsThatCouldBeMeant) {
  using By = recommend::ManifestIndex::By;
  std::vector<recommend::Manifest> all;
  for (const char* text : {
           R"({"kind": "Deployment", "metadata": {"name": "new-web", "namespace": "a"}})",
           R"({"kind": "Deployment", "metadata": {"name": "new-web", "namespace": "b"}})",
           R"({"metadata": {"namespace": "a"}, "spec": {"scaleTargetRef": {"name": "web"}}})",
           R"({"metadata": {"namespace": "b"}, "spec": {"scaleTargetRef": {"name": "web"}}})",
           R"({"metadata": {"namespace": "a"}, "spec": {"scaleTargetRef": {"name": "db"}}})",
       })
    all.emplace_back().object = std::make_shared<Json>(Json::parse(text));
  all[0].former_keys.push_back({"", "Deployment", "web"});
  const recommend::ManifestIndex index(all);
  EXPECT_THAT(index.find(By::Name, "new-web"), testing::ElementsAre(0, 1));
  EXPECT_THAT(index.find(By::Name, "new-web", ""), testing::IsEmpty());
  EXPECT_THAT(index.referring_to(By::ScaleTarget, all[0]), testing::ElementsAre(2));
}

}  // namespace
}  // namespace headroom::test
