#include "inputs/manifests/workloads.h"

#include <algorithm>
#include <map>

#include "base/text/text.h"
#include "hpa/conversion.h"
#include "inputs/manifests/admission.h"
#include "kube/objects/lending.h"
#include "kube/objects/policy.h"

namespace headroom::inputs {
namespace {

// Another project's object may have anything in any field.
JsonView find_path(JsonView json, std::initializer_list<std::string_view> path) {
  for (const std::string_view field : path) json = json.is_object() ? json[field] : JsonView();
  return json;
}

// A ReplicationController's selector is a plain map, and some custom kinds follow it.
kube::Scale decode_scale(const Document& document) {
  const JsonView spec = document.json["spec"];
  const JsonView selector = spec["selector"];
  const std::string group = document.id.group();
  if (group == kube::kDeployments.group || selector["matchLabels"] || selector["matchExpressions"]) {
    allow_only(selector, "matchLabels matchExpressions");
    return kube::decode_workload(document.json);
  }
  kube::Scale scale = kube::decode_replication_controller(document.json);
  if (group.empty() && selector.fields().empty()) {
    scale.selector = kube::decode_label_map(spec["template"]["metadata"]["labels"]);
  }
  return scale;
}

kube::Pod admit_template(const Document& document, const Admission& admission) {
  const kube::Pod admitted = admission.admit(document.ns, document.json["spec"]["template"]);
  return {.meta = {.key = {document.ns, document.id.name},
                   .labels = admitted.meta.labels,
                   .controller = document.id},
          .shape = admitted.shape,
          .node_name = admitted.node_name};
}

bool is_custom_workload(const Document& document) {
  const std::string& kind = document.id.kind;
  return document.id.group().find('.') != std::string::npos && !kind.ends_with("DaemonSet") &&
         !kind.ends_with("Job") && has_pod_template(document) && makes_pods(document);
}

std::string why_no_workload(const Document& document) {
  if (const std::optional<kube::Reference> source = workload_ref_of(document);
      source && !has_pod_template(document))
    return fmt::format("its workloadRef names {} {}, which is missing or has no pod template",
                       one_line(source->kind), quote(source->name));
  for (const kube::ApiResource& kind :
       {kube::kDeployments, kube::kStatefulSets, kube::kReplicaSets, kube::kReplicationControllers}) {
    const bool is_built_in = document.id.group().find('.') == std::string::npos;
    if (is_built_in && lowercase(kind.kind) == lowercase(document.id.kind))
      return fmt::format("the API server takes it only as apiVersion: {}, kind: {}", kind.api_version(),
                         kind.kind);
  }
  return makes_pods(document) ? "it has no replicas to scale" : "it has no pod template";
}

std::string name_of(const Skipped& one) {
  return one_line(fmt::format("{} {}/{}", one.id.kind, one.ns, one.id.name));
}

}  // namespace

bool has_pod_template(const Document& document) {
  const JsonView spec = document.json["spec"];
  return spec.is_object() && spec["template"] && spec["selector"].is_object();
}

bool makes_pods(const Document& document) {
  return find_path(document.json, {"spec", "template", "spec", "containers"}) ||
         find_path(document.json, {"spec", "jobTemplate"}) || workload_ref_of(document);
}

bool has_applied_pods(const std::vector<Document>& documents) {
  return std::ranges::any_of(documents, [](const Document& one) { return one.pod != nullptr; });
}

bool lacks_pods(const Document& document, bool files_have_applied_pods) {
  return makes_pods(document) && !(files_have_applied_pods && find_path(document.json, {"metadata", "uid"}));
}

Result<> try_custom_workload(const Document& document, const std::function<void()>& add) {
  return is_custom_workload(document) ? try_decode(add) : fail(Error{why_no_workload(document)});
}

kube::ApiResource resource_of(const kube::Reference& id) {
  // Only a custom kind's definition has its plural. Nothing here builds a path from it, so a guess serves.
  return {id.group(), std::string(split(id.api_version, '/').back()), lowercase(id.kind) + "s", id.kind};
}

WorkloadManifest admit_workload(const Document& document, const Admission& admission) {
  const JsonView spec = document.json["spec"];
  if (!spec["template"]) document.json.reject("spec.template is required");
  if (document.id.kind == kube::kStatefulSets.kind)
    check_name(document.json["metadata"], "name", NameRule::Label);

  kube::Scale scale = decode_scale(document);
  scale.status_replicas = 0;
  if (scale.replicas < 0) spec["replicas"].reject("must not be negative");
  if (!scale.selector) throw DecodeError(scale.selector.error().message);
  if (scale.selector->empty()) spec.reject("selector is required, and must not be empty");

  const kube::Pod pod = admit_template(document, admission);
  if (!scale.selector->matches(*pod.meta.labels)) {
    spec["selector"].reject(
        fmt::format("{} does not match the template's labels", quote(scale.selector->text())));
  }
  return {resource_of(document.id), std::move(scale), pod};
}

bool is_offline_job(const Document& document) {
  return document.id.kind == "Job" && document.id.group() == "batch" &&
         document.json["spec"]["template"]["metadata"]["labels"][kube::kClassLabel].view() == "offline";
}

JobManifest admit_job(const Document& document, const Admission& admission) {
  const JsonView spec = document.json["spec"];
  JobManifest job{admit_template(document, admission), spec["parallelism"].int32(1)};
  job.completions = spec["completions"].int32(job.parallelism);
  if (std::min(job.parallelism, job.completions) < 0)
    spec.reject("parallelism and completions must not be negative");
  if (std::min(job.parallelism, job.completions) > kMostReplicas)
    spec["parallelism"].reject(fmt::format("the simulator's limit is {}", kMostReplicas));
  if (const JsonView text = document.json["metadata"]["annotations"][JobManifest::kRunTimeAnnotation]) {
    job.run_time = text.value_or_reject(parse_duration(text.view()));
    if (job.run_time <= 0s) text.reject("it must be above zero");
  }
  return job;
}

std::optional<KedaTarget> keda_target_of(const Document& document) {
  const bool is_scaled_object = document.id.kind == "ScaledObject" && document.id.group() == "keda.sh";
  if (!is_scaled_object && document.id.kind != kube::kHpas.kind) return std::nullopt;
  const std::string name = is_scaled_object ? document.id.name : hpa::scaled_object_of(document.json);
  if (name.empty()) return std::nullopt;
  kube::Reference target = kube::decode_reference(document.json["spec"]["scaleTargetRef"]);
  if (target.kind.empty()) target.kind = kube::kDeployments.kind;
  if (target.api_version.empty()) target.api_version = kube::kDeployments.api_version();
  return KedaTarget{name, target};
}

bool is_target(const WorkloadManifest& workload, const std::string& ns, const kube::Reference& reference) {
  const kube::ObjectKey& key = workload.scale.meta.key;
  return key.name == reference.name && key.ns == ns && workload.resource.kind == reference.kind &&
         workload.resource.group == reference.group();
}

std::string some_of(std::vector<std::string> names) {
  if (const size_t count = names.size(); count > kMostNamed) {
    names.resize(kMostNamed);
    names.push_back(fmt::format("and {} more", count - kMostNamed));
  }
  return join(names, ", ");
}

std::vector<std::string> notes_on(const std::vector<Skipped>& skipped, bool has_nodes) {
  std::map<std::string, int> by_kind;
  std::vector<std::string> with_pods;
  std::vector<std::string> quotas;
  for (const Skipped& one : skipped) {
    ++by_kind[one_line(one.id.kind)];
    if (has_nodes && one.makes_pods) with_pods.push_back(name_of(one));
    if (one.id.kind == kube::kResourceQuotas.kind) quotas.push_back(name_of(one));
  }
  std::vector<std::string> counts;
  for (const auto& [kind, count] : by_kind) counts.push_back(fmt::format("{} {}", count, kind));
  std::vector<std::string> notes;
  if (!counts.empty()) notes.push_back("skipped what this command has no use for: " + join(counts, ", "));
  if (!with_pods.empty())
    notes.push_back("no pods are made for these, so nodes may have less room than is shown: " +
                    some_of(with_pods));
  if (!quotas.empty())
    notes.push_back("these are not enforced, so a cluster may run fewer pods than are shown: " +
                    some_of(quotas));
  return notes;
}

std::string skipped_text(const std::vector<Skipped>& skipped, const std::string& name) {
  std::string text;
  for (const Skipped& one : skipped) {
    if (one.id.name == name) text += fmt::format("; {} is skipped: {}", name_of(one), one.reason);
  }
  return text;
}

}  // namespace headroom::inputs
