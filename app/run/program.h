#pragma once

// app/run/ is the process of `headroom run`: its options, caches, probes and Lease, and the components that
// connect each controller to the real cluster.

#include <algorithm>
#include <string>
#include <vector>

#include "base/log.h"
#include "colocation/config.h"
#include "hpa/context.h"
#include "inputs/prometheus/connection.h"
#include "insight/monitoring/monitor.h"
#include "kube/client/config.h"
#include "kube/serving/api_registrar.h"
#include "metrics-adapter/forwarding_provider.h"
#include "metrics-adapter/scrape/kubelets.h"
#include "vpa/options.h"

namespace headroom::app {

struct HttpsOptions {
  std::string address;  // Empty if it is off.
  kube::ObjectKey service{"kube-system", "headroom"};
  double service_port = 443;
  std::vector<kube::ServedApi> apis_to_register;
  Duration rotation_period = 90 * 24h;
  std::string certificate_file;
  std::string key_file;
  bool guards_metrics = true;
  std::string metrics_key;
};

enum class UsageOrigin : uint8_t { Auto, Kubelets, Prometheus, Api };

struct AdapterOptions {
  UsageOrigin origin = UsageOrigin::Auto;
  metrics::ScrapeOptions scraping;
  bool scrapes_pods = true;
  std::vector<metrics::ForwardTarget> forward_to;
  kube::ObjectKey forward_account{"kube-system", "headroom-forwarder"};
  Duration relist_interval = 30s;
};

// The flags of `headroom run`.
struct RunOptions {
  bool runs(const std::string& component) const { return std::ranges::count(components, component) > 0; }

  std::vector<std::string> components{"hpa", "vpa", "scheduler", "insight"};
  kube::ConfigSearch cluster;
  bool dry_run = false;
  bool leader_elect = true;
  kube::ObjectKey lease{"kube-system", "headroom"};
  Duration lease_duration = 15s;
  std::string http_address = "127.0.0.1:8480";
  double requests_per_second = 200;
  Duration poll_period = 30s;
  log::Level log_level = log::Level::Info;
  log::Format log_format = log::Format::Text;

  HttpsOptions https;
  inputs::PrometheusOptions prometheus;
  std::string prometheus_rules;
  metrics::KubeletOptions kubelets;
  AdapterOptions adapter;
  hpa::Options hpa;
  bool hpa_checks_room = true;
  vpa::Options vpa;
  std::string scheduler_name = "headroom";
  std::string scheduler_config;
  std::string colocation_namespace;  // Empty for the Lease's.
  colocation::Options colocation;
  insight::MonitorOptions monitor;
  bool reads_summaries = true;
};

// Runs the components until a termination signal.
Result<> run(const RunOptions& options);

}  // namespace headroom::app
