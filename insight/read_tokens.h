#pragma once

#include "base/http/server.h"
#include "insight/api.h"
#include "kube/client/client.h"
#include "kube/objects/api_resource.h"

// How commands reach the insight API without an APIService. They call it through the API server's service
// proxy, which does not say who calls. So Headroom keeps a short-lived secret in the namespace that is asked
// about, and a caller shows that RBAC let them read it. No credential of theirs reaches Headroom.
namespace headroom::insight {

constexpr std::string_view kProxiedPrefix = "/insight";  // Before the API's own paths.
constexpr const char* kReadTokenHeader = "x-headroom-read-token";

// A ClusterRole that anyone may get. This annotation of it names Headroom's Service.
constexpr const char* kDiscoveryRole = "headroom-discovery";
constexpr const char* kServiceAnnotation = "headroom.dev/service";

// The kind that holds the tokens for a namespace, or with none for the whole cluster. Each is named after the
// resource that it opens.
const kube::ApiResource& read_tokens_of(const std::string& ns);

struct ReadToken {
  std::string resource_version;
  std::string secret;
  Time expires;
};

ReadToken decode_read_token(JsonView object);

// Serves an Api to callers that have the token. Any other gets 410, after the token has been renewed if need
// be.
class ProxiedApi {
 public:
  static constexpr Duration kTokenLife = 1min;

  // The client must not be one whose writes wait for the Lease.
  ProxiedApi(Loop& loop, kube::Client& client, Api& api) : loop_(loop), client_(client), api_(api) {}

  void serve(const http::Request& request, const http::Server::Respond& respond);

 private:
  void admit(const kube::ObjectKey& token, const std::string& shown, const Callback<>& done);
  void renew(const kube::ObjectKey& token, const std::string& resource_version, const Task& done);

  Loop& loop_;
  kube::Client& client_;
  Api& api_;
  int checks_ = 0;
};

}  // namespace headroom::insight
