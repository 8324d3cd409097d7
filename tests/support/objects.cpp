#include "tests/support/objects.h"

namespace headroom::test {

kube::Pod make_pod(const std::string& name, const std::string& spec, const std::string& labels) {
  return from_yaml(
      fmt::format("{{metadata: {{name: {0}, uid: {0}, namespace: shop, labels: {{{1}}}}}, spec: {{{2}}}}}",
                  name, labels, spec),
      kube::decode_pod);
}

kube::Node make_node(const std::string& name, const std::string& allocatable, const std::string& spec,
                     const std::string& labels) {
  return from_yaml(fmt::format("{{metadata: {{name: {}, labels: {{{}}}}}, spec: {{{}}}, status: "
                               "{{allocatable: {{pods: 110, {}}}}}}}",
                               name, labels, spec, allocatable),
                   kube::decode_node);
}

kube::Autoscaler make_hpa(const std::string& name, const std::string& spec, const std::string& annotations) {
  const std::string yaml = fmt::format(R"(
metadata: {{name: {0}, uid: {0}, namespace: shop, annotations: {{{1}}}, managedFields: [{{manager: kubectl}}]}}
spec: {{scaleTargetRef: {{apiVersion: apps/v1, kind: Deployment, name: {0}}}, maxReplicas: 100, {2}}})",
                                       name, annotations, spec);
  return from_yaml(yaml,
                   [](JsonView json) { return kube::decode_autoscaler(json, kube::AutoscalerKind::Hpa); });
}

kube::Pod ready_pod(const std::string& name, const std::string& app) {
  static const kube::Pod prototype =
      make_pod("prototype", "containers: [{name: main, resources: {requests: {cpu: 1, memory: 1Gi}}}]");
  kube::Pod pod = prototype;
  pod.meta.key.name = pod.meta.uid = name;
  pod.meta.labels = kube::Labels{{"app", app}};
  pod.phase = kube::PodPhase::Running;
  pod.ready = kube::Readiness::True;
  pod.started = pod.ready_changed = kNow - 1h;
  return pod;
}

std::string cpu_metric(int percent) {
  return fmt::format(
      "{{type: Resource, resource: {{name: cpu, target: {{type: Utilization, averageUtilization: {}}}}}}}",
      percent);
}

std::string external_metric(const std::string& name, const std::string& type, const std::string& amount) {
  return fmt::format("{{type: External, external: {{metric: {{name: {}}}, target: {{type: {}, {}: '{}'}}}}}}",
                     name, type, type == "Value" ? "value" : "averageValue", amount);
}

}  // namespace headroom::test
