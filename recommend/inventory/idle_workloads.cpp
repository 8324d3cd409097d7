#include <algorithm>

#include "base/text/text.h"
#include "metrics-adapter/prometheus/past/queries.h"
#include "metrics-adapter/prometheus/past/workload_pods.h"
#include "metrics-adapter/prometheus/promql.h"
#include "recommend/inventory/prometheus_inventory.h"

namespace headroom::recommend {
namespace {

namespace promql = metrics::promql;
using inputs::StateReader;
using PastPod = StateReader::PastPod;
using metrics::label_of;
using Answer = metrics::Prometheus::Answer;

constexpr std::string_view kWhat = "the workloads that have no pod now";

Answer ask_since(StateReader& reader, Time from,
                 const std::function<std::string(const std::string&)>& write) {
  metrics::Prometheus& prometheus = reader.prometheus();
  return reader.ask(kWhat, [&](const auto& done) {
    metrics::query_spans(prometheus, write, from, prometheus.now(), done);
  });
}

// For the names of workloads and of what they own. It is empty if all that are named are running.
std::string names_to_look_for(const InventoryWorkloads& running, const Search& search) {
  if (search.named.empty()) return ".+";
  std::vector<std::string> names;
  for (const kube::Reference& one : search.named) {
    const auto is_it = [&](const InventoryWorkloads::value_type& each) {
      return each.first.name == one.name && lowercase(each.first.kind) == lowercase(one.kind);
    };
    if (search.ns.empty() || std::ranges::none_of(running, is_it))
      names.push_back(promql::literally(one.name) + "(-.*)?");
  }
  return join(names, "|");
}

// A custom kind that owns its pods itself, such as a pipeline's run, is mostly made for one run.
std::optional<kube::WorkloadId> lasting_workload_of(const metrics::Owners& owners,
                                                    const kube::WorkloadId& controller) {
  if (controller.kind == "statefulset" || controller.kind == "daemonset") return controller;
  const metrics::Owners::Ancestors ancestors = owners.ancestors_of(controller);
  if (ancestors.guessed || ancestors.recorded.empty()) return ancestors.guessed;
  return ancestors.recorded.back().kind == "job" ? std::nullopt : std::optional(ancestors.recorded.back());
}

// Their own series were there, and are no longer.
std::set<kube::WorkloadId> deleted_of(StateReader& reader, const std::set<std::string>& kinds, Time from) {
  std::set<kube::WorkloadId> deleted;
  for (const std::string kind : {"cronjob", "daemonset", "deployment", "statefulset"}) {
    if (!kinds.contains(kind)) continue;
    const std::string own =
        promql::narrowed(fmt::format("kube_{}_{}", kind, kind == "cronjob" ? "info" : "metadata_generation"),
                         metrics::matchers_in(reader.prometheus().config(), reader.ns()));
    const auto object_of = [&](const kube::Labels& labels) {
      return kube::WorkloadId{label_of(labels, "namespace"), kind, label_of(labels, kind)};
    };
    const auto seen = [&](const std::string& span) {
      return fmt::format("max by (namespace, {}) (max_over_time({}[{}]))", kind, own, span);
    };
    for (const auto& one : ask_since(reader, from, seen)) deleted.insert(object_of(one.labels));
    const size_t failures = reader.notes().size();
    for (const auto& one : ask_since(reader, reader.prometheus().now() - 15min, seen))
      deleted.erase(object_of(one.labels));
    if (reader.notes().size() > failures) return {};
  }
  return deleted;
}

std::optional<PastPod> last_pod_of(StateReader& reader, const std::set<kube::WorkloadId>& controllers,
                                   Time from) {
  const std::string& ns = controllers.begin()->ns;
  std::set<std::string> names;
  for (const kube::WorkloadId& controller : controllers) names.insert(controller.name);
  metrics::Prometheus& prometheus = reader.prometheus();
  const std::string query = fmt::format(
      "max by (pod, owner_kind, owner_name) (count_over_time(kube_pod_owner{{{}}}[1h]))",
      metrics::matchers_in(prometheus.config(), ns, "owner_name=~" + promql::quote(promql::covering(names))));
  std::optional<PastPod> last;
  for (const auto& one : reader.ask(kWhat, [&](const auto& done) {
         prometheus.query_range(query, {from, prometheus.now() + 1h, 1h}, done);
       })) {
    const kube::Labels labels = metrics::folded(one.labels);
    const Time seen = one.points.back().time - 1h;
    if (controllers.contains({ns, label_of(labels, "owner_kind"), label_of(labels, "owner_name")}) &&
        (!last || seen >= last->seen))
      last = {{ns, label_of(labels, "pod")}, seen};
  }
  return last;
}

}  // namespace

std::map<kube::WorkloadId, PastPod> idle_workloads(StateReader& reader, const InventoryWorkloads& running,
                                                   const Search& search) {
  const std::string names = names_to_look_for(running, search);
  if (names.empty()) return {};
  const metrics::PrometheusConfig& config = reader.prometheus().config();
  metrics::Owners owners;
  owners.add(ask_since(reader, search.from, [&](const std::string& span) {
    return metrics::Owners::of_controllers(config, reader.ns(), names, search.named.empty() ? "" : names,
                                           span);
  }));
  const Answer had_pods = ask_since(reader, search.from, [&](const std::string& span) {
    return fmt::format(
        "max by (namespace, owner_kind, owner_name) (max_over_time(kube_pod_owner{{{}}}[{}]))",
        metrics::matchers_in(config, reader.ns(),
                             R"(owner_is_controller!="false",owner_name=~)" + promql::quote(names)),
        span);
  });

  const auto key_of = [&](const kube::WorkloadId& object) {
    return kube::WorkloadId{object.ns, reader.kind_named(object.kind), object.name};
  };
  std::map<kube::WorkloadId, std::set<kube::WorkloadId>> controllers;  // By workload.
  std::set<std::string> kinds;
  for (const auto& [labels, points] : had_pods) {
    const kube::WorkloadId controller{label_of(labels, "namespace"), label_of(labels, "owner_kind"),
                                      label_of(labels, "owner_name")};
    const std::optional<kube::WorkloadId> workload = lasting_workload_of(owners, controller);
    if (!workload || running.contains(key_of(*workload))) continue;
    controllers[*workload].insert(controller);
    kinds.insert(workload->kind);
  }
  const std::set<kube::WorkloadId> deleted =
      search.named.empty() ? deleted_of(reader, kinds, search.from) : std::set<kube::WorkloadId>();
  std::map<kube::WorkloadId, PastPod> idle;
  for (const auto& [workload, its] : controllers) {
    if (deleted.contains(workload)) continue;
    if (const auto last = last_pod_of(reader, its, search.from)) idle[key_of(workload)] = *last;
  }
  return idle;
}

std::set<kube::WorkloadId> idle_workloads_by_name(StateReader& reader, const InventoryWorkloads& running,
                                                  const Search& search) {
  const std::string names = names_to_look_for(running, search);
  if (names.empty()) return {};
  const std::string matchers =
      metrics::matchers_in(reader.prometheus().config(), reader.ns(),
                           fmt::format("pod=~{},{}", promql::quote(names), promql::kRealContainers));
  std::set<kube::WorkloadId> idle;
  for (const auto& [labels, points] : ask_since(reader, search.from, [&](const std::string& span) {
         return fmt::format("max by (namespace, pod) (count_over_time({}{{{}}}[{}]))",
                            promql::kContainerMemory, matchers, span);
       })) {
    // What looks like a DaemonSet's pod, and is gone, was more likely a Job's.
    const kube::Reference owner = guess_owner(label_of(labels, "pod"));
    const kube::WorkloadId key{label_of(labels, "namespace"), owner.kind, owner.name};
    if (!owner.kind.empty() && owner.kind != "DaemonSet" && !running.contains(key)) idle.insert(key);
  }
  return idle;
}

}  // namespace headroom::recommend
