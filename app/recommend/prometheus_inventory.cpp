#include "app/recommend/prometheus_inventory.h"

#include "metrics-adapter/prometheus/promql.h"

namespace headroom::app::recommend {
namespace {

namespace promql = metrics::promql;

// One series of the present.
struct Fact {
  const kube::Labels& labels;
  double value;

  std::string operator[](const std::string& label) const {
    const auto found = labels.find(label);
    return found == labels.end() ? "" : found->second;
  }
  kube::ObjectKey pod() const { return {(*this)["namespace"], (*this)["pod"]}; }

  std::optional<kube::Reference> owner() const {
    if ((*this)["owner_is_controller"] == "false" || (*this)["owner_name"].empty() ||
        (*this)["owner_name"] == "<none>")
      return std::nullopt;
    return kube::Reference{"", (*this)["owner_kind"], (*this)["owner_name"]};
  }

  std::optional<Resource> resource(const std::string& label) const {
    for (const Resource resource : kResources) {
      if ((*this)[label] == vpa::name_of(resource)) return resource;
    }
    return std::nullopt;
  }
};

// After a failure it asks nothing more.
class Reader {
 public:
  Reader(RealLoop& loop, metrics::Prometheus& prometheus, const std::string& ns)
      : loop_(loop),
        prometheus_(prometheus),
        in_namespace_(ns.empty() ? "" : promql::one_of("namespace", {ns})) {}

  void each(std::string_view series, const std::function<void(const Fact&)>& take) {
    if (!outcome_) return;
    const std::string query =
        promql::narrowed(promql::narrowed(series, in_namespace_), prometheus_.config().scope);
    const auto answer = wait_for<metrics::Prometheus::Answer>(
        loop_, [&](const auto& done) { prometheus_.query_at(query, loop_.now(), done); });
    outcome_ = answer.map([&](const metrics::Prometheus::Answer& all) {
      for (const auto& [labels, points] : all) take({labels, points.back().value});
    });
  }

  Result<Workloads> workloads_of(const Inventory& inventory) const {
    return outcome_.map([&] { return inventory.workloads(); });
  }

 private:
  RealLoop& loop_;
  metrics::Prometheus& prometheus_;
  std::string in_namespace_;
  Result<> outcome_;
};

void read_containers(Reader& reader, Inventory& inventory) {
  const auto add = [&](const Fact& fact, bool sidecar) {
    inventory.pods[fact.pod()].containers[fact["container"]] = {sidecar, Size()};
  };
  reader.each("kube_pod_container_info", [&](const Fact& fact) { add(fact, false); });
  reader.each(R"(kube_pod_init_container_info{restart_policy="Always"})",
              [&](const Fact& fact) { add(fact, true); });
  reader.each(
      R"re({__name__=~"kube_pod_(init_)?container_resource_(requests|limits)"})re", [&](const Fact& fact) {
        const std::string metric = fact["__name__"];
        Containers& containers = inventory.pods[fact.pod()].containers;
        const std::optional<Resource> resource = fact.resource("resource");
        if (!resource || (metric.starts_with("kube_pod_init") && !containers.contains(fact["container"])))
          return;
        std::optional<Size>& size = containers[fact["container"]].size;
        if (!size) size.emplace();
        (metric.ends_with("limits") ? size->limits : size->requests)[*resource] = fact.value;
      });
}

void read_owners(Reader& reader, Inventory& inventory) {
  for (auto& [name, pod] : inventory.pods) pod.owner = guess_owner(name.name);
  reader.each("kube_pod_owner", [&](const Fact& fact) {
    inventory.pods[fact.pod()].owner = fact.owner().value_or(kube::Reference());
  });
  // Where ReplicaSets are not exported, most are those of Deployments.
  for (const auto& [name, pod] : inventory.pods) {
    if (const kube::Reference guessed = guess_owner(name.name);
        pod.owner.kind == "ReplicaSet" && guessed.kind == "Deployment")
      inventory.owners[{name.ns, pod.owner.kind, pod.owner.name}] = guessed;
  }
  const auto add = [&](const Fact& fact, const std::string& kind, const std::string& label) {
    const WorkloadKey key{fact["namespace"], kind, fact[label]};
    inventory.owners[key] = fact.owner().value_or(kube::Reference{"", kind, key.name});
  };
  reader.each("kube_replicaset_owner", [&](const Fact& fact) { add(fact, "ReplicaSet", "replicaset"); });
  reader.each("kube_job_owner", [&](const Fact& fact) { add(fact, "Job", "job_name"); });
}

void read_targets(Reader& reader, Inventory& inventory) {
  std::map<kube::ObjectKey, WorkloadKey> targets;
  const auto hpa = [](const Fact& fact) {
    return kube::ObjectKey{fact["namespace"], fact["horizontalpodautoscaler"]};
  };
  reader.each("kube_horizontalpodautoscaler_info", [&](const Fact& fact) {
    targets[hpa(fact)] = {fact["namespace"], fact["scaletargetref_kind"], fact["scaletargetref_name"]};
  });
  reader.each(R"(kube_horizontalpodautoscaler_spec_target_metric{metric_target_type="utilization"})",
              [&](const Fact& fact) {
                if (const std::optional<Resource> resource = fact.resource("metric_name"))
                  inventory.utilization_targets[{targets[hpa(fact)], ""}][*resource] = fact.value / 100;
              });
}

}  // namespace

Result<Workloads> workloads_from_state_metrics(RealLoop& loop, metrics::Prometheus& prometheus,
                                               const std::string& ns) {
  Reader reader(loop, prometheus, ns);
  Inventory inventory;
  read_containers(reader, inventory);
  if (inventory.pods.empty()) return reader.workloads_of(inventory);
  read_owners(reader, inventory);
  read_targets(reader, inventory);
  reader.each("kube_pod_created", [&](const Fact& fact) {
    inventory.pods[fact.pod()].created = Time(from_seconds(std::clamp(fact.value, 0.0, 1e12)));
  });
  reader.each(R"(kube_pod_status_phase{phase=~"Succeeded|Failed"})",
              [&](const Fact& fact) { inventory.pods[fact.pod()].ended |= fact.value > 0; });
  return reader.workloads_of(inventory);
}

Result<Workloads> workloads_from_pod_names(RealLoop& loop, metrics::Prometheus& prometheus,
                                           const std::string& ns) {
  Reader reader(loop, prometheus, ns);
  Inventory inventory;
  reader.each(promql::narrowed("container_memory_working_set_bytes", promql::kRealContainers),
              [&](const Fact& fact) {
                Inventory::Pod& pod = inventory.pods[fact.pod()];
                pod.owner = guess_owner(fact["pod"]);
                pod.containers.try_emplace(fact["container"]);
              });
  return reader.workloads_of(inventory);
}

}  // namespace headroom::app::recommend
