#include "kube/objects/autoscaling/scale.h"

#include "kube/objects/autoscaling/autoscaler.h"

namespace headroom::kube {
namespace {

Scale decode_counts(JsonView object, int32_t default_replicas, Result<Selector> selector) {
  return {decode_meta(object), object["spec"]["replicas"].int32(default_replicas),
          object["status"]["replicas"].int32(), std::move(selector)};
}

Scale decode_whole(JsonView object, Result<Selector> selector) {
  Scale scale = decode_counts(object, 1, std::move(selector));
  for (const JsonView condition : object["status"]["conditions"].items()) {
    if (condition["type"].view() == "ReplicaFailure" && condition["status"].view() == "True")
      scale.replica_failure = std::make_shared<const Condition>(decode_condition(condition));
  }
  Labels annotations;
  for (const JsonView holder : {object, object["spec"]["template"]}) {
    for (const auto& [key, value] : holder["metadata"]["annotations"].fields()) {
      if (key.starts_with(kAnnotationPrefix)) annotations.emplace(key, value.view());
    }
  }
  if (!annotations.empty()) scale.annotations = std::move(annotations);
  // Several managers own the field together if they have applied the same value.
  for (const JsonView entry : object["metadata"]["managedFields"].items()) {
    if (entry["fieldsV1"]["f:spec"]["f:replicas"]) scale.replicas_writer = entry["manager"].string();
  }
  return scale;
}

}  // namespace

Scale decode_scale(JsonView object) {
  return decode_counts(object, 0, Selector::parse(object["status"]["selector"].view()));
}

Scale decode_workload(JsonView object) {
  return decode_whole(object, try_decode([&] { return decode_label_selector(object["spec"]["selector"]); }));
}

Scale decode_replication_controller(JsonView object) {
  return decode_whole(object, try_decode([&] { return decode_label_map(object["spec"]["selector"]); }));
}

}  // namespace headroom::kube
