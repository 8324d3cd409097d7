#include "colocation/api/manifests.h"

#include "base/formats/json_writer.h"
#include "kube/objects/api_resource.h"

namespace headroom::colocation {
namespace {

// If Headroom is gone, a placeholder gives up its node by itself, this long after the replicas were due.
constexpr Duration kLongestOverstay = 1h;

// Huge pages and extended resources need a limit that equals the request.
Json container_like(const kube::PodShape& shape, const std::string& image) {
  const kube::ResourceList room = kube::effective_requests(shape);
  return {{"name", "placeholder"},
          {"image", image},
          {"resources", kube::encode_requirements({room, room})},
          {"securityContext", {{"allowPrivilegeEscalation", false}, {"capabilities", {{"drop", {"ALL"}}}}}}};
}

}  // namespace

Json owned_by(const kube::ApiResource& kind, const kube::ObjectMeta& owner) {
  return Json::array({{{"apiVersion", kind.api_version()},
                       {"kind", kind.kind},
                       {"name", owner.key.name},
                       {"uid", owner.uid}}});
}

Json manifest_of(const kube::PriorityClass& priority_class) {
  return {{"metadata", {{"name", priority_class.meta.key.name}, {"labels", *priority_class.meta.labels}}},
          {"value", priority_class.value},
          {"preemptionPolicy", priority_class.may_preempt ? "PreemptLowerPriority" : "Never"},
          {"description", fmt::format("Kept by Headroom, as the ConfigMap {} says.", kConfigName)}};
}

Json manifest_of(const Placeholder& placeholder, const Json& example, const Config& config,
                 const kube::ObjectMeta& owner) {
  kube::Labels labels = kMadeByHeadroom;
  labels[kPlaceholderLabel] = placeholder.workload;
  Json pod{
      {"metadata",
       {{"name", placeholder.name},
        {"labels", labels},
        {"annotations", {{"headroom.dev/stands-in-for", placeholder.example->meta.key.text()}}},
        {"ownerReferences", owned_by(kube::kConfigMaps, owner)}}},
      {"spec",
       {{"priorityClassName", kPlaceholderClass},
        {"terminationGracePeriodSeconds", 0},
        {"activeDeadlineSeconds", (config.placeholders_ahead + kLongestOverstay) / 1s},
        {"automountServiceAccountToken", false},
        {"enableServiceLinks", false},
        {"securityContext",
         {{"runAsNonRoot", true}, {"runAsUser", 65535}, {"seccompProfile", {{"type", "RuntimeDefault"}}}}},
        {"containers",
         Json::array({container_like(*placeholder.example->shape, config.placeholder_image)})}}}};
  for (const char* field :
       {"/spec/schedulerName", "/spec/nodeSelector", "/spec/tolerations", "/spec/affinity/nodeAffinity"}) {
    if (const Json::json_pointer path(field); example.contains(path)) pod[path] = example.at(path);
  }
  return pod;
}

Json copy_of(const ConfigObject& original) {
  return {{"apiVersion", "v1"},
          {"kind", kube::kConfigMaps.kind},
          {"metadata",
           {{"name", kLastGoodName},
            {"labels", kMadeByHeadroom},
            {"annotations", {{"headroom.dev/format-version", "1"}}},
            {"ownerReferences", owned_by(kube::kConfigMaps, original.meta)}}},
          {"data", Json::parse(original.data)}};
}

}  // namespace headroom::colocation
