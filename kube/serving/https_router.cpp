#include "kube/serving/https_router.h"

#include "base/formats/json_writer.h"
#include "base/http/router.h"
#include "base/log.h"
#include "base/text/text.h"
#include "kube/objects/requirements.h"
#include "kube/serving/delegated_auth.h"

namespace headroom::kube {
namespace {

void patch_add(Json& patch, const Json::json_pointer& path, Json value) {
  patch.push_back({{"op", "add"}, {"path", path.to_string()}, {"value", std::move(value)}});
}

// Only the amounts that differ, so that claims and other resources stay as they were written.
void patch_resources(Json& patch, const Json::json_pointer& path, JsonView json, const Requirements& before,
                     const Requirements& after) {
  if (before == after) return;
  if (!json["resources"]) patch_add(patch, path / "resources", Json::object());
  for (const auto& [field, side] :
       {std::pair("requests", &Requirements::requests), std::pair("limits", &Requirements::limits)}) {
    if (before.*side == after.*side) continue;
    if (!json["resources"][field]) patch_add(patch, path / "resources" / field, Json::object());
    for (const auto& [resource, amount] : after.*side) {
      if (amount_of(before.*side, resource) != amount)
        patch_add(patch, path / "resources" / field / resource, amount_text(resource, amount));
    }
  }
}

void patch_spec(Json& patch, JsonView spec, const PodShape& before, const PodShape& after) {
  const Json::json_pointer path("/spec");
  for (const auto& [field, member] : {std::pair("containers", &PodShape::containers),
                                      std::pair("initContainers", &PodShape::init_containers)}) {
    for (size_t i = 0; const JsonView container : spec[field].items()) {
      const Container& was = (before.*member)[i];
      const Container& is = (after.*member)[i];
      patch_resources(patch, path / field / i++, container, {was.requests, was.limits},
                      {is.requests, is.limits});
    }
  }
  patch_resources(patch, path, spec, {before.pod_requests}, {after.pod_requests});
  if (before.priority_class == after.priority_class) return;
  // The API server refuses values that differ from the class's, and fills in those that are missing.
  patch_add(patch, path / "priorityClassName", after.priority_class);
  for (const char* field : {"priority", "preemptionPolicy"}) {
    if (spec[field]) patch.push_back({{"op", "remove"}, {"path", (path / field).to_string()}});
  }
}

Json patch_for(JsonView request, const std::vector<PodMutator>& mutators, Json& response) {
  Json patch = Json::array();
  const bool creates_pod = request["operation"].view() == "CREATE" &&
                           request["resource"]["resource"].view() == "pods" &&
                           request["subResource"].view().empty();
  if (!creates_pod) return patch;
  const JsonView object = request["object"];
  NewPod admitted{.pod = decode_pod(object), .dry_run = request["dryRun"].boolean()};
  admitted.pod.meta.key.ns = request["namespace"].string();
  admitted.controller_uid = decode_controller_uid(object);
  const Shared<PodShape> before = admitted.pod.shape;
  for (const PodMutator& mutate : mutators) mutate(admitted);
  for (const std::string& warning : admitted.warnings) response["warnings"].push_back(one_line(warning));

  patch_spec(patch, object["spec"], *before, *admitted.pod.shape);
  const Json::json_pointer annotations("/metadata/annotations");
  if (!admitted.annotations.empty() && !object["metadata"]["annotations"])
    patch_add(patch, annotations, Json::object());
  for (const auto& [key, value] : admitted.annotations) patch_add(patch, annotations / key, value);
  return patch;
}

Json answer(JsonView review, const std::vector<PodMutator>& mutators) {
  const JsonView request = review["request"];
  if (request["uid"].view().empty()) review.reject("request.uid is required");
  Json response{{"uid", request["uid"].view()}, {"allowed", true}};
  const Result<Json> patch = try_decode([&] { return patch_for(request, mutators, response); });
  if (!patch) {
    log::warning("a pod is admitted unchanged", {{"error", patch.error().message}});
  } else if (!patch->empty()) {
    response["patchType"] = "JSONPatch";
    response["patch"] = base64_encode(to_text(*patch));
  }
  return {
      {"apiVersion", "admission.k8s.io/v1"}, {"kind", "AdmissionReview"}, {"response", std::move(response)}};
}

}  // namespace

http::Response review_pod(const http::Request& request, const std::vector<PodMutator>& mutators) {
  const Result<Json> review =
      decode_json(request.body, [&](JsonView json) { return answer(json, mutators); });
  if (review) return http::json_response(to_text(*review));
  return http::text_response(http::kBadRequest, "not an AdmissionReview: " + review.error().message + "\n");
}

void HttpsRouter::add_pod_webhook() {
  constexpr std::string_view kPath = "/mutate-pods";
  if (std::ranges::count(routes_, kPath, &Route::prefix) > 0) return;
  add({std::string(kPath), kMutatingWebhooks,
       [this](const http::Request& request, const http::Server::Respond& respond) {
         // Users may GET this port through the API server's proxy, and an answer tells a workload's sizes.
         if (request.method != "POST")
           return respond(status_response({"only POST is served here", http::kMethodNotAllowed}));
         respond(review_pod(request, mutators_));
       }});
}

void HttpsRouter::serve(const http::Request& request, const http::Server::Respond& respond) const {
  const auto route =
      std::ranges::find_if(routes_, [&](const Route& r) { return request.target.starts_with(r.prefix); });
  if (route == routes_.end()) return respond(status_response(not_found().value()));
  route->handler(request, respond);
}

http::Response status_response(const Error& error) {
  static const std::map<int, std::string_view> reasons{{http::kBadRequest, "BadRequest"},
                                                       {http::kUnauthorized, "Unauthorized"},
                                                       {http::kForbidden, "Forbidden"},
                                                       {http::kNotFound, "NotFound"},
                                                       {http::kMethodNotAllowed, "MethodNotAllowed"},
                                                       {http::kGone, "Expired"},
                                                       {http::kUnavailable, "ServiceUnavailable"}};
  const int status = reasons.contains(error.http_status) ? error.http_status : http::kUnavailable;
  http::Response response = http::json_response(to_text({{"kind", "Status"},
                                                         {"apiVersion", "v1"},
                                                         {"metadata", Json::object()},
                                                         {"status", "Failure"},
                                                         {"message", error.message},
                                                         {"reason", reasons.at(status)},
                                                         {"code", status}}));
  response.status = status;
  return response;
}

}  // namespace headroom::kube
