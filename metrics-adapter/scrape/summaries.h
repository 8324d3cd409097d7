#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "base/async/ticker.h"
#include "metrics-adapter/scrape/kubelets.h"

namespace headroom::metrics {

// The file system that holds the kubelet's folder.
struct NodeFilesystem {
  double used_bytes = 0;
  double capacity_bytes = 0;
};

// Since the pod's network was set up.
struct Traffic {
  double received_bytes = 0;
  double sent_bytes = 0;
};

struct SummaryOptions {
  KubeletOptions kubelets;
  http::Connector connect;
  Duration period = 30s;
};

// Node disk and pod network figures, from every kubelet's /stats/summary. When reads keep failing it says so
// once, and pauses for longer and longer.
class KubeletSummaries {
 public:
  // The kubelets are read only while `wanted` is true.
  KubeletSummaries(Loop& loop, Telemetry& telemetry, kube::Store<kube::Node>& nodes,
                   kube::CurrentCredentials credentials, std::function<bool()> wanted,
                   SummaryOptions options);

  // Starts or stops reading, and fits the pace to the cluster's size. It also does so once a period.
  void adjust();

  // Null without a fresh figure. They stay valid until the loop runs again.
  const NodeFilesystem* disk_of(const std::string& node) const;
  const Traffic* traffic_of(const kube::Pod& pod) const;

 private:
  struct Summary {
    std::optional<NodeFilesystem> disk;
    std::vector<std::pair<size_t, Traffic>> pods;  // By the hash of the UID.
    Duration expires{};
  };

  Result<Scraper::Address> locate(const kube::ObjectKey& node);
  Result<> read(const std::string& node, const std::string& page);
  void on_attempt(const kube::ObjectKey& node);
  const Summary* fresh(const std::string& node) const;

  Loop& loop_;
  Telemetry& telemetry_;
  const kube::Store<kube::Node>& nodes_;
  kube::CurrentCredentials credentials_;
  std::function<bool()> wanted_;
  SummaryOptions options_;
  KubeletLocator locator_{loop_, options_.kubelets};

  std::unordered_map<std::string, Summary> summaries_;
  Duration interval_{};
  std::optional<Scraper> scraper_;
  size_t failures_in_a_row_ = 0;
  int pauses_in_a_row_ = 0;
  bool told_of_failure_ = false;
  Duration paused_until_{};
  Handle stopping_;
  Ticker ticker_{loop_, options_.period, [this] { adjust(); }};
};

}  // namespace headroom::metrics
