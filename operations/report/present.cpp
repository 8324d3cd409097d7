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

class Reader {
 public:
  Reader(inputs::RemoteCluster& remote, ReportInput& input) : remote_(remote), input_(input) {}

  Result<> read_objects() {
    Result<> listed = read_in(input_.ns);
    if (listed || listed.error().http_status != http::kForbidden || !input_.ns.empty()) return listed;
    input_.ns = remote_.config().ns;
    input_.unknowns.push_back({"Other namespaces than your context's, as you may not list the pods of all.",
                               "Choose another with -n."});
    listed = read_in(input_.ns);
    if (listed || listed.error().http_status != http::kForbidden) return listed;
    return fail("you may list neither all pods nor those of {}; name a namespace of yours with -n",
                input_.ns);
  }

  void read_usage(metrics::Prometheus* prometheus) {
    kube::Discovery discovery(remote_.loop(), remote_.client());
    metrics::ApiSource metrics_api(remote_.loop(), remote_.client(), discovery);
    std::string trouble = poll_usage(metrics_api);
    if (!input_.usage_summary.cluster.pods.used() && prometheus != nullptr) {
      inputs::PrometheusUsage usage(*prometheus);
      trouble = poll_usage(usage);
    }
    if (trouble.empty()) trouble = "there is no fresh sample of any";
    add_inventory(input_, std::move(workloads_));
    if (!input_.usage_summary.cluster.pods.used()) {
      input_.unknowns.push_back(
          {fmt::format("What pods use: {}.", trouble),
           prometheus == nullptr
               ? "Install metrics-server or Headroom's metrics adapter, or give --prometheus."
               : "Check that Prometheus scrapes the kubelets' /metrics/cadvisor."});
    } else if (!input_.usage_summary.nodes.empty() && !input_.usage_summary.cluster.used()) {
      input_.unknowns.push_back(
          {fmt::format("What nodes use: {}.", trouble), "Check that `kubectl top nodes` works."});
    }
  }

 private:
  Result<> read_in(const std::string& ns) {
    using Cause = inputs::ClusterReader::Gap::Cause;
    inputs::ClusterReader reader(remote_, ns);
    Result<recommend::InventoryWorkloads> workloads = recommend::read_workloads(reader, cluster_);
    if (!workloads) return fail(workloads.error());
    workloads_ = std::move(*workloads);
    if (ns.empty()) reader.load(cluster_, {kube::kNodes});
    reader.load(cluster_, {kube::kVerticalAutoscalers});
    if (!cluster_.hpas.all().empty()) find_observing_release();
    for (const auto& [cause, plural, error] : reader.gaps()) {
      if (cause != Cause::Forbidden)
        input_.unknowns.push_back(
            {insight::sentence(error.message), cause == Cause::Failed ? "Try again." : ""});
    }
    if (const std::string plurals = reader.forbidden(); !plurals.empty()) {
      input_.unknowns.push_back(
          {fmt::format("You may not list {}, so the report goes without them.", plurals),
           "Ask for the right to list them."});
    }
    return {};
  }

  // Whoever may not look gets steps that stop before they do harm.
  void find_observing_release() {
    const auto look = [this](JsonView json) {
      const JsonView release = json["metadata"]["annotations"]["meta.helm.sh/release-name"];
      for (const JsonView container : json["spec"]["template"]["spec"]["containers"].items()) {
        if (release && std::ranges::count(container["args"].strings(), "--hpa-observe-only=true") > 0)
          observing_release_ = {kube::decode_key(json).ns, release.string()};
      }
    };
    std::ignore =
        remote_.list(kube::kDeployments, "", look, {{"labelSelector", "app.kubernetes.io/name=headroom"}});
  }

  // One round. It gives what went wrong, if anything.
  std::string poll_usage(metrics::UsageSource& source) {
    metrics::UsagePoller round(remote_.loop(), cluster_, source, /*period=*/24h);
    round.observe([this] { remote_.loop().stop(); });
    remote_.loop().run();
    input_.usage_summary = insight::summarize_usage(cluster_, round, remote_.loop().now());
    input_.subjects = insight::subjects_of(cluster_, round, input_.usage_summary);
    for (auto& [id, subject] : input_.subjects) {
      subject.left_to_another = subject.autoscaler && insight::is_left_to_another(*subject.autoscaler);
      subject.observing_release = observing_release_;
    }
    return round.trouble();
  }

  inputs::RemoteCluster& remote_;
  ReportInput& input_;
  kube::Cluster cluster_;
  recommend::InventoryWorkloads workloads_;
  std::optional<kube::ObjectKey> observing_release_;
};

}  // namespace

Result<> read_present(inputs::RemoteCluster& remote, metrics::Prometheus* prometheus, ReportInput& input) {
  Reader reader(remote, input);
  return reader.read_objects().map([&] { reader.read_usage(prometheus); });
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
