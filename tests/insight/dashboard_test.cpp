#include "tests/insight/dashboard_rig.h"
#include "tests/support/units.h"

namespace headroom::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr const char* kEnter = "\uE007";
constexpr const char* kWeb = "workload?namespace=shop&kind=Deployment&name=web";

// A node that lends, one that is hot and cordoned, a service, an offline job, and a pod that fits nowhere.
class SmallCluster : public DashboardPages {
 protected:
  SmallCluster() {
    cluster.nodes.put(make_node(
        "lender",
        "cpu: 8, memory: 32Gi, pods: 99, headroom.dev/lent-cpu: 2500, headroom.dev/lent-memory: 6Gi", "",
        "topology.kubernetes.io/zone: west"));
    cluster.nodes.put(make_node("hot", "cpu: 2, memory: 8Gi, pods: 99", "unschedulable: true"));
    lending["lender"] = "its services are quiet until the evening";
    add_pod("web-1", "lender", "cpu: 2, memory: 2Gi", {1, kGi});
    add_pod("encoder-1", "hot", "cpu: 2, memory: 2Gi", {1.95, kGi});
    add_pod("batch-1", "lender", "cpu: 0, headroom.dev/lent-cpu: 1000", {1, kGi},
            "headroom.dev/class: offline");
    add_pod("trainer-1", "", "cpu: 7", {});
    kube::Pod waiting = *cluster.pods.find({"shop", "trainer-1"});
    waiting.meta.created = loop.now();
    waiting.unscheduled = kube::Condition{.message = "0/2 nodes are available: 1 Insufficient cpu"};
    cluster.pods.put(waiting);
    kube::Pod other = *cluster.pods.find({"shop", "web-1"});
    other.meta.key.ns = "data";
    other.meta.uid = "other";
    other.meta.controller = kube::Reference{"apps/v1", "StatefulSet", "search"};
    other.shape = ready_pod("small").shape;
    cluster.pods.put(other);
  }

  void pause_web(const std::string& annotations) {
    kube::Autoscaler autoscaler = make_hpa("web", "metrics: [" + cpu_metric(50) + "]", annotations);
    autoscaler.kind = kube::AutoscalerKind::Autoscaler;
    change([&] { cluster.autoscalers.put(autoscaler); });
  }

  std::string row_of(const std::string& name) {
    return browser.evaluate(fmt::format(
        "[...document.querySelectorAll('tbody tr')].find((row) => row.querySelector('.name').innerText === "
        "{}).innerText",
        to_text(name)));
  }

  std::string span_shown() { return browser.await_text(".zoom-bar output", "UTC"); }
};

constexpr const char* kPinned =
    "headroom.dev/paused: 'true', headroom.dev/paused-replicas: '7', headroom.dev/paused-by: '<i>ana</i>', "
    "headroom.dev/paused-at: '2026-01-31T03:10:00Z', headroom.dev/paused-until: '2026-01-31T11:10:00Z'";

TEST_F(SmallCluster, EachListSaysWhatIsWrongAndHowMuchIsLent) {
  run_for(5min);
  open("workloads", "trainer");
  EXPECT_THAT(row_of("trainer"), AllOf(HasSubstr("Insufficient cpu"), Not(HasSubstr("Not autoscaled"))));
  EXPECT_THAT(row_of("web"), HasSubstr("Not autoscaled."));
  browser.check_layout("rig-workloads");
  open("nodes?sort=-lent", "lender");
  EXPECT_THAT(row_of("lender"), HasSubstr("2.5 cores\n6 GiB"));
  browser.check_layout("rig-nodes");
  open("pending", "trainer");
  EXPECT_THAT(browser.await_text(".remedy", "lender"), HasSubstr("cpu"));
  browser.check_layout("rig-pending");
  open("workload?namespace=shop&kind=Deployment&name=trainer", "Insufficient cpu");
  browser.check_layout("rig-troubled");
  EXPECT_THAT(browser.errors(), IsEmpty());
}

TEST_F(SmallCluster, EveryWordOfARowFindsThatRow) {
  pause_web(kPinned);
  run_for(5min);
  constexpr const char* kMisses = R"js((async (page) => {
    const misses = [];
    for (const row of document.querySelectorAll('tbody tr')) {
      const name = row.querySelector('.name').innerText;
      const cells = [...row.querySelectorAll('.subject, .prose')];
      const pieces = cells.flatMap((cell) => [...cell.querySelectorAll('.badge')].map(({innerText}) => innerText));
      const text = cells.map((cell) => cell.innerHTML.replace(/<[^>]*>|&\w+;/g, ' ')).join(' ');
      for (const q of new Set([...pieces, ...text.match(/[A-Za-z]+/g)])) {
        const {rows} = await (await fetch(`api/${page}?${new URLSearchParams({q})}`)).json();
        if (!rows.some((found) => (found.workload || found).name === name)) misses.push(`${name}: ${q}`);
      }
    }
    return misses;
  }))js";
  for (const auto& [page, text] : {std::pair("workloads", "Pods pending"),
                                   {"nodes", "Takes no pods"},
                                   {"pending", "trainer"},
                                   {"alerts", "HeadroomNodeCpuHigh"}}) {
    open(page, text);
    EXPECT_EQ(browser.evaluate(fmt::format("{}('{}')", kMisses, page)), Json::array()) << page;
  }
  EXPECT_THAT(open("workloads?q=offline", "1 to 1 of 1"), HasSubstr("batch"));
  EXPECT_THAT(open("nodes?q=takes+no+pods", "1 to 1 of 1"), HasSubstr("hot"));
}

TEST_F(SmallCluster, TheFieldsFollowTheAddressAndWhatIsTypedOutlastsAClick) {
  run_for(1min);
  open("workloads", "1 to 5 of 5");
  browser.click(".choice a[href*=troubled]");
  browser.await_text("main", "1 to 1 of 1");
  browser.type("input[name=q]", "nothing");
  browser.await_text("main", "Nothing matches");
  browser.back();
  browser.await_text("main", "1 to 5 of 5");
  EXPECT_EQ(browser.evaluate("document.querySelector('input[name=q]').value"), "");

  // The click itself is what ends the typing.
  browser.type("input[name=namespace]", "Shop");
  browser.click("th a[href*=pods]");
  browser.await_text("main", "1 to 4 of 4");
  EXPECT_EQ(address(), "workloads?namespace=shop&sort=-pods");

  open("workloads", "1 to 5 of 5");
  browser.type("input[name=namespace]", "DATA");
  browser.click("nav a[href*=pending]");
  browser.await_text("main", "No pending pods in data");
  EXPECT_THAT(browser.errors(), IsEmpty());
}

TEST_F(SmallCluster, ANamespaceThatCannotExistBreaksNoTab) {
  run_for(1min);
  open("workloads?namespace=Shop", "1 to 4 of 4");
  open("workloads", "1 to 5 of 5");
  browser.type("input[name=namespace]", std::string("my shop") + kEnter);
  EXPECT_THAT(browser.evaluate("document.querySelector('input[name=namespace]').validationMessage")
                  .get<std::string>(),
              HasSubstr("letters, digits and dashes"));
  EXPECT_EQ(address(), "workloads");
  open("workloads?namespace=my+shop", "This address is wrong");
  browser.click("nav a[href*=pending]");
  browser.await_text("main", "trainer");
}

TEST_F(SmallCluster, AZoomOutlastsAClickAndItsLinkAlwaysShowsTheSameTime) {
  run_for(50min);
  browser.resize(1280, 900);
  open("overview?range=1h", "Busiest nodes");
  const std::string whole = span_shown();
  browser.drag_across(".plot");
  const std::string zoomed = span_shown();
  ASSERT_NE(zoomed, whole);
  browser.click(".choice a[href*='heat=memory']");
  browser.await_text(".key", "allocatable memory");
  EXPECT_EQ(span_shown(), zoomed);

  const std::string link = address();
  const std::string zoom = link.substr(link.find("from="));
  run_for(3h);
  const auto points = [&] {
    return browser.evaluate("Chart.getChart(document.querySelector('canvas')).data.datasets[0].data.length");
  };
  for (const std::string& page : {link, fmt::format("{}&range=1h&{}", kWeb, zoom)}) {
    open(page, "Reset zoom");
    EXPECT_EQ(span_shown(), zoomed) << page;
    EXPECT_GT(points(), 1) << page;
  }

  // A workload's past is kept for a day.
  run_for(25h);
  open(fmt::format("{}&range=1h&{}", kWeb, zoom), "Reset zoom");
  EXPECT_EQ(span_shown(), zoomed + ". No data is kept for this time.");
  browser.click(".reset");
  EXPECT_THAT(address(), Not(HasSubstr("from=")));
  EXPECT_THAT(span_shown(), Not(HasSubstr("No data")));
  EXPECT_THAT(browser.errors(), IsEmpty());
}

TEST_F(SmallCluster, AProxysOwnPageIsNamedAndNotShown) {
  run_for(1min);
  const std::string markup = "<html><body><center>nginx</center></body></html>";
  for (const auto& [status, type] :
       {std::pair(502, "text/html"), {404, "text/html"}, {200, "text/html"}, {503, "text/plain"}}) {
    change([&, answer = http::Response{status, {{"content-type", type}}, markup}] { proxy_answer = answer; });
    EXPECT_THAT(open("workloads", "A proxy between this browser and Headroom answered with"),
                AllOf(Not(HasSubstr("nginx")), HasSubstr("keeps trying")));
  }
  change([&] { proxy_answer.reset(); });
  browser.await_text("main", "trainer");
}

TEST_F(SmallCluster, ShowsWhatIsPausedByWhomAndUntilWhen) {
  pause_web(kPinned);
  change([&] { cluster.pause = std::make_shared<kube::Pause>(kube::Pause{.by = "ben", .since = kNow}); });
  run_for(1min);
  const auto tells_all = AllOf(HasSubstr("<i>ana</i>"), HasSubstr("03:10"), HasSubstr("11:10"));
  open("overview", "Busiest nodes");
  EXPECT_THAT(browser.await_text("#banner", "lends nothing"),
              AllOf(HasSubstr("ben"), HasSubstr("headroom resume --all")));
  browser.check_layout("rig-paused-overview");
  browser.click("a.tile[href*=paused]");
  EXPECT_THAT(browser.await_text("main", "1 to 1 of 1"), AllOf(HasSubstr("Pinned at 7"), tells_all));
  browser.check_layout("rig-paused-list");
  browser.click("a.name");
  EXPECT_THAT(browser.await_text(".concerns", "headroom resume"), tells_all);
  browser.check_layout("rig-paused-workload");
  EXPECT_THAT(open("alerts", "HeadroomWorkloadPaused"), AllOf(tells_all, HasSubstr("HeadroomClusterPaused")));
  browser.check_layout("rig-paused-alerts");

  change([&] { cluster.pause = nullptr; });
  run_for(3h);
  open("workloads?show=paused", "Nothing matches");
  EXPECT_EQ(browser.await_text("#banner", ""), "");
  EXPECT_THAT(open("alerts", "HeadroomNodeCpuHigh"), Not(HasSubstr("Paused")));
}

}  // namespace
}  // namespace headroom::test
