#include <algorithm>

#include "app/commands/command.h"
#include "app/flags/shared.h"
#include "app/run/program.h"
#include "base/log.h"
#include "base/text/text.h"
#include "colocation/config.h"

namespace headroom::app {
namespace {

using hpa::StockHpas;
using insight::PodMetrics;
using vpa::Applying;

constexpr const char* kRunNotes =
    R"(Two controllers never fight over one HPA. --stock-hpas chooses how Headroom stays clear:
  auto      Manage those whose status no other controller has written. Observe the rest.
  manage    Take the rest too, but stand down whenever another controller writes.
  observe   Write to no HPA. Decide, and count and log where Headroom would differ.
            Autoscalers are still served; --dry-run writes nothing at all.
Where the stock controller cannot be turned off, see `headroom adopt --help`.

Examples:
  headroom run --kubeconfig ~/.kube/staging --components=hpa
  headroom run --components=metrics-adapter,hpa --https-address=:8443 --prometheus=http://prometheus:9090
  headroom run --http-address=:8480 --log-format=json)";

// Of a list between commas, each of which must be one of `known`.
Result<std::vector<std::string>> parse_choices(const std::string& list, const std::vector<std::string>& known,
                                               std::string_view separator) {
  std::vector<std::string> chosen;
  for (const std::string_view item : split(list, ',')) {
    if (std::ranges::count(known, chosen.emplace_back(trim(item))) == 0)
      return fail("{} is not one of {}", quote(chosen.back()), join(known, separator));
  }
  return chosen;
}

void add_serving_flags(Flags& flags, RunOptions& options) {
  flags.group("Serving the API server");
  flags.address("--https-address", options.https.address,
                "Serves the metrics and insight APIs and the webhook, as on :8443. Default: off");
  flags.object("--service", options.https.service, "The Service that leads there");
  flags.number("--service-port", options.https.service_port, 1, UINT16_MAX, "Its port");
  flags.parsed(
      {"--register-apis", "LIST",
       "Of resource, custom, external and insight. Each gets its APIService once all replicas answer"},
      options.https.apis_to_register, kube::parse_served_apis);
  flags.duration("--tls-rotation-period", options.https.rotation_period, 1s, 3650 * 24h,
                 "How long each certificate that Headroom makes is used");
  flags.text("--tls-cert-file", options.https.certificate_file, "FILE",
             "Use this one instead, and leave caBundles alone. Reloaded on change");
  flags.text("--tls-private-key-file", options.https.key_file, "FILE", "Its key");

  flags.group("Who may read /metrics, unless --http-address is on loopback");
  flags.boolean("--metrics-auth", options.https.guards_metrics,
                "Only a caller whose token may get /metrics, or who has the key");
  flags.text("--metrics-key", options.https.metrics_key, "KEY",
             "For a scraper that sends no token: /metrics?key=KEY");
}

void add_metrics_flags(Flags& flags, RunOptions& options) {
  add_prometheus_flags(flags, options.prometheus);
  flags.text("--prometheus-rules", options.prometheus_rules, "FILE",
             "prometheus-adapter's rule file. Reloaded on change");

  flags.group("Kubelets");
  flags.parsed({"--kubelet-preferred-address-types", "LIST", "The first that a node has is used",
                join(options.kubelets.address_types, ",")},
               options.kubelets.address_types,
               [known = options.kubelets.address_types](const std::string& list) {
                 return parse_choices(list, known, ", ");
               });
  flags.text("--kubelet-certificate-authority", options.kubelets.authority_file, "FILE",
             "Default: the cluster's");
  flags.boolean("--kubelet-insecure-tls", options.kubelets.skip_verification,
                "Do not verify kubelets, which get that account's token");
  flags.object(metrics::kKubeletAccountFlag, options.kubelets.account,
               "Whose token kubelets get. They never get Headroom's own");

  flags.group("The metrics adapter");
  flags.choice("--resource-metrics", options.adapter.origin,
               {{"auto", UsageOrigin::Auto},
                {"kubelets", UsageOrigin::Kubelets},
                {"prometheus", UsageOrigin::Prometheus},
                {"api", UsageOrigin::Api}},
               "auto is prometheus if there are resourceRules, else kubelets; api keeps metrics-server");
  flags.duration("--metric-resolution", options.adapter.scraping.interval, 100ms, 10min,
                 "How often each kubelet and pod is scraped");
  flags.boolean("--scrape-pods", options.adapter.scrapes_pods,
                "Read Pods metrics from pods that have prometheus.io/scrape");
  flags.repeated({"--forward-metrics", "URL[,OPTION...]",
                  "Another adapter. Options: ca=FILE, server-name=NAME, insecure, metrics=REGEX. Repeatable"},
                 options.adapter.forward_to, metrics::ForwardTarget::parse);
  flags.object(metrics::kForwardAccountFlag, options.adapter.forward_account,
               "Whose token those get. They never get Headroom's own");
  flags.duration("--metrics-relist-interval", options.adapter.relist_interval, 100ms, 24h,
                 "How often to look for new series in Prometheus");
}

void add_controller_flags(Flags& flags, RunOptions& options) {
  flags.group("Scaling");
  flags.choice("--stock-hpas", options.hpa.stock_hpas,
               {{"auto", StockHpas::Auto}, {"manage", StockHpas::Manage}, {"observe", StockHpas::Observe}},
               "Which autoscaling/v2 objects to write to; see below");
  flags.boolean("--hpa-observe-only", options.hpa.observe_only, "Scale nothing, not even for an Autoscaler");
  flags.boolean("--hpa-check-room", options.hpa_checks_room,
                "Tell whether new replicas fit, which means watching nodes and storage");
  add_hpa_flags(flags, options.hpa.settings);

  flags.group("Sizing");
  flags.choice(
      "--vpa-apply", options.vpa.applying,
      {{"auto", Applying::UnlessUpstreamDoes}, {"always", Applying::Always}, {"never", Applying::Never}},
      "Whether to size pods; auto does unless the stock VPA's updater is running");
  flags.name("--vpa-recommender-name", options.vpa.recommender_name,
             "Recommend for the VPAs that name this recommender, or none");
  add_vpa_flags(flags, options.vpa);

  flags.group("Scheduling");
  flags.name("--scheduler-name", options.scheduler_name, "Place the pods that have this schedulerName");
  flags.text("--scheduler-config", options.scheduler_config, "FILE",
             "A KubeSchedulerConfiguration, with a name for each profile");

  flags.group("Colocation");
  flags.name("--colocation-namespace", options.colocation_namespace,
             fmt::format("Where the ConfigMap {} is. Default: the Lease's", colocation::kConfigName));
  flags.duration("--colocation-cool-down", options.colocation.cool_down, 0s, 24h,
                 "For which a node lends nothing after an eviction");
  flags.boolean("--colocation-forecasts", options.colocation.forecasts,
                "Act ahead of forecast peaks; false goes by the thresholds alone");
}

void add_alert_flags(Flags& flags, RunOptions& options) {
  flags.group("Metrics and alerts");
  flags.choice("--pod-metrics", options.monitor.pod_metrics,
               {{"auto", PodMetrics::Auto}, {"on", PodMetrics::On}, {"off", PodMetrics::Off}},
               fmt::format("Export series for each pod and container; auto does for up to {} pods",
                           insight::Monitor::kMostPodsWithSeries));
  flags.choice("--kubelet-summary", options.reads_summaries, {{"on", true}, {"off", false}},
               "Read disk and network figures from the kubelets");
  flags.choice("--alert-events", options.monitor.alert_events, {{"on", true}, {"off", false}},
               "Write an event when an alert fires, and when it is resolved");
  flags.duration("--longest-alert-wait", options.monitor.longest_alert_wait, 0s, 30min,
                 "No alert waits longer than this to fire, or to be resolved");
}

}  // namespace

Action declare_run(Flags& flags) {
  flags.notes(kRunNotes);
  const auto options = std::make_shared<RunOptions>();
  using log::Level;
  const std::vector<std::string> all{"metrics-adapter", "hpa", "vpa", "scheduler", "colocation", "insight"};
  flags.parsed({"--components", "LIST", "What to run, of " + join(all, ","), join(options->components, ",")},
               options->components, [all](const std::string& list) { return parse_choices(list, all, ","); });
  flags.boolean("--dry-run", options->dry_run,
                "Only read: log where Headroom would differ, and take no Lease");

  flags.group("Cluster");
  flags.cluster(options->cluster);
  flags.number("--kube-api-qps", options->requests_per_second, 0.1, 1e6,
               "Requests a second; bursts may be twice that");

  add_serving_flags(flags, *options);
  add_metrics_flags(flags, *options);
  add_controller_flags(flags, *options);
  add_alert_flags(flags, *options);

  flags.group("Replicas");
  flags.boolean("--leader-elect", options->leader_elect,
                "Write only while holding a Lease; false suits a lone copy");
  flags.name("--leader-elect-namespace", options->lease.ns, "The Lease's namespace");
  flags.name("--leader-elect-name", options->lease.name,
             "The Lease's name. Components that run apart need one each");
  flags.duration("--leader-elect-lease-duration", options->lease_duration, 1s, 24h,
                 "How long a standby waits for a silent leader");

  flags.group("Monitoring");
  flags.address("--http-address", options->http_address,
                "Serves /healthz, /readyz, /metrics and the dashboard, which off loopback needs a token");
  flags.duration("--survey-period", options->poll_period, 100ms, 1min,
                 "How often colocation and insight read the usage of every node and pod");
  flags.choice("--log-format", options->log_format,
               {{"text", log::Format::Text}, {"json", log::Format::Json}}, "Logs go to standard error");
  flags.choice(
      "--log-level", options->log_level,
      {{"debug", Level::Debug}, {"info", Level::Info}, {"warning", Level::Warning}, {"error", Level::Error}},
      "The least that is logged");
  return [options](std::ostream& /*out*/, std::ostream& /*errors*/) -> Result<> {
    log::configure(options->log_level, options->log_format);
    if (options->dry_run) options->leader_elect = false;
    Result<> outcome = run(*options);
    if (outcome || options->log_format == log::Format::Text) return outcome;
    log::error(outcome.error().message);
    return fail(Error{});
  };
}

}  // namespace headroom::app
