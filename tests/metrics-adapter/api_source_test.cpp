#include "metrics-adapter/api_source.h"

#include <gmock/gmock.h>

#include "tests/support/fake_api.h"
#include "tests/support/property.h"

namespace headroom::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class ApiSource : public testing::Test {
 protected:
  void answer_discovery() { api.answer(200, R"({"versions": [{"version": "v1beta1"}]})"); }

  FakeApi api;
  kube::Discovery discovery{api.loop, api.client};
  metrics::ApiSource source{api.loop, api.client, discovery};
};

TEST(SelectorBatches, EachSelectorIsCoveredByExactlyOneBatch) {
  expect_property([] {
    const auto selectors = *rc::gen::container<std::vector<kube::Selector>>(rc::gen::map(
        rc::gen::element("a=0", "a=1", "a=1,b=0", "b=1", "b=0,c", "!c", "a in (0,1)"), selector));
    const kube::Labels pod{{"a", std::to_string(pick(0, 2))},
                           {pick(0, 1) == 0 ? "b" : "c", std::to_string(pick(0, 1))}};
    std::vector<int> covered(selectors.size());
    for (const metrics::SelectorBatch& batch : metrics::batch_selectors(selectors)) {
      for (const size_t member : batch.members) {
        ++covered[member];
        RC_ASSERT(batch.selector.matches(pod) || !selectors[member].matches(pod));
      }
    }
    RC_ASSERT(covered == std::vector<int>(selectors.size(), 1));
  });
}

TEST(SelectorBatches, StayShortEnoughForAUrl) {
  std::vector<kube::Selector> selectors(500);
  for (size_t i = 0; i < selectors.size(); ++i) selectors[i] = selector(fmt::format("app={:063}", i));
  const auto batches = metrics::batch_selectors(selectors);
  EXPECT_EQ(batches.size(), 9);
  for (const metrics::SelectorBatch& batch : batches)
    EXPECT_LT(http::escape(batch.selector.text()).size(), 4200);
}

TEST_F(ApiSource, AsksOnceForTheWorkloadsOfANamespace) {
  std::vector<size_t> sizes;
  for (const char* text : {"app=a", "app=b,tier=web", "app=c"}) {
    source.pod_usage({"shop", selector(text)},
                     [&](const auto& usage) { sizes.push_back(must(usage)->size()); });
  }
  api.loop.run_for(1s);
  ASSERT_EQ(api.waiting(), 1);
  const http::Request request =
      api.answer(200, R"({"items": [{"metadata": {"name": "a-0"}, "containers": []}]})");
  EXPECT_EQ(http::unescape(request.target),
            "/apis/metrics.k8s.io/v1beta1/namespaces/shop/pods?labelSelector=app in (a,b,c)");
  EXPECT_THAT(sizes, ElementsAre(1, 1, 1));
}

TEST_F(ApiSource, EachWhoSharesARequestIsAnsweredInATaskOfItsOwn) {
  int answers = 0;
  for (const char* text : {"app=a", "app=b"})
    source.pod_usage({"shop", selector(text)}, [&](const auto& /*usage*/) { ++answers; });
  api.loop.run_for(1s);
  api.take().done(http::Response{.body = R"({"items": []})"});
  EXPECT_EQ(answers, 0);
  api.loop.run_for(0s);
  EXPECT_EQ(answers, 2);
}

TEST_F(ApiSource, ALongReplyIsNotDecodedInTheTurnThatBringsIt) {
  std::optional<size_t> nodes;
  source.node_usage([&](const Result<metrics::NodeUsages>& usages) { nodes = usages.value().size(); });
  api.loop.run_for(1s);
  api.take().done(
      http::Response{.body = R"({"items": [{"metadata": {"name": "a"}}]})" + std::string(1 << 20, ' ')});
  EXPECT_EQ(nodes, std::nullopt);
  api.loop.run_for(0s);
  EXPECT_EQ(nodes, 1);
}

TEST_F(ApiSource, AnUnreadableSampleMakesOnlyItsPodMissing) {
  metrics::ByPod<kube::Quantity> values;
  source.pod_values({"shop", selector("app=a")}, {"load", selector("verb=GET")},
                    [&](const auto& result) { values = must(result); });
  api.loop.run_for(1s);
  answer_discovery();
  const http::Request request =
      api.answer(200, R"({"items": [{"describedObject": {"name": "a-0"}, "value": "30"},
                                                              {"describedObject": {"name": "a-1"}, "value": "NaN"}]})");
  EXPECT_EQ(http::unescape(request.target),
            "/apis/custom.metrics.k8s.io/v1beta1/namespaces/shop/pods/*/"
            "load?labelSelector=app=a&metricLabelSelector=verb=GET");
  EXPECT_THAT(*values, ElementsAre(std::pair<const std::string, kube::Quantity>("a-0", quantity("30"))));
}

TEST_F(ApiSource, ANamespaceObjectIsAlwaysTheAutoscalersOwn) {
  source.object_value("shop", {"v1", "Namespace", "kube-system"}, {"load"}, [](const auto&) {});
  answer_discovery();
  EXPECT_EQ(api.take().request.target, "/apis/custom.metrics.k8s.io/v1beta1/namespaces/shop/metrics/load");
}

TEST_F(ApiSource, NoSeriesIsAnErrorAndANameStaysOneSegment) {
  std::string error;
  source.external_values("shop", {"../Other|Queue"}, [&](const auto& values) { error = error_of(values); });
  EXPECT_THAT(api.answer(200, R"({"items": []})").target,
              testing::EndsWith("/namespaces/shop/..%2Fother%7Cqueue"));
  EXPECT_THAT(error, HasSubstr("no metrics returned"));
}

TEST_F(ApiSource, EightHundredSlowReadsEndWithinAPeriodWhileAnotherMetricHangs) {
  int answered = 0;
  for (int i = 0; i < 800; ++i) {
    source.external_values("shop", {"hangs"}, [](const auto&) {});
    source.external_values("shop", {"works"}, [&](const auto& values) { answered += values ? 1 : 0; });
  }
  while (api.loop.uptime() < 15s) {
    std::vector<FakeApi::Exchange> working;
    while (api.waiting() > 0) {
      if (FakeApi::Exchange exchange = api.take(); exchange.request.target.ends_with("works"))
        working.push_back(exchange);
    }
    api.loop.run_for(300ms);
    for (const auto& exchange : working)
      api.answer(exchange, http::Response{.body = R"({"items": [{"value": "1"}]})"});
  }
  EXPECT_EQ(answered, 800);
}

}  // namespace
}  // namespace headroom::test
