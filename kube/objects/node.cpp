#include "kube/objects/node.h"

namespace headroom::kube {

Node decode_node(JsonView object) {
  const auto decode_taint = [](JsonView json) {
    return Taint{json["key"].string(), json["value"].string(), json["effect"].string()};
  };
  return {.meta = decode_meta(object),
          .cordoned = object["spec"]["unschedulable"].boolean(),
          .taints = object["spec"]["taints"].each(decode_taint),
          .allocatable = decode_resources(object["status"]["allocatable"])};
}

}  // namespace headroom::kube
