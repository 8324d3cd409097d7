#include "scheduler/api_actions.h"

#include "base/json_writer.h"
#include "kube/objects/api_resource.h"

namespace headroom::scheduler {
namespace {

Callback<std::string> ignoring_body(Callback<> done) {
  return [answer = std::move(done)](const Result<std::string>& body) {
    answer(body.map([](const std::string&) {}));
  };
}

}  // namespace

void ApiActions::bind(const kube::Pod& pod, const std::string& node, Callback<> done) {
  const Json binding{{"apiVersion", "v1"},
                     {"kind", "Binding"},
                     {"metadata", {{"name", pod.meta.key.name}, {"uid", pod.meta.uid}}},
                     {"target", {{"kind", "Node"}, {"name", node}}}};
  client_.send({.method = "POST",
                .path = kube::kPods.path(pod.meta.key, "binding"),
                .body = to_text(binding),
                .lane = kube::Lane::Action,
                .flow = "bind"},
               ignoring_body(std::move(done)));
}

void ApiActions::set_condition(const kube::Pod& pod, const kube::Condition& condition, Callback<> done) {
  const Json patch{{"metadata", {{"resourceVersion", pod.meta.resource_version}}},
                   {"status", {{"conditions", Json::array({kube::encode_condition(condition)})}}}};
  client_.send({"PATCH", kube::kPods.path(pod.meta.key, "status"), to_text(patch), kube::kStrategicMergePatch,
                kube::Lane::Status, "pod"},
               ignoring_body(std::move(done)));
}

}  // namespace headroom::scheduler
