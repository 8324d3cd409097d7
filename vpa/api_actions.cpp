
#include "base/formats/json_writer.h"
#include "base/log.h"
#include "kube/client/calls.h"
#include "kube/client/client.h"
#include "kube/objects/requirements.h"
#include "vpa/actions.h"

namespace headroom::vpa {
namespace {

class ApiActions final : public Actions {
 public:
  explicit ApiActions(kube::Client& client) : client_(client) {}

  void set_status(const kube::ObjectKey& vpa, const std::string& version, const kube::VerticalStatus& status,
                  Callback<std::string> done) override {
    const Json patch{{"metadata", {{"resourceVersion", version}}},
                     {"status", kube::encode_vertical_status(status)}};
    const auto on_written = [this, vpa, patch, answer = std::move(done)](const Result<std::string>& written) {
      if (written || written.error().http_status != http::kNotFound) return answer(written);
      // Upstream's CRD had no status subresource before 1.0. Each write then raises the generation, so no
      // observedGeneration would ever be the latest.
      Json whole = patch;
      whole["status"]["observedGeneration"] = nullptr;
      write({"PATCH", kube::kVerticalAutoscalers.path(vpa), to_text(whole), kube::kMergePatch}, answer);
    };
    write({"PATCH", kube::kVerticalAutoscalers.path(vpa, "status"), to_text(patch), kube::kMergePatch},
          on_written);
  }

  void set_annotations(const kube::ObjectKey& vpa, const std::string& version,
                       const kube::Rationale& rationale, const std::string& safeguards,
                       Callback<std::string> done) override {
    const Json annotations{
        {kube::kRationaleAnnotation, rationale.empty() ? Json() : Json(kube::encode_rationale(rationale))},
        {kube::kSafeguardsAnnotation, safeguards.empty() ? Json() : Json(safeguards)}};
    const Json patch{{"metadata", {{"resourceVersion", version}, {"annotations", annotations}}}};
    write({"PATCH", kube::kVerticalAutoscalers.path(vpa), to_text(patch), kube::kMergePatch},
          std::move(done));
  }

  void resize(const kube::Pod& pod, const kube::PodShape& size, Callback<> done) override {
    Json patch{{"metadata", {{"resourceVersion", pod.meta.resource_version}}}};
    const auto present = kube::lasting_containers(*pod.shape);
    for (size_t i = 0; const kube::Container* container : kube::lasting_containers(size)) {
      const bool is_init = i >= size.containers.size();
      if (*container == *present[i++]) continue;
      patch["spec"][is_init ? "initContainers" : "containers"].push_back(
          {{"name", container->name},
           {"resources", kube::encode_requirements({container->requests, container->limits})}});
    }
    client_.send({"PATCH", kube::kPods.path(pod.meta.key, "resize"), to_text(patch),
                  kube::kStrategicMergePatch, kube::Lane::Action, "vpa"},
                 kube::ignoring_body(std::move(done)));
  }

  // The cache may not show yet that a deferred resize has been granted.
  void evict(const kube::Pod& pod, Callback<> done) override {
    kube::evict_pod(client_, pod, "vpa", std::move(done), kube::Evict::OnlyIfUnchanged);
  }

  void get_history(const kube::ObjectKey& vpa, Callback<std::optional<kube::UsageHistory>> done) override {
    kube::get_if_there(client_, kube::kUsageHistories.path(vpa), &kube::decode_usage_history, done);
  }

  void get_checkpoint(const kube::ObjectKey& vpa, const std::string& container,
                      Callback<std::optional<UsageStats>> done) override {
    const kube::ObjectKey key{vpa.ns, vpa.name + "-" + container};
    const auto decode = [key, container](JsonView object) -> std::optional<UsageStats> {
      // The name is ambiguous: a-b-c is container c of a-b, and container b-c of a.
      if (object["spec"]["containerName"].view() != container) return std::nullopt;
      Result<UsageStats> usage = try_decode([&] { return UsageStats::from_checkpoint(object["status"]); });
      if (usage) return std::move(*usage);
      log::warning("cannot import a checkpoint", {{"object", key.text()}, {"error", usage.error().message}});
      return std::nullopt;
    };
    kube::get_if_there(client_, kube::kVerticalCheckpoints.path(key), decode, done);
  }

  void get_lease_renewal(const kube::ObjectKey& lease, Callback<std::optional<Time>> done) override {
    const auto decode = [](JsonView object) { return object["spec"]["renewTime"].time(); };
    kube::get_if_there(client_, kube::kLeases.path(lease), decode, done);
  }

  void save_history(const kube::UsageHistory& history, const std::vector<Owner>& owners,
                    Callback<std::string> done) override {
    Json object = kube::encode_usage_history(history);
    for (const auto& [owner, uid] : owners)
      object["metadata"]["ownerReferences"].push_back(kube::encode_owner(owner, uid));
    kube::create_or_replace(client_, kube::kUsageHistories, history.meta, std::move(object), std::move(done));
  }

 private:
  void write(kube::ApiRequest request, Callback<std::string> done) {
    request.lane = kube::Lane::Status;
    request.flow = "vpa";
    client_.send(std::move(request), kube::taking_version(std::move(done)));
  }

  kube::Client& client_;
};

}  // namespace

std::unique_ptr<Actions> api_actions(kube::Client& client) {
  return std::make_unique<ApiActions>(client);
}

}  // namespace headroom::vpa
