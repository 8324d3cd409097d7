#include "inputs/cluster/remote_cluster.h"

#include <algorithm>

#include "base/text/text.h"
#include "insight/read_tokens.h"

namespace headroom::inputs {
namespace {

constexpr Duration kPatience = 15s;

constexpr int kMostTokenTries = 4;  // A token may expire between its reading and its use.

tl::unexpected<Error> out_of_reach(std::string message) {
  return fail(Error{std::move(message), http::kUnavailable});
}

tl::unexpected<Error> silence() {
  return out_of_reach("Headroom does not answer the API server; `headroom doctor` tells why");
}

tl::unexpected<Error> may_not(std::string_view verb, const kube::ApiResource& resource,
                              const std::string& ns) {
  return fail(
      Error{fmt::format("you may not {} {} {}; ask for the ClusterRole view or headroom-insight-reader", verb,
                        resource.qualified_name(), ns.empty() ? "across the cluster" : "in namespace " + ns),
            http::kForbidden});
}

}  // namespace

Result<std::unique_ptr<RemoteCluster>> RemoteCluster::open(const kube::ConfigSearch& search) {
  return kube::find_config(search).map([&](kube::ClientConfig config) {
    return std::make_unique<RemoteCluster>(std::move(config), cluster_flags(search));
  });
}

Result<std::string> RemoteCluster::send(const kube::ApiRequest& request) {
  return wait_for<std::string>(loop_, [&](const auto& done) { client_.send(request, done); });
}

tl::unexpected<Error> RemoteCluster::failure(const Error& error) const {
  return fail(with_remedy(error, config_.origin));
}

bool RemoteCluster::wait_until(Duration most, Duration period, const std::function<bool()>& is_done) {
  const Duration deadline = loop_.uptime() + most;
  while (!is_done()) {
    if (loop_.uptime() >= deadline) return false;
    const Handle timer = loop_.after(period, [this] { loop_.stop(); });
    loop_.run();
  }
  return true;
}

Result<> RemoteCluster::list(const kube::ApiResource& kind, const std::string& ns,
                             const std::function<void(JsonView)>& each, const http::Query& query) {
  http::Query page = query;
  page["limit"] = "500";
  const auto read_page = [&](JsonView json) {
    for (const JsonView item : json["items"].items()) each(item.as_root());
    page["continue"] = json["metadata"]["continue"].string();
  };
  do {
    if (Result<> read = decode_reply(get(http::with_query(kind.path({ns, ""}), page)), read_page); !read)
      return read;
  } while (!page["continue"].empty());
  return {};
}

Result<std::string> RemoteCluster::ask(const std::string& path, const http::Headers& headers) {
  return send({.path = path, .timeout = kPatience, .headers = headers});
}

Result<std::string> RemoteCluster::ask_headroom(const std::string& plural, const kube::ObjectKey& key) {
  const kube::ApiResource resource{insight::kApiGroup, insight::kApiVersion, plural};
  const std::string path = resource.path(key);
  Result<std::string> answer = ask(path);
  if (answer) return answer;
  const int status = answer.error().http_status;
  // A Headroom that hangs looks like an API server that does, until that is asked something else.
  if (status == http::kUnauthorized || (status == 0 && !ask("/version"))) return failure(answer.error());
  if (!answer.error().is_refusal()) return silence();

  // The API server refuses a user before it looks for the API, but lets anyone see whether that is there.
  const Result<std::string> discovery = ask("/apis/" + resource.api_version());
  if (!discovery && discovery.error().http_status == http::kNotFound)
    return ask_through_proxy(resource, key, path);
  if (!discovery) return silence();
  if (status != http::kForbidden) return answer;
  return may_not(key.name.empty() ? "list" : "get", resource, key.ns);
}

Result<std::string> RemoteCluster::ask_through_proxy(const kube::ApiResource& resource,
                                                     const kube::ObjectKey& key, const std::string& path) {
  const Result<std::string> service = decode_reply(
      ask(fmt::format("/apis/rbac.authorization.k8s.io/v1/clusterroles/{}", insight::kDiscoveryRole)),
      [](JsonView role) { return role["metadata"]["annotations"][insight::kServiceAnnotation].string(); });
  const std::string location = service.value_or("");
  const std::vector<std::string_view> parts = split(location, '/');
  if (parts.size() != 2 || !std::ranges::all_of(parts, kube::is_valid_name))
    return out_of_reach(
        "this cluster has no insight API that you may ask; install Headroom, and leave the chart's "
        "insight.enabled on");
  const std::string proxied = fmt::format("/api/v1/namespaces/{}/services/https:{}:https/proxy{}{}", parts[0],
                                          parts[1], insight::kProxiedPrefix, path);

  const kube::ApiResource& tokens = insight::read_tokens_of(key.ns);
  for (int tries = 0; tries < kMostTokenTries; ++tries) {
    const Result<insight::ReadToken> token =
        decode_reply(ask(tokens.path({key.ns, resource.plural})), insight::decode_read_token);
    if (!token && token.error().http_status == http::kForbidden) return may_not("get", tokens, key.ns);
    Result<std::string> answer = ask(proxied, {{insight::kReadTokenHeader, token ? token->secret : "none"}});
    const int status = answer ? 0 : answer.error().http_status;
    if (status == http::kGone) continue;
    // Before Headroom has accepted a token, a 404 is the proxy's own.
    if (answer || (token && (status == http::kNotFound || status == http::kBadRequest))) return answer;
    return silence();
  }
  return out_of_reach(
      fmt::format("Headroom cannot write the {} that lets you in; check that {}its CRDs are installed",
                  tokens.kind, key.ns.empty() ? "" : "the namespace exists, and that "));
}

Error with_remedy(const Error& error, const std::string& origin) {
  if (error.message.starts_with(origin)) return error;
  return {
      error.http_status == http::kUnauthorized
          ? fmt::format("the API server does not accept the credentials of {}; log in again or renew them",
                        origin)
          : fmt::format("{}; check {}", error.message, origin),
      error.http_status};
}

bool is_out_of_reach(const Error& error) {
  return error.http_status == http::kUnavailable || error.http_status == http::kForbidden;
}

std::string cluster_flags(const kube::ConfigSearch& search) {
  return (search.kubeconfig.empty() ? "" : " --kubeconfig=" + shell_word(search.kubeconfig)) +
         (search.context.empty() ? "" : " --context=" + shell_word(search.context));
}

}  // namespace headroom::inputs
