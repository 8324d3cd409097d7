#include "kube/objects/node.h"

namespace headroom::kube {

Node decode_node(JsonView object) {
  const auto decode_taint = [](JsonView json) {
    return Taint{json["key"].string(), json["value"].string(), json["effect"].string()};
  };
  const auto decode_address = [](JsonView json) {
    return NodeAddress{json["type"].string(), json["address"].string()};
  };
  return {.meta = decode_meta(object),
          .cordoned = object["spec"]["unschedulable"].boolean(),
          .taints = object["spec"]["taints"].each(decode_taint),
          .allocatable = decode_resources(object["status"]["allocatable"]),
          .addresses = object["status"]["addresses"].each(decode_address),
          .kubelet_port = object["status"]["daemonEndpoints"]["kubeletEndpoint"]["Port"].int32()};
}

}  // namespace headroom::kube
