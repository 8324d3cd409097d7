#include "kube/objects/api_resource.h"

#include "base/http/url.h"

namespace headroom::kube {

std::string ApiResource::path(const ObjectKey& key, std::string_view subresource) const {
  std::string text = (group.empty() ? "/api/" : "/apis/") + api_version();
  const auto append = [&](std::string_view segment) {
    if (!segment.empty()) text += "/" + http::escape(segment);
  };
  if (!key.ns.empty()) append("namespaces");
  append(key.ns);
  append(plural);
  append(key.name);
  append(subresource);
  return text;
}

}  // namespace headroom::kube
