#include "insight/monitoring/symptoms.h"

#include "base/wording.h"
#include "insight/accounts.h"
#include "insight/anomalies/anomaly.h"
#include "insight/workloads/status.h"
#include "kube/objects/api_resource.h"

namespace headroom::insight {
namespace {

const AlertRule* rule_for(Trouble::Kind kind) {
  switch (kind) {
    case Trouble::Kind::AtMaximum:
      return &kAtMaximum;
    case Trouble::Kind::NoMetrics:
      return &kWithoutMetrics;
    case Trouble::Kind::NoRoom:
      return &kReplicasDoNotFit;
    case Trouble::Kind::PoorForecast:
      return &kForecastPoor;
    default:
      return nullptr;
  }
}

const AlertRule* rule_for(Anomaly::Kind kind) {
  if (kind == Anomaly::Kind::GrowingMemory) return &kMemoryOnlyGrows;
  return kind == Anomaly::Kind::UnlikeSiblings ? &kPodUnlikeSiblings : &kUsageOutsideBand;
}

// From hpa/NAME or autoscaler/NAME.
std::optional<kube::Reference> autoscaler_named(const std::string& object) {
  if (!object.starts_with("hpa/") && !object.starts_with("autoscaler/")) return std::nullopt;
  const kube::ApiResource& kind = object.starts_with("hpa/") ? kube::kHpas : kube::kAutoscalers;
  return kube::Reference{kind.api_version(), kind.kind, object.substr(object.find('/') + 1)};
}

Symptom on_node(const AlertRule& rule, const std::string& node, std::string message) {
  return {&rule, {"Node", {"", node}}, {"v1", "Node", node}, std::move(message)};
}

}  // namespace

std::vector<Symptom> node_symptoms(const Accounts& accounts) {
  std::vector<Symptom> symptoms;
  for (const auto& [name, node] : accounts.nodes) {
    if (const double share = node.utilisation(&Load::cores).value_or(0); share > kNodeCpuThreshold) {
      symptoms.push_back(on_node(kNodeCpuHigh, name,
                                 fmt::format("CPU use is at {} of the {} cores that are allocatable",
                                             percent(share), fmt::format("{:g}", node.allocatable.cores))));
    }
    if (const double share = node.utilisation(&Load::bytes).value_or(0); share > kNodeMemoryThreshold) {
      symptoms.push_back(on_node(kNodeMemoryHigh, name,
                                 fmt::format("Memory use is at {} of the {} that is allocatable",
                                             percent(share), bytes_text(node.allocatable.bytes))));
    }
  }
  return symptoms;
}

std::optional<Symptom> symptom_of(const WorkloadId& workload, const Trouble& trouble) {
  const AlertRule* rule = rule_for(trouble.kind);
  const std::optional<kube::Reference> autoscaler = autoscaler_named(trouble.object);
  if (rule == nullptr || !autoscaler) return std::nullopt;
  return Symptom{rule,
                 {workload.kind, {workload.ns, workload.name}},
                 *autoscaler,
                 fmt::format("{}: {}", trouble.object, trouble.message)};
}

Symptom symptom_of(const Anomaly& anomaly) {
  return {rule_for(anomaly.kind),
          {anomaly.workload.kind, {anomaly.ns, anomaly.workload.name}},
          anomaly.workload,
          anomaly.message};
}

}  // namespace headroom::insight
