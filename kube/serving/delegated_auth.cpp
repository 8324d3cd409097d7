#include "kube/serving/delegated_auth.h"

#include <algorithm>
#include <array>
#include <set>

#include <openssl/err.h>
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <openssl/x509v3.h>

#include "base/formats/json_writer.h"
#include "base/http/tls.h"
#include "base/http/url.h"
#include "base/text/text.h"
#include "base/text/wording.h"

namespace headroom::kube {
namespace {

constexpr Duration kReviewTimeout = 5s;
constexpr int kMostTokenReviews = 100;  // At one time. Anyone who can reach the port can cause one.

std::string bearer_token(const http::Headers& headers) {
  constexpr std::string_view kScheme = "bearer ";
  const std::string header = value_of(headers, "authorization");
  if (lowercase(header.substr(0, kScheme.size())) != kScheme) return "";
  return std::string(trim(std::string_view(header).substr(kScheme.size())));
}

std::optional<User> decode_token_review(JsonView review) {
  const JsonView status = review["status"];
  if (!status["authenticated"].boolean()) return std::nullopt;
  User user{status["user"]["username"].string(), status["user"]["uid"].string(),
            status["user"]["groups"].strings()};
  for (const auto& [key, values] : status["user"]["extra"].fields())
    user.extra.emplace(key, values.strings());
  return user;
}

std::string encode_access_review(const User& user, const Access& access) {
  Json spec{{"user", user.name}, {"uid", user.uid}, {"groups", user.groups}, {"extra", user.extra}};
  if (access.resource.empty()) {
    spec["nonResourceAttributes"] = {{"verb", access.verb}, {"path", access.path}};
  } else {
    spec["resourceAttributes"] = {{"verb", access.verb},
                                  {"group", access.group},
                                  {"version", access.version},
                                  {"namespace", access.ns},
                                  {"resource", access.resource},
                                  {"name", access.name},
                                  {"subresource", access.subresource}};
  }
  return to_text({{"spec", spec}});
}

std::string refusal(const User& user, const Access& access) {
  if (access.resource.empty())
    return fmt::format("User {} cannot get path {}", quote(user.name), quote(access.path));
  return fmt::format("User {} cannot {} resource {} in API group {} {}", quote(user.name), access.verb,
                     quote(access.resource + (access.subresource.empty() ? "" : "/" + access.subresource)),
                     quote(access.group),
                     access.ns.empty() ? "at the cluster scope" : "in the namespace " + quote(access.ns));
}

http::Response metrics_refusal(const Error& error) {
  http::Response response = http::text_response(
      error.http_status,
      fmt::format("{}\nThis page takes a bearer token that may get /metrics, as the ClusterRole "
                  "headroom-monitoring allows, or ?key= with the value of {}.\n",
                  error.message, setting("--metrics-key")));
  if (response.status == http::kUnauthorized) response.headers["www-authenticate"] = "Bearer";
  return response;
}

std::vector<std::string> values_of(const std::string& header) {
  const std::vector<std::string_view> lines = split(header, '\n');
  return {lines.begin(), lines.end()};
}

std::vector<std::string> values_of(const http::Headers& headers, const std::vector<std::string>& names) {
  std::vector<std::string> all;
  for (const std::string& name : names)
    std::ranges::copy(values_of(value_of(headers, lowercase(name))), std::back_inserter(all));
  std::erase(all, "");
  return all;
}

std::optional<User> user_in(const http::Headers& headers, const ClientTrust& trust) {
  const std::vector<std::string> names = values_of(headers, trust.name_headers);
  const std::vector<std::string> uids = values_of(headers, trust.uid_headers);
  if (names.empty()) return std::nullopt;
  User user{names.front(), uids.empty() ? "" : uids.front(), values_of(headers, trust.group_headers)};
  for (const std::string& prefix : trust.extra_prefixes) {
    for (const auto& [name, value] : headers) {
      if (name.starts_with(lowercase(prefix)))
        user.extra[http::unescape(name.substr(prefix.size()))] = values_of(value);
    }
  }
  return user;
}

std::vector<std::string> subject_fields(X509* certificate, int id) {
  const X509_NAME* subject = X509_get_subject_name(certificate);
  std::vector<std::string> values;
  for (int i = -1; (i = X509_NAME_get_index_by_NID(subject, id, i)) >= 0;) {
    unsigned char* text = nullptr;
    const int size = ASN1_STRING_to_UTF8(&text, X509_NAME_ENTRY_get_data(X509_NAME_get_entry(subject, i)));
    if (size >= 0) values.emplace_back(text, text + size);
    OPENSSL_free(text);
  }
  return values;
}

// Who a client is, if its chain leads to one of the authorities and is meant for clients.
std::optional<User> verify_client(const std::string& chain, const std::string& authorities, Time now) {
  const http::Certificates given = http::read_certificates(chain);
  if (given.empty()) return std::nullopt;
  const auto store = http::store_of(http::read_certificates(authorities));
  const std::shared_ptr<STACK_OF(X509)> issuers(sk_X509_new_null(), [](auto* stack) { sk_X509_free(stack); });
  for (size_t i = 1; i < given.size(); ++i) sk_X509_push(issuers.get(), given[i].get());

  const std::shared_ptr<X509_STORE_CTX> check(X509_STORE_CTX_new(), X509_STORE_CTX_free);
  X509* own = given.front().get();
  X509_STORE_CTX_init(check.get(), store.get(), own, issuers.get());
  X509_STORE_CTX_set_purpose(check.get(), X509_PURPOSE_SSL_CLIENT);
  X509_STORE_CTX_set_time(check.get(), 0, unix_seconds(now));
  const bool verified = X509_verify_cert(check.get()) == 1;
  ERR_clear_error();
  if (!verified) return std::nullopt;

  const std::vector<std::string> names = subject_fields(own, NID_commonName);
  return User{.name = names.empty() ? "" : names.back(), .groups = subject_fields(own, NID_organizationName)};
}

Credential judge_certificate(const std::string& chain, const ClientTrust& trust, Time now) {
  Credential credential;
  if (chain.empty()) return credential;
  if (const std::optional<User> proxy = verify_client(chain, trust.proxy_authorities, now))
    credential.is_proxy = trust.proxy_names.empty() || std::ranges::count(trust.proxy_names, proxy->name) > 0;
  const std::optional<User> client = verify_client(chain, trust.client_authorities, now);
  if (client && !client->name.empty()) credential.client = client;
  return credential;
}

}  // namespace

ClientTrust decode_client_trust(JsonView config_map) {
  const JsonView data = config_map["data"];
  const auto list = [&](const std::string& name) {
    const JsonView text = data["requestheader-" + name];
    if (text.view().empty()) return std::vector<std::string>();
    return text.value_or_reject(decode_json(text.view(), [](JsonView json) { return json.strings(); }));
  };
  return {
      decode_meta(config_map), data["client-ca-file"].string(), data["requestheader-client-ca-file"].string(),
      list("allowed-names"),   list("username-headers"),        list("uid-headers"),
      list("group-headers"),   list("extra-headers-prefix")};
}

Result<Access> access_of(const http::Request& request) {
  const bool watches = std::set<std::string>{"true", "1"}.contains(http::query_of(request.target)["watch"]);
  if ((request.method != "GET" && request.method != "HEAD") || watches) {
    return fail(Error{"only get and list are served here", http::kMethodNotAllowed});
  }
  std::string_view path = http::path_of(request.target);
  if (path.ends_with('/')) path.remove_suffix(1);
  std::vector<std::string> parts;  // "", apis, GROUP, VERSION, ...
  std::ranges::transform(split(path, '/'), std::back_inserter(parts), http::unescape);
  const bool namespaced = parts.size() > 6 && parts[4] == "namespaces";
  if (parts.size() < 2 || parts[1] != "apis" || std::ranges::count(parts, "") > 1 ||
      parts.size() > (namespaced ? 9U : 7U)) {
    return not_found();
  }
  auto next = [&, index = size_t{2}]() mutable { return index < parts.size() ? parts[index++] : ""; };
  Access access{.path = std::string(path), .group = next(), .version = next()};
  if (namespaced) {
    next();
    access.ns = next();
  }
  access.resource = next();
  access.name = next();
  access.subresource = next();
  if (!access.resource.empty() && access.name.empty()) access.verb = "list";
  return access;
}

DelegatedAuth::DelegatedAuth(Loop& loop, Client& client, Store<ClientTrust>& trust)
    : loop_(loop), client_(client), trust_(trust) {
  trust.observe([this](const auto& /*before*/, const auto& /*after*/) { certificates_.clear(); });
}

void DelegatedAuth::admit(const http::Request& request, const Access& access, const Callback<>& done) {
  authenticate(request, [this, access, done](const Result<std::optional<User>>& user) {
    if (user && *user) return authorize(**user, access, done);
    done(fail(Error{user ? "Unauthorized" : "Unauthorized: " + user.error().message, http::kUnauthorized}));
  });
}

void DelegatedAuth::authenticate(const http::Request& request, const Callback<std::optional<User>>& done) {
  std::optional<User> user;
  if (const auto trust = trust_.find(kClientTrustKey)) {
    const std::string& chain = request.client_certificates;
    certificates_.get(
        sha256(chain), [&](const auto& answer) { answer(judge_certificate(chain, *trust, loop_.now())); },
        [&](const Result<Credential>& credential) {
          // Identity headers count only from the proxy.
          if (credential->is_proxy) user = user_in(request.headers, *trust);
          if (!user) user = credential->client;
        });
  }
  const std::string token = bearer_token(request.headers);
  if (user || token.empty()) return done(user);
  tokens_.get(sha256(token), [&](const auto& answer) { review_token(token, answer); }, done);
}

void DelegatedAuth::review_token(const std::string& token, const Callback<std::optional<User>>& done) {
  if (token_reviews_ == kMostTokenReviews) return done(fail("too many tokens are waiting to be reviewed"));
  ++token_reviews_;
  // A low lane, so that strangers cannot hold up the reviews of known users.
  client_.send({.method = "POST",
                .path = "/apis/authentication.k8s.io/v1/tokenreviews",
                .body = to_text({{"spec", {{"token", token}}}}),
                .lane = Lane::Status,
                .timeout = kReviewTimeout},
               [this, done](const Result<std::string>& body) {
                 --token_reviews_;
                 Result<std::optional<User>> user = decode_reply(body, decode_token_review);
                 done(user ? std::move(user) : fail("the token could not be reviewed"));
               });
}

void DelegatedAuth::authorize(User user, const Access& access, const Callback<>& done) {
  const auto is_in = [&](const char* group) { return std::ranges::count(user.groups, group) > 0; };
  // The API server would allow it too, and its checks of our health come this way.
  if (is_in("system:masters")) return done({});
  if (!is_in("system:authenticated") && !is_in("system:unauthenticated") && user.name != "system:anonymous") {
    user.groups.emplace_back("system:authenticated");
  }
  const std::string review = encode_access_review(user, access);
  const auto ask = [&](const Callback<Verdict>& answer) {
    client_.send({.method = "POST",
                  .path = "/apis/authorization.k8s.io/v1/subjectaccessreviews",
                  .body = review,
                  .flow = user.name,
                  .timeout = kReviewTimeout},
                 [answer](const Result<std::string>& body) {
                   answer(decode_reply(body, [](JsonView json) {
                     return Verdict{json["status"]["allowed"].boolean(), json["status"]["reason"].string()};
                   }));
                 });
  };
  verdicts_.get(sha256(review), ask, [user, access, done](const Result<Verdict>& verdict) {
    if (verdict && verdict->allowed) return done({});
    const std::string reason =
        verdict ? verdict->reason : "the access review failed: " + verdict.error().message;
    done(fail(Error{refusal(user, access) + (reason.empty() ? "" : ": " + reason), http::kForbidden}));
  });
}

http::Router::Guard metrics_guard(std::function<DelegatedAuth&()> auth, std::string key) {
  return [get_auth = std::move(auth), expected = std::move(key)](const http::Request& request,
                                                                 const auto& verdict) {
    // Digests, so that the time of the comparison tells nothing.
    if (!expected.empty() && sha256(http::query_of(request.target)["key"]) == sha256(expected))
      return verdict(std::nullopt);
    get_auth().admit(request, {.path = "/metrics"}, [verdict](const Result<>& admitted) {
      verdict(admitted ? std::nullopt : std::optional(metrics_refusal(admitted.error())));
    });
  };
}

Result<std::string> make_secret() {
  std::array<unsigned char, 32> bytes{};
  if (RAND_bytes(bytes.data(), bytes.size()) != 1) return fail("the system gives no random numbers");
  return base64_encode(std::string(bytes.begin(), bytes.end()));
}

std::string sha256(std::string_view bytes) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  EVP_Digest(bytes.data(), bytes.size(), digest.data(), nullptr, EVP_sha256(), nullptr);
  return {digest.begin(), digest.end()};
}

}  // namespace headroom::kube
