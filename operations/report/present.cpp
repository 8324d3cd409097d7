#include <algorithm>
#include <tuple>

#include "inputs/cluster/reader.h"
#include "inputs/prometheus/usage.h"
#include "insight/workloads/commands.h"
#include "insight/workloads/wording.h"
#include "metrics-adapter/api_source.h"
#include "metrics-adapter/usage_poller.h"
#include "operations/report/sources.h"
#include "recommend/inventory/inventory.h"

namespace headroom::operations::report {
namespace {

using insight::ReportInput;
using recommend::InventoryWorkloads;

// Whoever may not look gets steps that stop before they do harm.
std::optional<kube::ObjectKey> find_observing_release(inputs::RemoteCluster& remote) {
  std::optional<kube::ObjectKey> found;
  const auto look = [&](JsonView json) {
    const JsonView release = json["metadata"]["annotations"]["meta.helm.sh/release-name"];
    for (const JsonView container : json["spec"]["template"]["spec"]["containers"].items()) {
      if (release && std::ranges::count(container["args"].strings(), "--hpa-observe-only=true") > 0)
        found = {kube::decode_key(json).ns, release.string()};
    }
  };
  std::ignore =
      remote.list(kube::kDeployments, "", look, {{"labelSelector", "app.kubernetes.io/name=headroom"}});
  return found;
}

Result<InventoryWorkloads> read_namespace(inputs::RemoteCluster& remote, kube::Cluster& cluster,
                                          ReportInput& input) {
  using Cause = inputs::ClusterReader::Gap::Cause;
  inputs::ClusterReader reader(remote, input.ns);
  Result<InventoryWorkloads> workloads = recommend::read_workloads(reader, cluster);
  if (!workloads) return workloads;
  if (input.ns.empty()) reader.load(cluster, {kube::kNodes});
  reader.load(cluster, {kube::kVerticalAutoscalers});
  for (const auto& [cause, plural, error] : reader.gaps()) {
    if (cause != Cause::Forbidden)
      input.unknowns.push_back(
          {insight::sentence(error.message), cause == Cause::Failed ? "Try again." : ""});
  }
  if (const std::string plurals = reader.forbidden(); !plurals.empty()) {
    input.unknowns.push_back({fmt::format("You may not list {}, so the report goes without them.", plurals),
                              "Ask for the right to list them."});
  }
  return workloads;
}

Result<InventoryWorkloads> read_objects(inputs::RemoteCluster& remote, kube::Cluster& cluster,
                                        ReportInput& input) {
  Result<InventoryWorkloads> listed = read_namespace(remote, cluster, input);
  if (listed || listed.error().http_status != http::kForbidden || !input.ns.empty()) return listed;
  input.ns = remote.config().ns;
  input.unknowns.push_back({"Other namespaces than your context's, as you may not list the pods of all.",
                            "Choose another with -n."});
  listed = read_namespace(remote, cluster, input);
  if (listed || listed.error().http_status != http::kForbidden) return listed;
  return fail("you may list neither all pods nor those of {}; name a namespace of yours with -n", input.ns);
}

void read_usage(inputs::RemoteCluster& remote, kube::Cluster& cluster, metrics::Prometheus* prometheus,
                ReportInput& input) {
  std::string trouble;
  const auto poll_once = [&](metrics::UsageSource& source) {
    metrics::UsagePoller round(remote.loop(), cluster, source, /*period=*/24h);
    round.observe([&] { remote.loop().stop(); });
    remote.loop().run();
    input.usage_summary = insight::summarize_usage(cluster, round, remote.loop().now());
    input.subjects = insight::subjects_of(cluster, round, input.usage_summary);
    trouble = round.trouble().empty() ? "there is no fresh sample of any" : round.trouble();
  };
  const insight::Capacity& totals = input.usage_summary.cluster;
  kube::Discovery discovery(remote.loop(), remote.client());
  metrics::ApiSource metrics_api(remote.loop(), remote.client(), discovery);
  poll_once(metrics_api);
  if (!totals.pods.used() && prometheus != nullptr) {
    inputs::PrometheusUsage usage(*prometheus);
    poll_once(usage);
  }
  if (!totals.pods.used()) {
    input.unknowns.push_back(
        {fmt::format("What pods use: {}.", trouble),
         prometheus == nullptr ? "Install metrics-server or Headroom's metrics adapter, or give --prometheus."
                               : "Check that Prometheus scrapes the kubelets' /metrics/cadvisor."});
  } else if (!input.usage_summary.nodes.empty() && !totals.used()) {
    input.unknowns.push_back(
        {fmt::format("What nodes use: {}.", trouble), "Check that `kubectl top nodes` works."});
  }
}

}  // namespace

Result<> read_present(inputs::RemoteCluster& remote, metrics::Prometheus* prometheus, ReportInput& input) {
  kube::Cluster cluster;
  Result<InventoryWorkloads> workloads = read_objects(remote, cluster, input);
  if (!workloads) return fail(workloads.error());
  const auto release = cluster.hpas.all().empty() ? std::nullopt : find_observing_release(remote);
  read_usage(remote, cluster, prometheus, input);
  add_inventory(input, std::move(*workloads));
  for (auto& [id, subject] : input.subjects) {
    subject.left_to_another = subject.autoscaler && insight::is_left_to_another(*subject.autoscaler);
    subject.observing_release = release;
  }
  return {};
}

void add_inventory(ReportInput& input, recommend::InventoryWorkloads workloads) {
  for (auto& [id, subject] : input.subjects) {
    recommend::InventoryWorkload& workload = workloads[id];
    subject.facts = std::move(workload.facts);
    subject.injected = std::move(workload.injected);
    subject.opted_out = workload.tags.opted_out;
  }
}

}  // namespace headroom::operations::report
