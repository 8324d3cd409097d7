#include <algorithm>

#include "app/recommend/cluster_reader.h"
#include "app/recommend/prometheus_inventory.h"
#include "app/recommend/sources.h"
#include "base/rough_duration.h"
#include "base/text.h"
#include "render/progress.h"
#include "vpa/past_usage.h"

namespace headroom::app::recommend {
namespace {

// So many failures in a row are no longer those of single workloads.
constexpr int kMostFailuresInARow = 3;

class Survey {
 public:
  Survey(const metrics::PrometheusConfig& config, const Scope& scope)
      : scope_(scope),
        cluster_(kube::find_config(scope.cluster)),
        ns_(scope.namespace_or(cluster_ ? cluster_->ns : "default")),
        prometheus_(loop_, config) {}

  Result<Report> run(Duration history, const vpa::Settings& settings, std::ostream& errors) {
    const Result<Workloads> workloads = find_workloads().and_then(
        [&](const Workloads& all) { return select_workloads(chosen_of(all), scope_, report_); });
    if (!workloads) return fail(workloads.error());
    if (workloads->empty())
      return fail("no {} in {}; choose another with -n, or all with -A",
                  scope_.workloads.empty() ? "pods run" : "such workload is", place_of(ns_));

    render::Progress progress(errors, "Reading Prometheus");
    const Time now = loop_.now();
    double done = 0;
    size_t failures = 0;
    for (const auto& [key, workload] : *workloads) {
      const vpa::PastQuery query{key.ns, {workload.api_version, key.kind, key.name}, now - history, now};
      Result<vpa::PastUsage> past = wait_for<vpa::PastUsage>(
          loop_, [&](const auto& answer) { vpa::load_past_usage(prometheus_, query, answer); });
      failures = past ? 0 : failures + 1;
      if (failures == std::min<size_t>(kMostFailuresInARow, workloads->size()) && report_.findings.empty())
        return fail(past.error());
      if (past)
        add_findings(key, workload, std::move(*past), settings);
      else
        report_.notes.push_back(
            fmt::format("{} {}/{} is left out: {}", key.kind, key.ns, key.name, past.error().message));
      progress.show(++done / static_cast<double>(workloads->size()));
    }
    return finish(history);
  }

 private:
  Result<Workloads> from_cluster() {
    if (!cluster_) return fail(cluster_.error());
    ClusterReader reader(*cluster_);
    Result<Workloads> workloads = reader.workloads(ns_);
    std::ranges::copy(reader.notes(), std::back_inserter(report_.notes));
    sizes_from_ = "the cluster";
    return workloads;
  }

  // The current context may be another cluster than the one that this Prometheus watches, so it comes
  // first only when it is asked for.
  Result<Workloads> find_workloads() {
    if (!scope_.cluster.kubeconfig.empty() || !scope_.cluster.context.empty()) return from_cluster();
    sizes_from_ = "kube-state-metrics";
    Result<Workloads> workloads = workloads_from_state_metrics(loop_, prometheus_, ns_, report_.notes);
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
    return workloads_from_pod_names(loop_, prometheus_, ns_);
  }

  // One that is named needs no pods, since its past may be enough.
  Workloads chosen_of(const Workloads& all) const {
    if (scope_.workloads.empty()) return all;
    Workloads chosen;
    for (const kube::Reference& named : scope_.workloads) {
      const auto is_named = [&](const Workloads::value_type& each) {
        return each.first.name == named.name && lowercase(each.first.kind) == lowercase(named.kind);
      };
      std::ranges::copy_if(all, std::inserter(chosen, chosen.end()), is_named);
      if (!ns_.empty() && std::ranges::none_of(chosen, is_named)) chosen[{ns_, named.kind, named.name}];
    }
    return chosen;
  }

  void add_findings(const WorkloadKey& key, Workload workload, vpa::PastUsage past,
                    const vpa::Settings& settings) {
    if (workload.facts.pod.containers.empty())
      report_.notes.push_back(fmt::format("{} {}/{} has no pods{}", key.kind, key.ns, key.name,
                                          past.empty() ? ", and no past" : " now"));
    report_.advise(key, std::move(workload), std::move(past), settings);
  }

  Result<Report> finish(Duration history) {
    const auto has = [&](Resource resource) {
      return std::ranges::any_of(
          report_.findings, [&](const Finding& finding) { return finding.advice[resource].has_value(); });
    };
    if (!has(Resource::Cpu) && !has(Resource::Memory)) {
      return fail(
          "Prometheus has no usage of {} in {} from the last {}; check the names, and that it scrapes the "
          "kubelets' /metrics/cadvisor",
          scope_.workloads.empty() ? "any pod" : "such pods", place_of(ns_), rough_duration(history));
    }
    if (!has(Resource::Cpu))
      report_.notes.emplace_back(
          "Prometheus gave no CPU use; if it scrapes less often than every five minutes, raise "
          "--prometheus-rate-window");
    report_.source = fmt::format("up to {} of usage in {}{}", rough_duration(history),
                                 ns_.empty() ? "all namespaces" : place_of(ns_),
                                 sizes_from_.empty() ? "" : "; the present ones are from " + sizes_from_);
    return std::move(report_);
  }

  const Scope& scope_;
  Result<kube::ClientConfig> cluster_;
  std::string ns_;
  RealLoop loop_;
  metrics::Prometheus prometheus_;
  std::string sizes_from_;
  Report report_;
};

}  // namespace

Result<Report> report_from_prometheus(const PrometheusFlags& flags, const Scope& scope, Duration history,
                                      const vpa::Settings& settings, std::ostream& errors) {
  return prometheus_config(flags, scope.cluster).and_then([&](const metrics::PrometheusConfig& config) {
    return Survey(config, scope).run(history, settings, errors);
  });
}

}  // namespace headroom::app::recommend
