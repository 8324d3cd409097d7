#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/http/message.h"
#include "base/http/router.h"
#include "kube/client/client.h"
#include "kube/objects/api_resource.h"
#include "kube/serving/ttl_cache.h"
#include "kube/store.h"

namespace headroom::kube {

inline tl::unexpected<Error> not_found(
    std::string message = "the server could not find the requested resource") {
  return fail(Error{std::move(message), http::kNotFound});
}

struct User {
  std::string name;
  std::string uid;
  std::vector<std::string> groups;
  std::map<std::string, std::vector<std::string>> extra;
};

// Whose certificates the API server wants its extensions to believe.
struct ClientTrust {
  ObjectMeta meta;
  std::string client_authorities;
  std::string proxy_authorities;
  std::vector<std::string> proxy_names;  // Empty allows any.
  std::vector<std::string> name_headers;
  std::vector<std::string> uid_headers;
  std::vector<std::string> group_headers;
  std::vector<std::string> extra_prefixes;
};

inline const ObjectKey kClientTrustKey{"kube-system", "extension-apiserver-authentication"};

ClientTrust decode_client_trust(JsonView config_map);

// What a client's certificate proves.
struct Credential {
  bool is_proxy = false;
  std::optional<User> client;
};

// What a request asks to do, in RBAC's terms.
struct Access {
  std::string verb = "get";
  std::string path;  // Used only for a non-resource request.
  std::string group;
  std::string version;
  std::string ns;
  std::string resource;
  std::string name;
  std::string subresource;
};

// As the API server reads a path under /apis.
Result<Access> access_of(const http::Request& request);

// Has the API server say who a caller is, and what they may do. The client must not be one whose writes wait
// for the Lease.
class DelegatedAuth {
 public:
  DelegatedAuth(Loop& loop, Client& client, Store<ClientTrust>& trust);

  // Fails with 401 or 403, also when the API server cannot be asked.
  void admit(const http::Request& request, const Access& access, const Callback<>& done);

 private:
  struct Verdict {
    bool allowed = false;
    std::string reason;
  };

  void authenticate(const http::Request& request, const Callback<std::optional<User>>& done);
  void review_token(const std::string& token, const Callback<std::optional<User>>& done);
  void authorize(User user, const Access& access, const Callback<>& done);

  Loop& loop_;
  Client& client_;
  const Store<ClientTrust>& trust_;
  TtlCache<Credential> certificates_{loop_};
  TtlCache<std::optional<User>> tokens_{loop_};
  TtlCache<Verdict> verdicts_{loop_};
  int token_reviews_ = 0;
};

// For a /metrics page that tells of every namespace. It lets in a caller whom RBAC allows to get that path,
// or one that gives `key`, if there is one, as the parameter of that name.
http::Router::Guard metrics_guard(std::function<DelegatedAuth&()> auth, std::string key);

// 256 random bits that cannot be guessed, in base64.
Result<std::string> make_secret();

// For keys of a cache that should not hold the secret itself.
std::string sha256(std::string_view bytes);

}  // namespace headroom::kube
