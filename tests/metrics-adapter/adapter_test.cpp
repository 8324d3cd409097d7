#include "metrics-adapter/adapter.h"

#include <gmock/gmock.h>

#include "metrics-adapter/api_source.h"
#include "metrics-adapter/forwarding_provider.h"
#include "metrics-adapter/prometheus/provider.h"
#include "metrics-adapter/serving/server.h"
#include "tests/support/fake_api.h"
#include "tests/support/fake_web.h"

namespace headroom::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

http::Response success(const std::string& data) {
  return {.body = R"({"status":"success","data":)" + data + "}"};
}

// Prometheus has the metric `a`. Another adapter lists `b`, and also has `unlisted`.
class Routing : public testing::Test {
 protected:
  Routing() {
    web.serve = [this](const FakeWeb::Visit& visit) {
      return visit.endpoint.url.host == "other" ? other_adapter(visit.request.target)
                                                : store(visit.request.target);
    };
    adapter.add(provider);
    adapter.add(forward);
    for (const char* name : {"p1", "p2"}) cluster.pods.put(ready_pod(name));
    provider.relist();
    api.loop.run_for(1s);
  }

  std::optional<http::Response> store(const std::string& target) {
    if (prometheus_hangs) return std::nullopt;
    if (!target.starts_with("/api/v1/query"))
      return success(target.starts_with("/api/v1/metadata") ? R"({"a":[{"type":"gauge"}]})" : R"(["a"])");
    return success(R"({"resultType":"vector","result":[{"metric":{"pod":"p1"},"value":[1769850000,"30"]},
        {"metric":{"pod":"p2"},"value":[1769850000,")" +
                   second_value + R"("]},{"metric":{"pod":"stranger"},"value":[1769850000,"1"]}]})");
  }

  static std::optional<http::Response> other_adapter(const std::string& target) {
    if (target == "/apis/external.metrics.k8s.io/v1beta1")
      return http::Response{.body = R"({"resources":[{"name":"b","namespaced":true}]})"};
    if (!target.ends_with("/b") && !target.ends_with("/unlisted")) return http::Response{http::kNotFound};
    return http::Response{.body = R"({"items":[{"value":"7"},{"value":"-9223372036854775808m"}]})"};
  }

  // Each value, or "STATUS MESSAGE". It stays empty until the answer comes.
  std::shared_ptr<std::vector<std::string>> ask(const metrics::MetricQuery& query) {
    auto lines = std::make_shared<std::vector<std::string>>();
    adapter.ask(query, [lines](const Result<metrics::MetricValues>& values) {
      for (const metrics::MetricValue& value : values.value_or(metrics::MetricValues()))
        lines->push_back(value.object + "=" + value.amount.text());
      if (!values) lines->push_back(fmt::format("{} {}", values.error().http_status, values.error().message));
    });
    api.loop.run_for(10ms);
    return lines;
  }

  bool prometheus_hangs = false;
  std::string second_value = "33.33333";
  FakeApi api;
  FakeWeb web;
  kube::Credentials credentials;
  kube::Cluster cluster;
  kube::Kinds kinds;
  kube::Discovery discovery{api.loop, api.client};
  metrics::ApiSource elsewhere{api.loop, api.client, discovery};
  metrics::Prometheus prometheus{api.loop, {}, web.connector()};
  metrics::PrometheusProvider provider{api.loop, prometheus, kinds, std::nullopt};
  metrics::ForwardingProvider forward{api.loop,
                                      api.telemetry,
                                      {},
                                      [this] { return &credentials; },
                                      must(metrics::ForwardTarget::parse("other")),
                                      {.connect = web.connector()}};
  metrics::Adapter adapter{api.loop, api.client, cluster, kinds, elsewhere};
};

TEST_F(Routing, TwoSourcesShareTheOneExternalApi) {
  EXPECT_THAT(*ask({"shop", {"a"}}), Contains("=30"));
  EXPECT_THAT(*ask({"shop", {"b"}}), ElementsAre("=7"));
  EXPECT_THAT(*ask({"shop", {"unlisted"}}), ElementsAre("=7"));
  EXPECT_THAT(*ask({"shop", {"c"}}), ElementsAre(HasSubstr(R"(404 the external metric "c" in shop)")));
  EXPECT_THAT(adapter.available_metrics(),
              ElementsAre(metrics::MetricInfo{"", "b"}, metrics::MetricInfo{"pods", "a"}));
}

TEST_F(Routing, NaNAndInfinityAreMissingAndStrangersAreLeftOut) {
  EXPECT_THAT(*ask({"shop", {"a"}, kube::kPodKind}), ElementsAre("p1=30", "p2=33333m"));
  for (const char* bad : {"NaN", "+Inf", "-Inf", "1e19"}) {
    second_value = bad;
    EXPECT_THAT(*ask({"shop", {"a"}, kube::kPodKind}), ElementsAre("p1=30")) << bad;
  }
}

TEST_F(Routing, ASourceThatHangsFailsOnlyItsOwnMetrics) {
  prometheus_hangs = true;
  const auto slow = ask({"shop", {"a"}});
  EXPECT_THAT(*ask({"shop", {"b"}}), ElementsAre("=7"));
  EXPECT_TRUE(slow->empty());
  provider.relist();
  api.loop.run_for(1min);
  EXPECT_THAT(*slow, ElementsAre(AllOf(HasSubstr("Prometheus: no answer"), HasSubstr("within 10s"))));
  EXPECT_THAT(*ask({"shop", {"unlisted"}}), ElementsAre("=7"));
  EXPECT_THAT(*ask({"shop", {"c"}}), ElementsAre(HasSubstr("may be in Prometheus")));
  EXPECT_EQ(adapter.available_metrics().size(), 2);
}

TEST_F(Routing, APartialAnswerIsAFailureButARemarkOnTheQueryIsNot) {
  const auto with = [&](const std::string& field) {
    web.serve = [&](const FakeWeb::Visit& visit) {
      return http::Response{.body = store(visit.request.target)->body.insert(1, field + ",")};
    };
    return *ask({"shop", {"a"}});
  };
  EXPECT_THAT(with(R"("isPartial":true)"), ElementsAre(HasSubstr("partial")));
  EXPECT_THAT(with(R"("warnings":["store eu-2 is down"])"), ElementsAre(HasSubstr("eu-2 is down")));
  EXPECT_THAT(with(R"("warnings":["PromQL info: metric might not be a counter"])"), Contains("=30"));
}

TEST_F(Routing, AReplyThatGoesToTheWorkerIsDecodedAsASmallOneIs) {
  web.serve = [&](const FakeWeb::Visit& visit) {
    const size_t padding = visit.request.target.find("large") == std::string::npos ? 0 : 1 << 20;
    return http::Response{.body = store(visit.request.target)->body + std::string(padding, ' ')};
  };
  std::vector<std::string> answers;
  for (const char* name : {"large", "small"}) {
    prometheus.query(name, name, [&answers, name](const Result<metrics::Prometheus::Answer>& answer) {
      answers.push_back(fmt::format("{} {}", name, answer.value().size()));
    });
  }
  api.loop.run_for(1s);
  EXPECT_THAT(answers, testing::UnorderedElementsAre("large 3", "small 3"));
}

TEST_F(Routing, RangesAreFinishedInTurn) {
  web.visits.clear();
  std::vector<size_t> requests_when_done;
  for (int i = 0; i < 10; ++i) {
    prometheus.query_range("a", {kNow - 28 * 24h, kNow},
                           [&](const auto& /*answer*/) { requests_when_done.push_back(web.visits.size()); });
  }
  api.loop.run_for(1s);
  ASSERT_EQ(requests_when_done.size(), 10);
  EXPECT_LE(requests_when_done.front(), 8);
}

TEST_F(Routing, AControllerGoesToTheClusterOnlyForWhatNoSourceHas) {
  Result<std::vector<kube::Quantity>> values;
  const auto keep = [&](auto answer) { values = std::move(answer); };
  adapter.external_values("shop", {"b"}, keep);
  api.loop.run_for(10ms);
  EXPECT_THAT(values.value(), ElementsAre(quantity("7")));
  EXPECT_EQ(api.waiting(), 0);
  adapter.external_values("shop", {"c"}, keep);
  api.loop.run_for(10ms);
  EXPECT_THAT(api.answer(200, R"({"items":[{"value":"9"}]})").target, HasSubstr("namespaces/shop/c"));
  EXPECT_THAT(values.value(), ElementsAre(quantity("9")));
}

// It has a sample for each pod whose name begins with `known`.
class PagedUsage : public metrics::UsageProvider {
 public:
  void usage_of(const std::vector<kube::PodPtr>& pods, Callback<metrics::Usages> done) override {
    ++pages;
    metrics::Usages usages(pods.size());
    for (size_t i = 0; i < pods.size(); ++i) {
      if (pods[i]->meta.key.name.starts_with(known))
        usages[i] = metrics::Usage{kNow, 15s, {{"app", 1, 1024}}};
    }
    if (std::ranges::none_of(usages, &std::optional<metrics::Usage>::has_value))
      return done(fail("it is down"));
    done(usages);
  }
  void usage_of(const std::vector<metrics::NodePtr>& /*nodes*/, Callback<metrics::Usages> done) override {
    done(fail("it has no nodes"));
  }
  size_t most_at_once() const override { return 2; }

  std::string known = "q";
  int pages = 0;
};

TEST_F(Routing, AListOfPodsTakesATurnForEachPageAndFailsOnlyWithNothingToGive) {
  for (const char* name : {"q1", "q2", "q3"}) cluster.pods.put(ready_pod(name));
  PagedUsage usage;
  adapter.set_usage(usage);
  kube::HttpsRouter router;
  kube::AggregatedApis apis(router);
  metrics::Server server(api.loop, api.telemetry, adapter, apis);
  const auto list = [&](const std::string& ns) {
    Result<std::string> body;
    usage.pages = 0;
    server.route({{.group = "metrics.k8s.io", .version = "v1beta1", .ns = ns, .resource = "pods"}},
                 [&](const Result<http::Part>& answer) {
                   body = answer.map([](const http::Part& part) { return part.text; });
                 });
    EXPECT_EQ(usage.pages, 1);
    api.loop.run_for(10ms);
    EXPECT_EQ(usage.pages, 3);
    return decode_reply(body, [](JsonView reply) {
      return reply["items"].each([](JsonView item) { return item["metadata"]["name"].string(); });
    });
  };
  EXPECT_THAT(must(list("")), ElementsAre("q1", "q2", "q3"));
  EXPECT_THAT(must(list(ready_pod("q1").meta.key.ns)), ElementsAre("q1", "q2", "q3"));
  usage.known = "none";
  EXPECT_THAT(error_of(list("")), HasSubstr("it is down"));
}

TEST_F(Routing, LongQuestionsOfOneNamespaceAreAnsweredAPageAtATimeAndInTurn) {
  for (const char* name : {"q1", "q2", "q3"}) cluster.pods.put(ready_pod(name));
  PagedUsage usage;
  adapter.set_usage(usage);
  const metrics::PodScope all{ready_pod("q1").meta.key.ns, {}};
  std::vector<std::string> answers;
  const auto note = [&](const Result<metrics::ByPod<metrics::Usage>>& samples) {
    answers.push_back(fmt::format(
        "{} after {}", samples ? std::to_string((*samples)->size()) : samples.error().message, usage.pages));
  };
  for (int i = 0; i < 2; ++i) adapter.pod_usage(all, note);
  api.loop.run_for(10ms);
  usage.known = "none";
  adapter.pod_usage(all, note);
  api.loop.run_for(10ms);
  EXPECT_THAT(answers, ElementsAre("3 after 3", "3 after 6", "it is down after 9"));
}

TEST_F(Routing, ALongListOfPodsIsMadeOnlyAsFastAsItIsTaken) {
  kube::Pod pod = ready_pod("q");
  for (int i = 0; i < 4000; ++i) {
    pod.meta.key.name = fmt::format("q{}", i);
    cluster.pods.put(pod);
  }
  PagedUsage usage;
  adapter.set_usage(usage);
  kube::HttpsRouter router;
  kube::AggregatedApis apis(router);
  metrics::Server server(api.loop, api.telemetry, adapter, apis);
  std::string body;
  http::Part::Next next;
  const Callback<http::Part> take = [&](const Result<http::Part>& part) {
    EXPECT_LT(part.value().text.size(), http::Part::kEnough + 1000);
    body += part.value().text;
    next = part.value().next;
  };
  server.route({{.group = "metrics.k8s.io", .version = "v1beta1", .resource = "pods"}}, take);
  api.loop.run_for(10ms);
  EXPECT_LT(usage.pages, 2000);
  while (next) {
    std::exchange(next, nullptr)(take);
    api.loop.run_for(10ms);
  }
  EXPECT_EQ(must(decode_json(body, [](JsonView reply) { return reply["items"].items().size(); })), 4000);
}

TEST(ForwardTarget, TakesOptionsAndAPatternWithCommas) {
  const metrics::ForwardTarget target =
      must(metrics::ForwardTarget::parse("keda.keda.svc:6443,ca=/ca.crt,metrics=s[0-9]{1,2}-Q.*"));
  EXPECT_EQ(target.url.text(), "https://keda.keda.svc:6443");
  EXPECT_EQ(target.authority_file, "/ca.crt");
  EXPECT_TRUE(target.metrics.value().found_in("s0-queue"));
  EXPECT_FALSE(target.metrics.value().found_in("xs0-queue"));
  EXPECT_THAT(test::error_of(metrics::ForwardTarget::parse("keda,insecur")),
              HasSubstr(R"("insecur" is not one of)"));
}

}  // namespace
}  // namespace headroom::test
