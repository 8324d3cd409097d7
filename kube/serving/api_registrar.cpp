#include "kube/serving/api_registrar.h"

#include <algorithm>

#include "base/formats/json_writer.h"
#include "base/log.h"
#include "base/text/text.h"

namespace headroom::kube {
namespace {

constexpr Duration kRetryAfter = 10s;
constexpr const char* kHelmRelease = "meta.helm.sh/release-name";

const ApiResource kClusterRoles{"rbac.authorization.k8s.io", "v1", "clusterroles", "ClusterRole"};
const std::pair<const std::string, std::string> kOwnLabel{"app.kubernetes.io/name", "headroom"};

// Of an APIService's spec, or of a webhook's clientConfig.
ObjectKey called_service(JsonView config) {
  return {config["service"]["namespace"].string(), config["service"]["name"].string()};
}

}  // namespace

Result<std::vector<ServedApi>> parse_served_apis(const std::string& names) {
  static const std::vector<ServedApi> known{{"resource", "metrics.k8s.io", {"v1beta1"}},
                                            {"custom", "custom.metrics.k8s.io", {"v1beta2", "v1beta1"}},
                                            {"external", "external.metrics.k8s.io", {"v1beta1"}},
                                            {"insight", "insight.headroom.dev", {"v1alpha1"}}};
  std::vector<ServedApi> apis;
  if (names.empty()) return apis;
  for (const std::string_view name : split(names, ',')) {
    const auto found = std::ranges::find(known, trim(name), &ServedApi::name);
    if (found == known.end())
      return fail("{} is not one of resource, custom, external, insight", quote(name));
    apis.push_back(*found);
  }
  return apis;
}

Json encode_api_service(const ServedApi& api, const std::string& version, const ObjectKey& service,
                        int port) {
  return {
      {"apiVersion", kApiServices.api_version()},
      {"kind", kApiServices.kind},
      {"metadata", {{"name", api.api_service(version)}, {"labels", {{kOwnLabel.first, kOwnLabel.second}}}}},
      {"spec",
       {{"group", api.group},
        {"version", version},
        {"groupPriorityMinimum", 100},
        {"versionPriority", 100 * (api.versions.end() - std::ranges::find(api.versions, version))},
        {"service", {{"namespace", service.ns}, {"name", service.name}, {"port", port}}}}}};
}

ApiRegistrar::ApiRegistrar(Loop& loop, Client& client, Telemetry& telemetry, const Store<Pod>& pods,
                           ObjectKey service, int port, std::vector<ServedApi> apis)
    : loop_(loop),
      client_(client),
      pods_(pods),
      service_(std::move(service)),
      port_(port),
      apis_(std::move(apis)),
      reflector_(loop, client, telemetry, kApiServices,
                 sink_into(registrations_,
                           [](JsonView json) {
                             return Registration{
                                 decode_meta(json), called_service(json["spec"]),
                                 json["spec"]["service"]["port"].int32(),
                                 !json["metadata"]["ownerReferences"].items().empty(),
                                 !json["metadata"]["annotations"][kHelmRelease].view().empty()};
                           })),
      ticker_(loop, 1s, [this] { register_missing(); }) {}

// With no pod there, this process runs outside the cluster and is the only replica.
bool ApiRegistrar::replicas_answer(const ServedApi& api) const {
  std::vector<PodPtr> replicas = pods_.all_in(service_.ns);
  std::erase_if(replicas, [](const PodPtr& pod) {
    return std::ranges::count(*pod->meta.labels, kOwnLabel) == 0 || pod->meta.deleting || pod->finished();
  });
  return std::ranges::all_of(
             replicas, [&](const PodPtr& pod) { return pod->meta.labels->contains(api.pod_label()); }) &&
         (replicas.empty() ||
          std::ranges::any_of(replicas, [](const PodPtr& pod) { return pod->serving(); }));
}

void ApiRegistrar::register_missing() {
  if (!reflector_.synced()) return;
  for (const ServedApi& api : apis_) {
    for (const std::string& version : api.versions) {
      const std::string name = api.api_service(version);
      const auto present = registrations_.find({"", name});
      const bool needs_writing =
          !present || (!present->is_helms && (!present->has_owner || present->port != port_));
      if (present && present->service != service_) {
        report(name, fmt::format("it leads to {}, and Headroom takes over once it is deleted",
                                 present->service.text()));
      } else if (needs_writing && loop_.uptime() >= retry_at_[name] && replicas_answer(api)) {
        write(api, version, present != nullptr);
      }
    }
  }
}

void ApiRegistrar::write(const ServedApi& api, const std::string& version, bool is_ours) {
  const std::string name = api.api_service(version);
  retry_at_[name] = loop_.uptime() + kRetryAfter;
  const auto on_written = [this, name](const Result<std::string>& written) {
    if (written) log::info("registered an API", {{"apiService", name}});
    report(name, written ? "" : written.error().message);
  };
  client_.send({.path = kClusterRoles.path({"", api.owner()})}, [=, this](const Result<std::string>& body) {
    const Result<ObjectMeta> owner = decode_reply(body, decode_meta);
    if (!owner) return on_written(fail(owner.error()));
    Json object = encode_api_service(api, version, service_, port_);
    object["metadata"]["ownerReferences"].push_back(
        encode_owner({kClusterRoles.api_version(), kClusterRoles.kind, owner->key.name}, owner->uid));
    // RBAC can limit an apply to one name, and not a POST. Unforced, it yields to whoever was quicker.
    client_.send({"PATCH", kApiServices.path({"", name}) + (is_ours ? "?force=true" : ""), to_text(object),
                  kApplyPatch},
                 on_written);
  });
}

void ApiRegistrar::report(const std::string& name, const std::string& obstacle) {
  if (std::exchange(obstacles_[name], obstacle) != obstacle && !obstacle.empty())
    log::warning("cannot register an API", {{"apiService", name}, {"error", obstacle}});
}

CaBundleInjector::CaBundleInjector(Loop& loop, Client& client, Telemetry& telemetry, const ApiResource& kind,
                                   ObjectKey service)
    : client_(client),
      kind_(kind),
      service_(std::move(service)),
      reflector_(loop, client, telemetry, kind,
                 sink_into(callers_, [this](JsonView json) { return decode_caller(json, service_); })),
      retries_(loop, 30s, [this] { update_all(); }) {
  callers_.observe([this](const auto& before, const auto& after) {
    if (!after) return;
    // Another's bundle waits for the next round. It may be a newer one, and two writers must not spin.
    const auto is_empty = [](const auto& entry) { return entry.second.empty(); };
    const bool unwritten =
        !before || before->bundles.empty() || std::ranges::any_of(after->bundles, is_empty);
    if (unwritten || failed_.contains(after->meta.key)) update(*after);
  });
}

CaBundleInjector::Caller CaBundleInjector::decode_caller(JsonView object, const ObjectKey& service) {
  Caller caller{decode_meta(object)};
  const auto look_at = [&](JsonView config, const std::string& pointer) {
    if (called_service(config) != service || config["insecureSkipTLSVerify"].boolean()) return;
    caller.bundles[pointer + "/caBundle"] = config["caBundle"].string();
  };
  look_at(object["spec"], "/spec");
  const std::vector<JsonView> webhooks = object["webhooks"].items();
  for (size_t i = 0; i < webhooks.size(); ++i)
    look_at(webhooks[i]["clientConfig"], fmt::format("/webhooks/{}/clientConfig", i));
  return caller;
}

void CaBundleInjector::publish(const std::string& bundle) {
  encoded_bundle_ = base64_encode(bundle);
  update_all();
}

bool CaBundleInjector::has_callers() const {
  return std::ranges::any_of(callers_.all(),
                             [](const auto& entry) { return !entry.second->bundles.empty(); });
}

void CaBundleInjector::update_all() {
  for (const auto& [key, caller] : callers_.all()) update(*caller);
}

void CaBundleInjector::update(const Caller& caller) {
  failed_.erase(caller.meta.key);
  Json patch = Json::array();
  for (const auto& [pointer, bundle] : caller.bundles) {
    if (bundle != encoded_bundle_)
      patch.push_back({{"op", "add"}, {"path", pointer}, {"value", encoded_bundle_}});
  }
  if (patch.empty() || encoded_bundle_.empty()) return;
  patch.push_back(
      {{"op", "replace"}, {"path", "/metadata/resourceVersion"}, {"value", caller.meta.resource_version}});
  const auto on_written = [this, meta = caller.meta](const Result<std::string>& written) {
    if (written) return;
    if (written.error().http_status != http::kConflict) {
      log::warning("cannot set a caBundle",
                   {{"object", kind_.plural + "/" + meta.key.name}, {"error", written.error().message}});
    }
    failed_.insert(meta.key);
    if (const auto now = callers_.find(meta.key); now && now->meta.resource_version != meta.resource_version)
      update(*now);
  };
  client_.send({"PATCH", kind_.path(caller.meta.key), to_text(patch), kJsonPatch}, on_written);
}

}  // namespace headroom::kube
