#include <cmath>

#include <gmock/gmock.h>

#include "base/async/virtual_loop.h"
#include "metrics-adapter/scrape/kubelets.h"
#include "metrics-adapter/scrape/pods.h"
#include "tests/support/fake_web.h"
#include "tests/support/kubelet_page.h"
#include "tests/support/objects.h"
#include "tests/support/scratch.h"

namespace headroom::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

std::vector<std::string> samples_in(std::string_view page) {
  std::vector<std::string> samples;
  const Result<> parsed = metrics::parse_exposition(
      page, [](std::string_view name) { return name != "unwanted"; },
      [&](const metrics::ExposedSample& sample) {
        samples.push_back(fmt::format("{}[{}]={}{}{}", sample.name,
                                      metrics::unescape_label(sample.label("a")), sample.value,
                                      sample.type == metrics::SeriesType::Counter ? " counts" : "",
                                      sample.time ? " at " + format_time(*sample.time) : ""));
      });
  if (!parsed) samples.push_back(parsed.error().message);
  return samples;
}

TEST(Exposition, ReadsWhatClientLibrariesWrite) {
  EXPECT_THAT(samples_in("\xEF\xBB\xBF# HELP x Text with { and \".\r\n\r\n"
                         R"(x{a="q\"\\\n}",b="",} 1.5e+03 1769850000000
# TYPE hits counter
  hits { a = "b" }  +Inf
# TYPE wait histogram
wait_count 2 # {trace="1"} 0.5
wait_max NaN
unwanted{{{
y_total{} -3)"),
              ElementsAre("x[q\"\\\n}]=1500 at 2026-01-31T09:00:00Z", "hits[b]=inf counts",
                          "wait_count[]=2 counts", "wait_max[]=nan", "y_total[]=-3 counts"));
}

TEST(Exposition, AnErrorGivesTheLineButNotItsText) {
  for (const char* line : {"x{a=\"secret} 1", "x{a=secret} 1", "x secret", "x 1 secret", "x"}) {
    EXPECT_THAT(samples_in(fmt::format("y 1\n{}\n", line)).back(),
                AllOf(HasSubstr("line 2: expected"), Not(HasSubstr("secret"))));
  }
}

class KubeletUsage : public testing::Test {
 protected:
  KubeletUsage() {
    pod.node_name = "a";
    pod.meta.created = kNow - 1h;
  }

  void report(double cpu_seconds, Time started = kNow - 1h, double bytes = 100) {
    must(store.read("a", kubelet_page({{"shop", "web", "main", cpu_seconds, bytes, started}},
                                      500 + cpu_seconds, loop.now())));
  }

  std::optional<double> cores_after(Duration wait, double cpu_seconds, Time started = kNow - 1h) {
    loop.run_for(wait);
    report(cpu_seconds, started);
    const std::optional<metrics::Usage> usage = store.usage_of(pod);
    return usage ? std::optional(usage->containers.at(0).load().cpu) : std::nullopt;
  }

  VirtualLoop loop{kNow};
  metrics::UsageStore store{loop, 1min};
  kube::Pod pod = make_pod("web", "containers: [{name: main}, {name: proxy}]");
};

TEST_F(KubeletUsage, ARateTakesTwoSamples) {
  EXPECT_EQ(cores_after(0s, 100), std::nullopt);
  EXPECT_EQ(cores_after(20s, 110), 0.5);
  EXPECT_EQ(store.usage_of(pod)->window, 20s);
  EXPECT_EQ(store.usage_of(make_node("a", "cpu: 1"))->containers.at(0).load().cpu, 0.5);
}

TEST_F(KubeletUsage, EachPodGetsItsOwnFiguresWhileOthersComeAndGo) {
  const auto read_from = [&](int first, double seconds) {
    std::vector<ContainerFigures> containers;
    for (int i = first; i < first + 50; ++i) {
      for (const char* name : {"proxy", "main"})
        containers.push_back(
            {"shop", fmt::format("web-{}", i), name, 1 + i * seconds, 4096.0 * i, kNow - 1h});
    }
    must(store.read("a", kubelet_page(containers, 1, loop.now())));
  };
  read_from(1, 0);
  loop.run_for(10s);
  read_from(11, 10);
  std::vector<kube::PodPtr> pods;
  for (int i = 0; i < 70; ++i) {
    pod.meta.key.name = fmt::format("web-{}", i);
    pods.push_back(std::make_shared<kube::Pod>(pod));
  }
  for (int i = 0; const std::optional<metrics::Usage>& usage : store.usage_of(pods)) {
    const Resources expected = i >= 11 && i <= 50 ? Resources{2.0 * i, 8192.0 * i} : Resources();
    EXPECT_EQ(usage.value_or(metrics::Usage()).total(), expected) << i;
    ++i;
  }
}

TEST_F(KubeletUsage, MemoryIsNeverRoundedDown) {
  report(100);
  loop.run_for(10s);
  report(110, kNow - 1h, (1 << 30) + 1);
  EXPECT_EQ(store.usage_of(pod).value().total().memory, (1 << 30) + 128);
}

TEST_F(KubeletUsage, ARestartIsMeasuredFromTheNewStart) {
  report(5);
  EXPECT_EQ(cores_after(30s, 40, kNow + 10s), 2);  // Though the counter is higher than before.
  EXPECT_EQ(cores_after(15s, 1, kNow + 43s), std::nullopt);
  EXPECT_EQ(cores_after(10s, 11, kNow + 43s), 1);
}

TEST_F(KubeletUsage, AResetOrAnImpossibleValueIsMissingAndNeverZeroOrNegative) {
  report(100);
  for (const double bad : {3.0, 1e17, std::nan(""), HUGE_VAL, -1.0, 0.0})
    EXPECT_EQ(cores_after(10s, bad), std::nullopt) << bad;
  EXPECT_EQ(cores_after(10s, 200), std::nullopt);
  EXPECT_EQ(cores_after(10s, 210), 1);
}

TEST_F(KubeletUsage, AClockThatJumpsGivesNoRateAndABadTimeSpoilsOnlyItsLine) {
  must(store.read(
      "a",
      kubelet_page({{"shop", "web", "main", 100, 100, kNow - 1h}}, 1, kNow - 24h) +
          R"(container_start_time_seconds{container="c",namespace="n",pod="p"} -6.79e+09 -62135596800000)"));
  EXPECT_EQ(cores_after(10s, 110), std::nullopt);
  EXPECT_EQ(cores_after(10s, 120), 1);
}

TEST_F(KubeletUsage, ASampleThatIsOnlyRepeatedGoesStale) {
  report(100);
  loop.run_for(10s);
  const std::string page = kubelet_page({{"shop", "web", "main", 110, 100, kNow - 1h}}, 1, loop.now());
  for (int scrape = 0; scrape <= 5; ++scrape) {
    must(store.read("a", page));
    EXPECT_EQ(store.usage_of(pod).has_value(), scrape <= 4) << scrape;
    loop.run_for(15s);
  }
}

TEST_F(KubeletUsage, APodIsMissingWhileOneOfItsContainersHasNoRate) {
  const auto with = [&](const std::string& other, double cpu_seconds) {
    loop.run_for(5s);
    must(store.read("a", kubelet_page({{"shop", "web", "main", cpu_seconds, 100, kNow - 1h},
                                       {"shop", "web", other, 1, 100, loop.now()},
                                       {"shop", "web-2", "main", cpu_seconds, 100, kNow - 1h}},
                                      1, loop.now())));
    return store.usage_of(pod);
  };
  report(100);
  EXPECT_FALSE(with("proxy", 105));
  EXPECT_EQ(with("debugger", 110).value().containers.size(), 1);
  pod.meta.created = loop.now() + 1s;
  EXPECT_FALSE(store.usage_of(pod));
}

class Scraping : public testing::Test {
 protected:
  VirtualLoop loop{kNow};
  Telemetry telemetry;
  FakeWeb web;
  metrics::ScrapeOptions options{15s, web.connector()};
};

TEST_F(Scraping, KubeletsAreSpreadOverTheIntervalAndOneThatHangsFailsAlone) {
  kube::Store<kube::Node> nodes;
  for (int i = 0; i < 300; ++i) {
    kube::Node node = make_node(fmt::format("n{}", i), "cpu: 1");
    node.addresses = {{"Hostname", "name"}, {"InternalIP", fmt::format("host-{}", i)}};
    nodes.put(node);
  }
  web.serve = [&](const FakeWeb::Visit& visit) -> std::optional<http::Response> {
    if (visit.endpoint.url.host == "host-7") return std::nullopt;
    return http::Response{.body = kubelet_page({}, 1 + to_seconds(loop.uptime()), loop.now())};
  };
  const kube::Credentials credentials{.endpoint = {.tls = {.authorities = "ours", .skip_verification = true}},
                                      .headers = {{"authorization", "Bearer t"}}};
  metrics::Kubelets kubelets(loop, telemetry, nodes, [&] { return &credentials; }, options, {});
  loop.run_for(metrics::Scraper::kFirstDelay + 15s - 1us);
  std::map<int64_t, int> by_second;
  for (const FakeWeb::Visit& visit : web.visits) ++by_second[visit.time / 1s];
  EXPECT_EQ(web.visits.size(), 300);
  for (const auto& [second, count] : by_second) EXPECT_LT(count, 40) << second;
  const FakeWeb::Visit first = web.visits.front();
  EXPECT_EQ(first.endpoint.tls, (http::TlsSettings{.authorities = "ours"}));
  EXPECT_EQ(first.endpoint.url.port, 10250);
  EXPECT_EQ(first.request.headers.at("authorization"), "Bearer t");

  EXPECT_FALSE(kubelets.warm());
  loop.run_for(16s);
  EXPECT_TRUE(kubelets.warm());
  Result<metrics::Usages> usages;
  kubelets.usage_of(std::vector{nodes.find({"", "n7"}), nodes.find({"", "n8"})},
                    [&](auto answer) { usages = std::move(answer); });
  EXPECT_FALSE(usages.value()[0]);
  EXPECT_NEAR(usages.value()[1].value().containers.at(0).load().cpu, 1, 1e-3);
  kubelets.usage_of(std::vector{nodes.find({"", "n7"})}, [&](auto answer) { usages = std::move(answer); });
  EXPECT_THAT(test::error_of(usages),
              HasSubstr("kubelet of n7: https://host-7:10250/metrics/resource: no answer within 10s"));
}

TEST_F(Scraping, TheAuthoritysFileIsReadOnceASecond) {
  const Scratch files;
  files.write("ca.crt", "first");
  kube::Node node = make_node("a", "cpu: 1");
  node.addresses = {{"InternalIP", "host"}};
  const kube::Credentials credentials;
  metrics::KubeletLocator locator(loop, {.authority_file = files.path("ca.crt")});
  const auto trusted = [&] { return must(locator.locate(node, &credentials, "/")).endpoint.tls.authorities; };
  EXPECT_EQ(trusted(), "first");
  files.write("ca.crt", "second");
  EXPECT_EQ(trusted(), "first");
  loop.run_for(1s);
  EXPECT_EQ(trusted(), "second");
}

TEST_F(Scraping, ThousandsOfKubeletsAreConnectedToInTurnAndThenScrapedAtFullPace) {
  kube::Store<kube::Node> nodes;
  kube::Node node = make_node("", "cpu: 1");
  for (int i = 0; i < 3000; ++i) {
    node.meta.key.name = fmt::format("n{}", i);
    node.addresses = {{"InternalIP", node.meta.key.name}};
    nodes.put(node);
  }
  const std::string page = kubelet_page({}, 1, loop.now());
  web.serve = [&](const FakeWeb::Visit&) { return http::Response{.body = page}; };
  const kube::Credentials credentials;
  const metrics::Kubelets kubelets(loop, telemetry, nodes, [&] { return &credentials; }, options, {});
  while (!kubelets.warm()) loop.run_for(1s);
  std::map<std::string, int> by_host;
  std::map<int64_t, int> first_visits_by_second;
  for (const FakeWeb::Visit& visit : std::exchange(web.visits, {})) {
    if (++by_host[visit.endpoint.url.host] == 1) ++first_visits_by_second[visit.time / 1s];
  }
  EXPECT_EQ(by_host.size(), 3000);
  for (const auto& [second, count] : first_visits_by_second)
    EXPECT_LE(count, second <= 2 ? 200 : 100) << second;
  loop.run_for(15s);
  web.visits.clear();
  loop.run_for(15s);
  EXPECT_EQ(web.visits.size(), 3000);
}

class PodScraping : public Scraping {
 protected:
  PodScraping() {
    web.serve = [this](const FakeWeb::Visit& visit) {
      return http::Response{.body = pages[visit.endpoint.url.host]};
    };
    for (const char* name : {"a", "b"}) add_pod(name, "prometheus.io/scrape: 'true'");
  }

  void add_pod(const std::string& name, const std::string& annotations) {
    pods.put(from_yaml(
        fmt::format(
            R"({{metadata: {{namespace: shop, name: {0}, annotations: {{{1}}}}}, status: {{phase: Running, podIP: {0}}},
        spec: {{containers: [{{name: main, ports: [{{containerPort: 80}}, {{name: stats, containerPort: 81}}]}}]}}}})",
            name, annotations),
        kube::decode_pod));
  }

  // "POD=VALUE" for each, or the failure.
  std::vector<std::string> ask(const std::string& metric, const std::string& series = "") {
    metrics::MetricQuery query{"shop", {metric, selector(series)}, kube::kPodKind};
    for (const auto& [key, pod] : pods.all()) query.pods.push_back(pod);
    std::vector<std::string> lines;
    scraped.ask(query, [&](const Result<metrics::MetricValues>& values) {
      for (const metrics::MetricValue& value : values.value_or(metrics::MetricValues()))
        lines.push_back(value.object + "=" + value.amount.text());
      if (!values) lines.push_back(values.error().message);
    });
    loop.run_for(2s);
    return lines;
  }

  std::map<std::string, std::string> pages;
  kube::Store<kube::Pod> pods;
  metrics::ScrapedPods scraped{loop, telemetry, pods, options};
};

TEST_F(PodScraping, AGaugeIsAnsweredAtOnceAndNaNOrInfinityIsMissing) {
  pages["a"] = "queue{kind=\"x\"} 30\nqueue{kind=\"y\"} 3.5\n";
  for (const char* bad : {"NaN", "+Inf", "1e300"}) {
    pages["b"] = fmt::format("queue {}\n", bad);
    loop.run_for(20s);
    EXPECT_THAT(ask("queue"), ElementsAre("a=33500m"));
  }
  EXPECT_THAT(ask("queue", "kind=x"), ElementsAre("a=30"));
  EXPECT_FALSE(web.visits.front().request.headers.contains("authorization"));
}

TEST_F(PodScraping, ACounterIsARateThroughAReset) {
  pods.erase({"shop", "b"});
  Duration restarted = -1h;
  web.serve = [&](const FakeWeb::Visit& visit) {
    if (visit.time > 1min && restarted < 0s) restarted = web.visits[web.visits.size() - 2].time;
    return http::Response{.body =
                              fmt::format("hits_total{{code=\"200\"}} {}\nhits_total{{code=\"500\"}} {}\n",
                                          4 * to_seconds(visit.time - restarted), to_seconds(visit.time))};
  };
  EXPECT_THAT(ask("hits_per_second"), ElementsAre(HasSubstr("second scrape")));
  loop.run_for(20s);
  for (int i = 0; i < 40; ++i) EXPECT_THAT(ask("hits_per_second"), ElementsAre("a=5"));
  EXPECT_GT(restarted, 0s);
}

TEST_F(PodScraping, AScrapeForAnotherMetricDoesNotMakeARateOfAMoment) {
  pods.erase({"shop", "b"});
  web.serve = [](const FakeWeb::Visit& visit) {
    return http::Response{.body = fmt::format("hits_total {}\n", visit.time / 5s)};
  };
  ask("hits");
  loop.run_for(40s);
  for (const size_t scrapes = web.visits.size(); web.visits.size() == scrapes;) loop.run_for(10ms);
  ask("other");
  EXPECT_THAT(ask("hits"), ElementsAre("a=200m"));
}

TEST_F(PodScraping, AHistogramWithNoTypeLineIsARateAndAGaugeOfSuchANameIsNot) {
  pods.erase({"shop", "b"});
  web.serve = [](const FakeWeb::Visit& visit) {
    return http::Response{
        .body = fmt::format("wait_count {0}\nwait_sum 1\nwait_bucket{{le=\"1\"}} 1\n"
                            "wait_bucket{{le=\"+Inf\"}} {0}\nthread_count 7\nthread_summary 1\n",
                            35780 + (10 * to_seconds(visit.time)))};
  };
  ask("wait_count");
  loop.run_for(30s);
  EXPECT_THAT(ask("wait_count"), ElementsAre("a=10"));
  EXPECT_THAT(ask("thread_count"), ElementsAre("a=7"));
  EXPECT_THAT(ask("wait_bucket"), ElementsAre(HasSubstr("choose one le")));
}

TEST_F(PodScraping, ASeriesThatMayBeACounterIsRefusedUnlessItsRateIsAskedFor) {
  pods.erase({"shop", "b"});
  web.serve = [](const FakeWeb::Visit& visit) {
    return http::Response{.body = fmt::format("hits {0}\n# TYPE open_total gauge\nopen_total {0}\n"
                                              "# TYPE backlog gauge\nbacklog {0}\nbusy {1}\n",
                                              4 * to_seconds(visit.time),
                                              visit.time < 20s ? 1e6 : to_seconds(visit.time))};
  };
  for (int minute = 0; minute < 6; ++minute) {
    for (const char* metric : {"hits", "hits_per_second", "open_per_second", "backlog", "busy"}) ask(metric);
    loop.run_for(1min);
  }
  EXPECT_THAT(ask("hits"), ElementsAre(HasSubstr("ask for hits_per_second")));
  EXPECT_THAT(ask("hits_per_second"), ElementsAre("a=4"));
  EXPECT_THAT(ask("open_total"), ElementsAre(HasSubstr("declared a gauge; ask for open_per_second")));
  EXPECT_THAT(ask("open_per_second"), ElementsAre("a=4"));
  for (const char* gauge : {"backlog", "busy"})
    EXPECT_THAT(ask(gauge), ElementsAre(testing::StartsWith("a=")));
}

TEST_F(PodScraping, ARedirectIsFollowedOnlyOnThePodsOwnAddress) {
  pods.erase({"shop", "b"});
  for (const auto& [location, expected] :
       std::vector<std::pair<std::string, std::string>>{{"/metrics/", "a=3"},
                                                        {"metrics/", "a=3"},
                                                        {"http://a/metrics/#top", "a=3"},
                                                        {"https://a:8443/metrics/", "a=3"},
                                                        {"/metrics", "redirects more than 3 times"},
                                                        {"http://b/metrics/", "another address"},
                                                        {"//b/metrics/", "another address"},
                                                        {"http://a@b/metrics/", "another address"},
                                                        {"ftp://a/metrics/", "another address"}}) {
    web.serve = [to = location](const FakeWeb::Visit& visit) {
      return visit.request.target == "/metrics/" ? http::Response{.body = "queue 3\n"}
                                                 : http::Response{307, {{"location", to}}};
    };
    loop.run_for(2min);
    EXPECT_THAT(ask("queue"), ElementsAre(HasSubstr(expected))) << location;
  }
  for (const FakeWeb::Visit& visit : web.visits) EXPECT_EQ(visit.endpoint.url.host, "a");
}

TEST_F(PodScraping, APageWithTooManySeriesFailsAlone) {
  for (size_t i = 0; i <= metrics::ScrapedPods::kMostSeriesOfPod; ++i)
    pages["a"] += fmt::format("queue{{id=\"{}\"}} 1\n", i);
  EXPECT_THAT(ask("queue"), ElementsAre(HasSubstr("limit of 20000 series")));
  pages["b"] = "queue 2\n";
  loop.run_for(20s);
  EXPECT_THAT(ask("queue"), ElementsAre("b=2"));
}

TEST_F(PodScraping, OnlyPodsThatAreAskedAboutAreScraped) {
  loop.run_for(1min);
  EXPECT_TRUE(web.visits.empty());
  add_pod("b", "prometheus.io/scrape: 'true', prometheus.io/port: stats, prometheus.io/path: /stats");
  add_pod("c", "prometheus.io/scrape: 'false'");
  add_pod("d", "prometheus.io/scrape: 'true', prometheus.io/port: '80x'");
  EXPECT_THAT(ask("queue"), ElementsAre(HasSubstr("cannot scrape d: prometheus.io/port is \"80x\"")));
  std::vector<std::string> urls;
  for (const FakeWeb::Visit& visit : web.visits)
    urls.push_back(
        fmt::format("{}:{}{}", visit.endpoint.url.host, visit.endpoint.url.port, visit.request.target));
  EXPECT_THAT(urls, ElementsAre("a:80/metrics", "b:81/stats"));
  loop.run_for(6min);
  web.visits.clear();
  loop.run_for(1min);
  EXPECT_TRUE(web.visits.empty());
}

}  // namespace
}  // namespace headroom::test
