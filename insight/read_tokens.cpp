#include "insight/read_tokens.h"

#include "base/formats/json_writer.h"
#include "base/http/router.h"
#include "base/log.h"
#include "base/text/text.h"
#include "kube/serving/aggregated_apis.h"

namespace headroom::insight {
namespace {

constexpr int kMostChecks = 100;  // At one time. Anyone who can reach the port can cause one.
constexpr Duration kTimeout = 5s;

}  // namespace

const kube::ApiResource& read_tokens_of(const std::string& ns) {
  static const kube::ApiResource namespaced{"headroom.dev", "v1alpha1", "readtokens", "ReadToken"};
  static const kube::ApiResource of_cluster{"headroom.dev", "v1alpha1", "clusterreadtokens",
                                            "ClusterReadToken"};
  return ns.empty() ? of_cluster : namespaced;
}

ReadToken decode_read_token(JsonView object) {
  return {object["metadata"]["resourceVersion"].string(), object["secret"].string(),
          object["expires"].time().value_or(Time{})};
}

void ProxiedApi::serve(const http::Request& request, const http::Server::Respond& respond) {
  const std::string target = request.target.substr(kProxiedPrefix.size());
  Result<kube::Access> access = kube::access_of({.method = request.method, .target = target});
  if (access && (access->group != kApiGroup || access->version != kApiVersion ||
                 !api_.has(access->resource) || (!access->ns.empty() && !kube::is_valid_name(access->ns))))
    access = kube::not_found();
  if (!access) return respond(kube::status_response(access.error()));

  admit({access->ns, access->resource}, value_of(request.headers, kReadTokenHeader),
        [this, call = kube::ApiCall{*access, http::query_of(target)}, respond](const Result<>& admitted) {
          if (!admitted) return respond(kube::status_response(admitted.error()));
          api_.serve(call, [respond](Result<http::Part> body) {
            respond(body ? http::json_response(std::move(*body)) : kube::status_response(body.error()));
          });
        });
}

// Every refusal reads the same, or it would tell a stranger which namespaces exist.
void ProxiedApi::admit(const kube::ObjectKey& token, const std::string& shown, const Callback<>& done) {
  if (checks_ == kMostChecks) return done(fail("too many requests are waiting"));
  ++checks_;
  const Task refuse = [this, done] {
    --checks_;
    done(fail(Error{"this request lacks the current read token", http::kGone}));
  };
  const auto on_read = [this, token, shown, done, refuse](const Result<std::string>& body) {
    if (!body && body.error().http_status != http::kNotFound) {
      log::warning("cannot get a read token", {{"token", token.text()}, {"error", body.error().message}});
      return refuse();
    }
    const ReadToken stored = decode_reply(body, decode_read_token).value_or(ReadToken());
    // One from a replica whose clock was far ahead must not last.
    const Duration left = stored.expires - loop_.now();
    if (left <= 0s || left > 2 * kTokenLife || stored.secret.empty())
      return renew(token, stored.resource_version, refuse);
    if (kube::sha256(shown) != kube::sha256(stored.secret)) return refuse();
    --checks_;
    done({});
  };
  client_.send({.path = read_tokens_of(token.ns).path(token), .flow = token.ns, .timeout = kTimeout},
               on_read);
}

void ProxiedApi::renew(const kube::ObjectKey& token, const std::string& resource_version, const Task& done) {
  const Result<std::string> secret = kube::make_secret();
  if (!secret) {
    log::error(secret.error().message);
    return done();
  }
  const kube::ApiResource& kind = read_tokens_of(token.ns);
  const bool is_new = resource_version.empty();
  const Json object{{"apiVersion", kind.api_version()},
                    {"kind", kind.kind},
                    {"metadata", {{"name", token.name}, {"resourceVersion", resource_version}}},
                    {"secret", *secret},
                    {"expires", format_time(loop_.now() + kTokenLife)}};
  client_.send({.method = is_new ? "POST" : "PUT",
                .path = kind.path({token.ns, is_new ? "" : token.name}),
                .body = to_text(object),
                .flow = token.ns,
                .timeout = kTimeout},
               [token, done](const Result<std::string>& written) {
                 // Another replica was quicker, or there is no such namespace.
                 const int status = written ? 0 : written.error().http_status;
                 if (!written && status != http::kConflict && status != http::kNotFound)
                   log::warning("cannot write a read token",
                                {{"token", token.text()}, {"error", written.error().message}});
                 done();
               });
}

}  // namespace headroom::insight
