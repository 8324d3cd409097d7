#include "base/formats/json_writer.h"
#include "kube/client/calls.h"
#include "kube/objects/storage.h"
#include "scheduler/actions.h"

namespace headroom::scheduler {
namespace {

class ApiActions final : public Actions {
 public:
  explicit ApiActions(kube::Client& client) : client_(client) {}

  void bind(const kube::Pod& pod, const std::string& node, Callback<> done) override {
    kube::bind_pod(client_, pod, node, std::move(done));
  }

  void set_unschedulable(const kube::Pod& pod, const kube::Condition& condition,
                         const std::string& nominated_node, Callback<> done) override {
    const Json patch{{"metadata", {{"resourceVersion", pod.meta.resource_version}}},
                     {"status",
                      {{"conditions", Json::array({kube::encode_condition(condition)})},
                       {"nominatedNodeName", nominated_node.empty() ? Json() : Json(nominated_node)}}}};
    client_.send({"PATCH", kube::kPods.path(pod.meta.key, "status"), to_text(patch),
                  kube::kStrategicMergePatch, kube::Lane::Status, "pod"},
                 kube::ignoring_body(std::move(done)));
  }

  // Both requests name the UID, so that neither can hit a new pod of the same name.
  void preempt(const kube::Pod& victim, const kube::Condition& condition, Callback<> done) override {
    const Json patch{{"metadata", {{"uid", victim.meta.uid}}},
                     {"status", {{"conditions", Json::array({kube::encode_condition(condition)})}}}};
    client_.send({"PATCH", kube::kPods.path(victim.meta.key, "status"), to_text(patch),
                  kube::kStrategicMergePatch, kube::Lane::Action, "preempt"},
                 [this, meta = victim.meta, answer = std::move(done)](const Result<std::string>& marked) {
                   if (!marked) return answer(fail(marked.error()));
                   kube::delete_pod(client_, meta, "preempt", answer);
                 });
  }

  void prebind(const kube::Volume& volume, const kube::VolumeClaim& claim, Callback<> done) override {
    const Json patch{{"metadata",
                      {{"resourceVersion", volume.meta.resource_version},
                       {"annotations", {{"pv.kubernetes.io/bound-by-controller", "yes"}}}}},
                     {"spec",
                      {{"claimRef",
                        {{"apiVersion", "v1"},
                         {"kind", kube::kVolumeClaims.kind},
                         {"namespace", claim.meta.key.ns},
                         {"name", claim.meta.key.name},
                         {"uid", claim.meta.uid}}}}}};
    patch_storage(kube::kVolumes.path(volume.meta.key), patch, std::move(done));
  }

  void provision(const kube::VolumeClaim& claim, const std::string& node, Callback<> done) override {
    const Json patch{{"metadata",
                      {{"resourceVersion", claim.meta.resource_version},
                       {"annotations", {{kube::kSelectedNodeAnnotation, node}}}}}};
    patch_storage(kube::kVolumeClaims.path(claim.meta.key), patch, std::move(done));
  }

 private:
  void patch_storage(const std::string& path, const Json& patch, Callback<> done) {
    client_.send({"PATCH", path, to_text(patch), kube::kMergePatch, kube::Lane::Action, "volume"},
                 kube::ignoring_body(std::move(done)));
  }

  kube::Client& client_;
};

}  // namespace

std::unique_ptr<Actions> api_actions(kube::Client& client) {
  return std::make_unique<ApiActions>(client);
}

}  // namespace headroom::scheduler
