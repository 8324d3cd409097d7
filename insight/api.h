#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/async/walk.h"
#include "base/http/message.h"
#include "kube/objects/meta.h"

namespace headroom::kube {
struct ApiCall;
}

namespace headroom::insight {

constexpr const char* kApiGroup = "insight.headroom.dev";
constexpr const char* kApiVersion = "v1alpha1";

// A read-only resource. It has the verbs whose function is set. Each object gets its kind, apiVersion and
// metadata from the Api. RBAC has allowed a request for its namespace, so an answer must tell nothing of any
// other.
struct ServedResource {
  using Emit = std::function<void(const kube::ObjectKey& key, nlohmann::json object)>;

  std::string plural;
  std::string kind;
  bool namespaced = true;
  std::function<Result<nlohmann::json>(const kube::ObjectKey&)> get;  // An error with no status is a 503.
  std::function<Walk(const std::string& ns, const Emit&)> list;       // An empty `ns` means all.
};

// The API through which commands ask a running Headroom, by way of the API server.
class Api {
 public:
  explicit Api(Loop& loop) : queue_(loop) {}

  void add(ServedResource resource) { resources_.push_back(std::move(resource)); }

  bool has(const std::string& plural) const;

  // The JSON that answers a call, once it has been admitted. Calls are answered one at a time, and
  // a long list waits for its turn anew for each part.
  void serve(const kube::ApiCall& call, const Callback<http::Part>& done);

 private:
  std::vector<ServedResource> resources_;
  WalkQueue queue_;
};

}  // namespace headroom::insight
