#include "operations/pause/pausable.h"

#include "base/formats/json_writer.h"
#include "base/text/text.h"
#include "hpa/key.h"
#include "inputs/cluster/kinds.h"
#include "inputs/cluster/reader.h"

namespace headroom::operations {
namespace {

// Empty before Kubernetes 1.28.
std::string user_name(inputs::RemoteCluster& remote) {
  const Result<std::string> review =
      remote.send({"POST", "/apis/authentication.k8s.io/v1/selfsubjectreviews",
                   R"({"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"})"});
  const auto name = [](JsonView json) { return json["status"]["userInfo"]["username"].string(); };
  return decode_reply(review, name).value_or("");
}

std::optional<std::string> applied_from_manifest(JsonView object) {
  for (const JsonView entry : object["metadata"]["managedFields"].items()) {
    std::string manager = entry["manager"].string();
    const bool applies = entry["operation"].view() == "Apply" || manager == "kubectl-client-side-apply" ||
                         manager.starts_with("helm") || manager.starts_with("argocd");
    if (!applies) continue;
    for (const auto& [field, owned] : entry["fieldsV1"]["f:metadata"]["f:annotations"].fields()) {
      if (field.starts_with("f:") && kube::is_pause_annotation(field.substr(2))) return manager;
    }
  }
  return std::nullopt;
}

// The result points to `kind`.
Pausable decode_pausable(JsonView json, const kube::ApiResource& kind) {
  const kube::ObjectKey key = kube::decode_key(json);
  Pausable pausable{.kind = &kind, .path = kind.path(key), .applied_by = applied_from_manifest(json)};
  if (kind.kind == kube::kVerticalAutoscalers.kind) {
    pausable.vpa = kube::decode_vertical_autoscaler(json);
  } else {
    using enum kube::AutoscalerKind;
    pausable.autoscaler = kube::decode_autoscaler(json, pausable.is_hpa() ? Hpa : Autoscaler);
  }
  pausable.text = pausable.vpa ? "vpa/" + key.name : hpa::key_of(*pausable.autoscaler).text();
  return pausable;
}

bool is_meant(JsonView json, const kube::ApiResource& kind, const kube::Reference& named) {
  const auto is_named = [&](std::string_view its_kind, JsonView name) {
    return its_kind == named.kind && name.view() == named.name;
  };
  const JsonView target =
      json["spec"][kind.kind == kube::kVerticalAutoscalers.kind ? "targetRef" : "scaleTargetRef"];
  return is_named(kind.kind, json["metadata"]["name"]) || is_named(target["kind"].view(), target["name"]);
}

}  // namespace

kube::Pause new_pause(inputs::RemoteCluster& remote, std::optional<int32_t> replicas, Duration length) {
  const Time now = std::chrono::floor<std::chrono::seconds>(remote.loop().now());
  kube::Pause pause{.replicas = replicas, .by = user_name(remote), .since = now};
  if (length > 0s) pause.until = std::chrono::ceil<std::chrono::seconds>(now + length);
  if (pause.by.empty()) pause.by = kube::kFieldManager;
  return pause;
}

// A merge patch under Headroom's own field manager: Flux undoes what kubectl's managers wrote, and every
// GitOps tool leaves other managers' fields alone.
Result<> set_pause(inputs::RemoteCluster& remote, const std::string& path, const kube::Pause* pause) {
  const kube::Pause given = pause == nullptr ? kube::Pause() : *pause;
  const auto time_of = [](const std::optional<Time>& time) {
    return time ? Json(format_time(*time)) : Json();
  };
  const Json annotations{
      // An end implies it. Left behind, it would make a later `kubectl annotate` of it no change at all.
      {kube::kPausedAnnotation, pause == nullptr || given.until ? Json() : Json("true")},
      {kube::kPausedReplicasAnnotation, given.replicas ? Json(std::to_string(*given.replicas)) : Json()},
      {kube::kPausedUntilAnnotation, time_of(given.until)},
      {kube::kPausedByAnnotation, given.by.empty() ? Json() : Json(given.by)},
      {kube::kPausedAtAnnotation, time_of(given.since)}};
  const Json patch{{"metadata", {{"annotations", annotations}}}};
  return remote.send({"PATCH", path, to_text(patch), kube::kMergePatch}).map([](const std::string&) {});
}

Result<Pausables> find_pausables(inputs::RemoteCluster& remote, const std::string& ns,
                                 const std::string& named) {
  const Result<kube::Reference> meant = inputs::parse_object(named).and_then(
      [&](const kube::Reference& parsed) { return inputs::resolve_kind(remote, parsed); });
  if (!meant) return fail(meant.error());
  Pausables all;
  inputs::ClusterReader reader(remote, ns);
  for (const kube::ApiResource* kind : {&kube::kHpas, &kube::kAutoscalers, &kube::kVerticalAutoscalers}) {
    reader.list(*kind, [&](JsonView json) {
      if (try_decode([&] { return is_meant(json, *kind, *meant); }) == true)
        all.found.push_back(decode_pausable(json, *kind));
    });
    if (const Result<> listed = reader.outcome(); !listed) return fail(listed.error());
  }
  for (const inputs::ClusterReader::Gap& gap : reader.gaps()) all.unlisted.push_back(gap.error.message);
  if (!all.found.empty()) return all;
  if (!all.unlisted.empty()) return fail(Error{join(all.unlisted, "; ")});
  return fail(
      "no HPA, Autoscaler or VPA in namespace {} is for {}; `headroom status -A` lists the workloads that "
      "have one",
      ns, inputs::workload_text(meant->kind, meant->name));
}

Result<Pausable> read_again(inputs::RemoteCluster& remote, const Pausable& pausable) {
  return decode_reply(remote.get(pausable.path),
                      [&](JsonView json) { return decode_pausable(json, *pausable.kind); });
}

}  // namespace headroom::operations
