#include <algorithm>

#include "base/text/text.h"
#include "base/time/time.h"
#include "inputs/cluster/kinds.h"
#include "inputs/cluster/reader.h"
#include "inputs/prometheus/usage.h"
#include "recommend/inventory/prometheus_inventory.h"
#include "recommend/sources.h"

namespace headroom::recommend {
namespace {

class WorkloadFinder {
 public:
  WorkloadFinder(const metrics::PrometheusConfig& config, const Scope& scope)
      : scope_(scope),
        remote_(inputs::RemoteCluster::open(scope.cluster)),
        ns_(scope.namespace_or(remote_ ? (*remote_)->config().ns : "default")),
        prometheus_(loop_, config) {}

  Result<AdviceReport> run(Duration history, const vpa::Settings& settings, std::ostream& errors) {
    const Time now = loop_.now();
    const Result<InventoryWorkloads> workloads =
        find_workloads({ns_, scope_.workloads, now - history}).and_then([&](const InventoryWorkloads& all) {
          for (const auto& [key, workload] : all) report_.seen.insert(key);
          return select_workloads(chosen_of(all), scope_, report_);
        });
    if (!workloads) return fail(workloads.error());
    if (workloads->empty())
      return fail("no {} in {}; choose another with -n, or all with -A",
                  scope_.workloads.empty() ? "pods run" : "such workload is", place_of(ns_));

    std::vector<metrics::PastQuery> queries;
    for (const auto& [key, workload] : *workloads)
      queries.push_back({key.ns, {workload.api_version, key.kind, key.name}, now - history, now});
    std::optional<Error> failure;
    const auto take = [&](size_t index, Result<vpa::PastUsage> past) {
      const metrics::PastQuery& query = queries[index];
      const kube::WorkloadId key = kube::WorkloadId::of(query.ns, query.workload);
      if (!past) {
        failure = past.error();
        report_.notes.push_back(
            fmt::format("{} {}/{} is left out: {}", key.kind, key.ns, key.name, failure->message));
        return;
      }
      if (workloads->at(key).facts.pod.containers.empty())
        report_.notes.push_back(fmt::format("{} {}/{} has no pods{}", key.kind, key.ns, key.name,
                                            past->empty() ? ", and no past" : " now"));
      report_.advise(key, workloads->at(key), std::move(*past), settings);
    };
    std::ranges::move(inputs::load_pasts(loop_, prometheus_, queries, errors, take),
                      std::back_inserter(report_.notes));
    if (failure && report_.findings.empty()) return fail(*failure);
    if (!scope_.workloads.empty()) find_unadvised(*workloads);
    // Pasts arrive in any order, and the output should not.
    std::ranges::stable_sort(report_.findings, {}, [](const ContainerFinding& one) {
      return std::tie(one.ns, one.workload.kind, one.workload.name);
    });
    return finish(history);
  }

 private:
  Result<InventoryWorkloads> from_cluster() {
    if (!remote_) return fail(remote_.error());
    inputs::ClusterReader reader(**remote_, ns_);
    kube::Cluster cluster;
    Result<InventoryWorkloads> workloads = read_workloads_to_advise(reader, cluster);
    std::ranges::copy(reader.notes(), std::back_inserter(report_.notes));
    sizes_from_ = "the cluster";
    return workloads;
  }

  // The current context may be another cluster than the one that this Prometheus watches, so it comes
  // first only when it is asked for.
  Result<InventoryWorkloads> find_workloads(const Search& search) {
    if (!scope_.cluster.kubeconfig.empty() || !scope_.cluster.context.empty()) return from_cluster();
    sizes_from_ = "kube-state-metrics";
    Result<InventoryWorkloads> workloads =
        workloads_from_state_metrics(loop_, prometheus_, search, report_.notes);
    if (!workloads || !workloads->empty()) return workloads;
    workloads = from_cluster();
    if (workloads && !workloads->empty()) return workloads;
    sizes_from_.clear();
    report_.notes.push_back(fmt::format(
        "present requests are unknown, and workloads are guessed from pod names: Prometheus has no series of "
        "kube-state-metrics for {}, and {}",
        place_of(ns_),
        workloads ? "the cluster has no pods there"
                  : "the cluster cannot be read: " + workloads.error().message));
    return workloads_from_pod_names(loop_, prometheus_, search, report_.notes);
  }

  // One that is named needs no pods, since its past may be enough.
  InventoryWorkloads chosen_of(const InventoryWorkloads& all) {
    if (scope_.workloads.empty()) return all;
    InventoryWorkloads chosen;
    for (const kube::Reference& named : scope_.workloads) {
      const auto is_named = [&](const InventoryWorkloads::value_type& each) {
        return each.first.name == named.name && inputs::names_kind(named, each.first.kind);
      };
      std::ranges::copy_if(all, std::inserter(chosen, chosen.end()), is_named);
      if (std::ranges::any_of(chosen, is_named)) continue;
      if (ns_.empty())
        report_.unadvised.insert({"", named.kind, named.name});
      else
        chosen[{ns_, named.kind, named.name}];
    }
    return chosen;
  }

  void find_unadvised(const InventoryWorkloads& named) {
    for (const auto& [key, workload] : named) report_.unadvised.insert(key);
    for (const ContainerFinding& finding : report_.findings) {
      if (finding.advice.cpu || finding.advice.memory) report_.unadvised.erase(finding.key());
    }
  }

  Result<AdviceReport> finish(Duration history) {
    const auto has = [&](Resource resource) {
      return std::ranges::any_of(report_.findings, [&](const ContainerFinding& finding) {
        return finding.advice[resource].has_value();
      });
    };
    if (!has(Resource::Cpu) && !has(Resource::Memory)) {
      return fail(
          "Prometheus has no usage of {} in {} from the last {}; check the names, and that it scrapes the "
          "kubelets' /metrics/cadvisor",
          scope_.workloads.empty() ? "any pod" : "such pods", place_of(ns_), rough_duration(history));
    }
    if (!has(Resource::Cpu))
      report_.notes.emplace_back(
          "Prometheus gave no CPU use; it needs container_cpu_usage_seconds_total at least every ten "
          "minutes");
    report_.source = fmt::format("up to {} of usage in {}{}", rough_duration(history),
                                 ns_.empty() ? "all namespaces" : place_of(ns_),
                                 sizes_from_.empty() ? "" : "; the present ones are from " + sizes_from_);
    return std::move(report_);
  }

  const Scope& scope_;
  Result<std::unique_ptr<inputs::RemoteCluster>> remote_;
  std::string ns_;
  RealLoop loop_;
  metrics::Prometheus prometheus_;
  std::string sizes_from_;
  AdviceReport report_;
};

}  // namespace

Result<AdviceReport> report_from_prometheus(const inputs::PrometheusOptions& flags, const Scope& scope,
                                            Duration history, const vpa::Settings& settings,
                                            std::ostream& errors) {
  return inputs::prometheus_config(flags, scope.cluster)
      .and_then([&](const metrics::PrometheusConfig& config) {
        return WorkloadFinder(config, scope).run(history, settings, errors);
      });
}

}  // namespace headroom::recommend
