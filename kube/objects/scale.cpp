#include "kube/objects/scale.h"

namespace headroom::kube {
namespace {

Scale decode_counts(JsonView object, int32_t default_replicas, Result<Selector> selector) {
  return {decode_meta(object), object["spec"]["replicas"].int32(default_replicas),
          object["status"]["replicas"].int32(), std::move(selector)};
}

}  // namespace

Scale decode_scale(JsonView object) {
  return decode_counts(object, 0, Selector::parse(object["status"]["selector"].view()));
}

Scale decode_workload(JsonView object) {
  return decode_counts(object, 1,
                       try_decode([&] { return decode_label_selector(object["spec"]["selector"]); }));
}

Scale decode_replication_controller(JsonView object) {
  return decode_counts(object, 1, try_decode([&] { return decode_label_map(object["spec"]["selector"]); }));
}

}  // namespace headroom::kube
