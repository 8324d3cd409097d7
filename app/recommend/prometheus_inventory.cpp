#include "app/recommend/prometheus_inventory.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "metrics-adapter/prometheus/promql.h"

namespace headroom::app::recommend {
namespace {

namespace promql = metrics::promql;
using vpa::Resource;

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

  kube::Quantity quantity() const {
    return kube::Quantity::from_milli(std::llround(std::clamp(value, 0.0, 1e15) * 1000));
  }
  int32_t count() const { return static_cast<int32_t>(std::clamp(value, 0.0, 1e9)); }

  std::optional<Resource> resource(const std::string& label) const {
    for (const Resource resource : vpa::kResources) {
      if ((*this)[label] == vpa::name_of(resource)) return resource;
    }
    return std::nullopt;
  }
};

// After a failure of what it cannot do without, it asks nothing more.
class Reader {
 public:
  using Take = std::function<void(const Fact&)>;

  Reader(RealLoop& loop, metrics::Prometheus& prometheus, const std::string& ns)
      : loop_(loop),
        prometheus_(prometheus),
        in_namespace_(ns.empty() ? "" : promql::one_of("namespace", {ns})) {}

  void need(std::string_view series, const Take& take) {
    if (outcome_) outcome_ = ask(series, take);
  }

  void each(std::string_view series, const Take& take) {
    if (!outcome_) return;
    if (const Result<> asked = ask(series, take); !asked)
      notes_.push_back(
          fmt::format("{} cannot be read: {}", series.substr(0, series.find('{')), asked.error().message));
  }

  Result<Workloads> workloads_of(const Inventory& inventory) const {
    return outcome_.map([&] { return inventory.workloads(); });
  }

  const std::vector<std::string>& notes() const { return notes_; }

 private:
  Result<> ask(std::string_view series, const Take& take) {
    const std::string query =
        promql::narrowed(promql::narrowed(series, in_namespace_), prometheus_.config().scope);
    const auto answer = wait_for<metrics::Prometheus::Answer>(
        loop_, [&](const auto& done) { prometheus_.query_at(query, loop_.now(), done); });
    return answer.map([&](const metrics::Prometheus::Answer& all) {
      for (const auto& [labels, points] : all) take({labels, points.back().value});
    });
  }

  RealLoop& loop_;
  metrics::Prometheus& prometheus_;
  std::string in_namespace_;
  Result<> outcome_;
  std::vector<std::string> notes_;
};

kube::Container& container_of(Inventory& inventory, const Fact& fact, bool is_init) {
  kube::PodShape& pod = inventory.pods[fact.pod()].shape;
  std::vector<kube::Container>& all = is_init ? pod.init_containers : pod.containers;
  const auto found = std::ranges::find(all, fact["container"], &kube::Container::name);
  return found != all.end() ? *found : all.emplace_back(kube::Container{fact["container"]});
}

// Sizes that fail to load must not pass for sizes that are not set, so then none counts as known.
void read_containers(Reader& reader, Inventory& inventory) {
  const auto add = [&](const Fact& fact, bool is_init) {
    kube::Container& container = container_of(inventory, fact, is_init);
    container.sidecar = fact["restart_policy"] == "Always";
    container.heap = kube::heap_of_image(fact[fact["image_spec"].empty() ? "image" : "image_spec"]);
  };
  reader.need("kube_pod_container_info", [&](const Fact& fact) { add(fact, false); });
  reader.each("kube_pod_init_container_info", [&](const Fact& fact) { add(fact, true); });
  const size_t failures = reader.notes().size();
  for (const bool is_init : {false, true}) {
    for (const auto& side :
         {std::pair("requests", &kube::Container::requests), {"limits", &kube::Container::limits}}) {
      reader.each(fmt::format("kube_pod_{}container_resource_{}", is_init ? "init_" : "", side.first),
                  [&](const Fact& fact) {
                    if (fact.resource("resource"))
                      (container_of(inventory, fact, is_init).*side.second)[fact["resource"]] =
                          fact.quantity();
                  });
    }
  }
  inventory.sizes_known = reader.notes().size() == failures;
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

// Only recent versions of kube-state-metrics name the container of a target, or give tolerances.
kube::MetricSpec metric_of(const Fact& fact) {
  const bool is_resource = fact.resource("metric_name").has_value();
  kube::MetricSpec metric{.id = {kube::MetricType::External, fact["metric_name"]}};
  // A scrape may have put the exporter's own container in the label `container`.
  const std::string container = fact[fact["exported_container"].empty() ? "container" : "exported_container"];
  if (is_resource) metric.id.type = kube::MetricType::Resource;
  if (is_resource && !container.empty() && container.find("kube-") != 0)
    metric.id = {kube::MetricType::ContainerResource, fact["metric_name"], container};
  if (fact["metric_target_type"] == "utilization") {
    metric.target.utilization = fact.count();
  } else {
    metric.target_type = kube::TargetType::AverageValue;
    metric.target.average_value = fact.quantity();
  }
  return metric;
}

void read_autoscalers(Reader& reader, Inventory& inventory) {
  std::map<kube::ObjectKey, kube::AutoscalerSpec> specs;
  const auto each = [&](std::string_view name,
                        const std::function<void(const Fact&, kube::AutoscalerSpec&)>& take) {
    reader.each(fmt::format("kube_horizontalpodautoscaler_{}", name), [&](const Fact& fact) {
      const auto spec = specs.try_emplace({fact["namespace"], fact["horizontalpodautoscaler"]},
                                          kube::AutoscalerSpec{.max_replicas = INT32_MAX});
      take(fact, spec.first->second);
    });
  };
  each("info", [](const Fact& fact, auto& spec) {
    spec.target = {fact["scaletargetref_api_version"], fact["scaletargetref_kind"],
                   fact["scaletargetref_name"]};
  });
  if (specs.empty()) return;
  each("spec_min_replicas", [](const Fact& fact, auto& spec) { spec.min_replicas = fact.count(); });
  each("spec_max_replicas",
       [](const Fact& fact, auto& spec) { spec.max_replicas = std::max(1, fact.count()); });
  each("spec_target_metric", [](const Fact& fact, auto& spec) {
    const kube::MetricSpec metric = metric_of(fact);
    if (fact.value > 0 && std::ranges::count(spec.metrics, metric) == 0) spec.metrics.push_back(metric);
  });
  for (const auto& way : {std::pair("up", &kube::Behavior::up), {"down", &kube::Behavior::down}}) {
    each(fmt::format("spec_behavior_scale_{}_tolerance", way.first), [&](const Fact& fact, auto& spec) {
      if (!spec.behavior) spec.behavior = kube::default_behavior();
      (*spec.behavior.*way.second).tolerance = fact.quantity();
    });
  }
  for (auto& [key, spec] : specs) {
    inventory.autoscalers.push_back(
        std::make_shared<kube::Autoscaler>(kube::Autoscaler{.meta = {key}, .spec = std::move(spec)}));
  }
}

void read_limit_ranges(Reader& reader, Inventory& inventory) {
  std::map<kube::ObjectKey, kube::LimitRange> ranges;
  reader.each(R"(kube_limitrange{type=~"Container|Pod"})", [&](const Fact& fact) {
    kube::LimitRange& range = ranges[{fact["namespace"], fact["limitrange"]}];
    kube::LimitRange::Rule& rule = fact["type"] == "Pod" ? range.pod : range.container;
    for (const auto& [constraint, amounts] : {std::pair("min", &rule.min),
                                              {"max", &rule.max},
                                              {"maxLimitRequestRatio", &rule.max_ratio},
                                              {"default", &rule.defaults.limits},
                                              {"defaultRequest", &rule.defaults.requests}}) {
      if (fact["constraint"] == constraint && fact.resource("resource"))
        (*amounts)[fact["resource"]] = fact.quantity();
    }
  });
  for (auto& [key, range] : ranges) {
    range.meta.key = key;
    inventory.limit_ranges[key.ns].push_back(std::make_shared<kube::LimitRange>(std::move(range)));
  }
}

Tags tags_of(const Fact& fact) {
  constexpr std::string_view kPrefix = "label_";
  Tags tags{.opted_out = fact["annotation_headroom_dev_recommend"] == "off"};
  for (const auto& [name, value] : fact.labels) {
    if (name.starts_with(kPrefix)) tags.labels[name.substr(kPrefix.size())] = value;
  }
  return tags;
}

void read_tags(Reader& reader, Inventory& inventory) {
  for (auto& [name, pod] : inventory.pods) pod.tags.exported = true;
  for (const char* series : {"labels", R"(annotations{annotation_headroom_dev_recommend="off"})"}) {
    reader.each(fmt::format("kube_pod_{}", series),
                [&](const Fact& fact) { inventory.pods[fact.pod()].tags.add(tags_of(fact)); });
    for (const std::string kind : {"Deployment", "StatefulSet", "DaemonSet", "CronJob"}) {
      reader.each(fmt::format("kube_{}_{}", lowercase(kind), series), [&](const Fact& fact) {
        inventory.objects[{fact["namespace"], kind, fact[lowercase(kind)]}].tags.add(tags_of(fact));
      });
    }
  }
}

}  // namespace

Result<Workloads> workloads_from_state_metrics(RealLoop& loop, metrics::Prometheus& prometheus,
                                               const std::string& ns, std::vector<std::string>& notes) {
  Reader reader(loop, prometheus, ns);
  Inventory inventory;
  read_containers(reader, inventory);
  if (inventory.pods.empty()) return reader.workloads_of(inventory);
  read_owners(reader, inventory);
  read_autoscalers(reader, inventory);
  read_limit_ranges(reader, inventory);
  read_tags(reader, inventory);
  reader.each("kube_pod_created", [&](const Fact& fact) {
    inventory.pods[fact.pod()].created = Time(from_seconds(std::clamp(fact.value, 0.0, 1e12)));
  });
  reader.each(R"(kube_pod_status_phase{phase=~"Succeeded|Failed"})",
              [&](const Fact& fact) { inventory.pods[fact.pod()].ended |= fact.value > 0; });
  std::ranges::copy(reader.notes(), std::back_inserter(notes));
  return reader.workloads_of(inventory);
}

Result<Workloads> workloads_from_pod_names(RealLoop& loop, metrics::Prometheus& prometheus,
                                           const std::string& ns) {
  Reader reader(loop, prometheus, ns);
  Inventory inventory{.sizes_known = false};
  reader.need(promql::narrowed("container_memory_working_set_bytes", promql::kRealContainers),
              [&](const Fact& fact) {
                inventory.pods[fact.pod()].owner = guess_owner(fact["pod"]);
                container_of(inventory, fact, false).heap = kube::heap_of_image(fact["image"]);
              });
  return reader.workloads_of(inventory);
}

}  // namespace headroom::app::recommend
