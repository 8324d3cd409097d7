#pragma once

#include <gmock/gmock.h>

#include "base/http/message.h"
#include "base/telemetry.h"
#include "insight/capacity/tracker.h"
#include "insight/dashboard/page_data.h"
#include "insight/dashboard/server.h"
#include "insight/monitoring/monitor.h"
#include "kube/objects/autoscaling/vertical_autoscaler.h"
#include "scheduler/placement/planner.h"
#include "tests/support/background.h"
#include "tests/support/browser.h"
#include "tests/support/usage_rig.h"

namespace headroom::test {

// The real dashboard in a real browser, of a cluster on a virtual clock. Once a page is open, change the
// cluster only through `change`.
class DashboardPages : public testing::Test, public UsageRig {
 protected:
  DashboardPages() {
    summary_cache_.observe([this] { capacity_.record(*summary_cache_.usage_summary()); });
    server_.open(background_.loop(), page_data_, nullptr);
    listener_ = background_.run([this] {
      return must(http::Server::listen_plain(background_.loop(), "127.0.0.1:0",
                                             [this](const http::Request& request, const auto& respond) {
                                               if (proxy_answer && request.target.starts_with("/api/"))
                                                 return respond(*proxy_answer);
                                               server_.serve({"/", false}, request, respond);
                                             }));
    });
  }

  ~DashboardPages() override { background_.stop(); }

  void change(const std::function<void()>& edit) { background_.run(edit); }
  void run_for(Duration span) {
    change([&] { loop.run_for(span); });
  }

  // Afresh, as from a link that someone sent. It gives the page's text once that has `text`.
  std::string open(const std::string& page, const std::string& text) {
    browser.open("about:blank");
    browser.open(fmt::format("http://127.0.0.1:{}/#/{}", listener_->port(), page));
    return browser.await_text("main", text);
  }

  std::string address() { return browser.evaluate("location.hash.slice(2)"); }

  Browser browser;
  std::map<std::string, std::string> lending;  // Why each node lends what it does.
  std::optional<http::Response> proxy_answer;  // Given in the place of Headroom's data.

 private:
  Telemetry telemetry_;
  placement::Planner planner_{cluster};
  history::WorkloadHistory history_{loop, cluster, poller, false};
  insight::UsageSummaryCache summary_cache_{loop, cluster, poller};
  insight::WorkloadExplainer workloads_{{loop, cluster, nullptr, &planner_}};
  insight::CapacityTracker capacity_{{loop, [] { return true; }}};
  insight::Monitor monitor_{
      {.loop = loop,
       .cluster = cluster,
       .poller = poller,
       .history = history_,
       .summary_cache = summary_cache_,
       .events = events,
       .telemetry = telemetry_,
       .troubles = [this](const insight::UseTrouble& use) { return workloads_.walk_scaling_troubles(use); },
       .leading = [] { return true; },
       .exporting = [] { return true; },
       .pauses = [this] { return insight::Pauses{workloads_.pauses(), workloads_.cluster_pause()}; },
       .own_namespace = "headroom-system"},
      {.longest_alert_wait = 1min}};
  insight::dashboard::PageData page_data_{{loop, poller, history_, summary_cache_, workloads_, capacity_,
                                           [this] { return monitor_.alerts(); },
                                           [this](const std::string& node) { return lending[node]; }}};
  Background background_;
  insight::dashboard::Server server_;
  std::unique_ptr<http::Server> listener_;
};

}  // namespace headroom::test
