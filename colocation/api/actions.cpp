#include "colocation/api/actions.h"

#include <cmath>

#include "base/async/pacing.h"
#include "base/formats/json_writer.h"
#include "base/http/message.h"
#include "base/http/url.h"
#include "colocation/api/heartbeat.h"
#include "colocation/upkeep/plans.h"
#include "kube/client/calls.h"
#include "kube/objects/api_resource.h"
#include "kube/objects/lending.h"

namespace headroom::colocation {
namespace {

const kube::ApiResource kRoles{"rbac.authorization.k8s.io", "v1", "clusterroles", "ClusterRole"};
const kube::ApiResource kBindings{"rbac.authorization.k8s.io", "v1", "clusterrolebindings",
                                  "ClusterRoleBinding"};

kube::ApiRequest creation(std::string path) {
  return {.method = "POST", .path = std::move(path), .lane = kube::Lane::Status};
}

kube::ApiRequest forced_apply(const std::string& path, kube::Lane lane, std::string flow) {
  return {
      .method = "PATCH",
      .path = http::with_query(path, {{"fieldManager", std::string(kube::kFieldManager)}, {"force", "true"}}),
      .content_type = kube::kApplyPatch,
      .lane = lane,
      .flow = std::move(flow)};
}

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

Json owned_by(const kube::ApiResource& kind, const kube::ObjectMeta& owner) {
  return Json::array({kube::encode_owner({kind.api_version(), kind.kind, owner.key.name}, owner.uid)});
}

Json manifest_of(const kube::PriorityClass& priority_class) {
  return {{"metadata", {{"name", priority_class.meta.key.name}, {"labels", *priority_class.meta.labels}}},
          {"value", priority_class.value},
          {"preemptionPolicy", priority_class.may_preempt ? "PreemptLowerPriority" : "Never"},
          {"description", fmt::format("Kept by Headroom, as the ConfigMap {} says.", kConfigName)}};
}

// `example` is the whole of the replica that it stands in for. It goes when the ConfigMap `owner` does.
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

}  // namespace

void ApiActions::send(kube::ApiRequest request, const Json& body, Callback<> done) {
  request.body = to_text(body);
  client_.send(std::move(request), kube::ignoring_body(std::move(done)));
}

// A kubelet copies capacity into allocatable. Writing both spares the wait for that.
void ApiActions::publish(const kube::Node& node, std::optional<Resources> lent, Callback<> done) {
  const auto whole = [](double amount) { return Json(std::to_string(std::llround(amount))); };
  const Json amounts{{kube::kLentCpu, lent ? whole(lent->cpu * 1000) : Json()},
                     {kube::kLentMemory, lent ? whole(lent->memory) : Json()}};
  send({.method = "PATCH",
        .path = kube::kNodes.path(node.meta.key, "status"),
        .content_type = kube::kMergePatch,
        .lane = kube::Lane::Status,
        .flow = "lend"},
       {{"status", {{"capacity", amounts}, {"allocatable", amounts}}}}, std::move(done));
}

void ApiActions::evict(const kube::Pod& pod, Callback<> done) {
  kube::evict_pod(client_, pod, "reclaim", std::move(done));
}

void ApiActions::fall_back(const Fallback& fallback, Callback<> done) {
  if (fallback.node.empty()) return kube::evict_pod(client_, *fallback.pod, "rescue", std::move(done));
  kube::bind_pod(client_, *fallback.pod, fallback.node, std::move(done));
}

void ApiActions::create_class(const kube::PriorityClass& priority_class, Callback<> done) {
  send(creation(kube::kPriorityClasses.path()), manifest_of(priority_class), std::move(done));
}

// The cache keeps a pod's choice of nodes only in a form that cannot be written back, so the example is read.
void ApiActions::create_placeholder(const Placeholder& placeholder, const Config& config,
                                    const kube::ObjectMeta& config_map, Callback<> done) {
  client_.send({.path = kube::kPods.path(placeholder.example->meta.key), .flow = "placeholder"},
               lifetime_.guard([=, this](const Result<std::string>& example) {
                 if (!example) return done(fail(example.error()));
                 send(creation(kube::kPods.path({config_map.key.ns, ""})),
                      manifest_of(placeholder, Json::parse(*example, nullptr, false), config, config_map),
                      done);
               }));
}

void ApiActions::copy_config(const ConfigObject& config_map, Callback<> done) {
  send(forced_apply(kube::kConfigMaps.path({config_map.meta.key.ns, kLastGoodName}), kube::Lane::Status,
                    "config"),
       copy_of(config_map), std::move(done));
}

void ApiActions::remove(const kube::ApiResource& kind, const kube::ObjectMeta& object, Callback<> done) {
  // A placeholder may be making way for a replica.
  if (kind.kind == kube::kPods.kind) return kube::delete_pod(client_, object, "placeholder", std::move(done));
  Json options = Json::object();
  if (!object.uid.empty()) options["preconditions"]["uid"] = object.uid;
  send({.method = "DELETE", .path = kind.path(object.key), .lane = kube::Lane::Status}, options,
       std::move(done));
}

// Readers look only for a change, so no two clocks need agree.
void ApiActions::renew_heartbeat(const kube::ObjectKey& lease, Duration duration, Callback<> done) {
  kube::ApiRequest request = forced_apply(kube::kLeases.path(lease), kube::Lane::Action, "heartbeat");
  request.timeout = duration;
  send(std::move(request),
       {{"apiVersion", kube::kLeases.api_version()},
        {"kind", kube::kLeases.kind},
        {"metadata", {{"name", lease.name}, {"labels", {{kHeartbeatLabel, "colocation"}}}}},
        {"spec", {{"holderIdentity", random_hex(8)}, {"leaseDurationSeconds", duration / 1s}}}},
       std::move(done));
}

// Deleting either one takes away the right to delete the other, so the role is left to the garbage collector.
void ApiActions::remove_role(const std::string& name, Callback<> done) {
  const Callback<> on_adopted = lifetime_.guard([this, name, done](const Result<>& outcome) {
    if (!outcome && outcome.error().http_status != http::kNotFound) return done(outcome);
    remove(kBindings, {{"", name}}, done);
  });
  client_.send({.path = kBindings.path({"", name})},
               lifetime_.guard([=, this](const Result<std::string>& body) {
                 const Result<kube::ObjectMeta> binding = decode_reply(body, kube::decode_meta);
                 if (!binding) return done(fail(binding.error()));
                 send({.method = "PATCH",
                       .path = kRoles.path({"", name}),
                       .content_type = kube::kMergePatch,
                       .lane = kube::Lane::Status},
                      {{"metadata", {{"ownerReferences", owned_by(kBindings, *binding)}}}}, on_adopted);
               }));
}

}  // namespace headroom::colocation
