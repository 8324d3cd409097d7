#include "app/remote.h"

#include "insight/api.h"

namespace headroom::app {
namespace {

constexpr Duration kPatience = 15s;

tl::unexpected<Error> silence_of(const kube::ApiResource& resource) {
  return fail(
      Error{fmt::format("Headroom does not answer the API server; see `kubectl describe apiservice {}.{}`",
                        resource.version, resource.group),
            http::kUnavailable});
}

}  // namespace

Result<std::unique_ptr<Remote>> Remote::open(const kube::ConfigSearch& search) {
  return kube::find_config(search).map(
      [](kube::ClientConfig config) { return std::make_unique<Remote>(std::move(config)); });
}

Result<std::string> Remote::get(const std::string& path) {
  return wait_for<std::string>(loop_, [&](const auto& done) { client_.send({.path = path}, done); });
}

Result<> Remote::list(const kube::ApiResource& kind, const std::string& ns,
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

Result<std::string> Remote::ask_headroom(const std::string& plural, const kube::ObjectKey& key,
                                         const http::Query& query) {
  const kube::ApiResource resource{insight::kApiGroup, insight::kApiVersion, plural};
  const auto ask = [this](const std::string& path) {
    return wait_for<std::string>(
        loop_, [&](const auto& done) { client_.send({.path = path, .timeout = kPatience}, done); });
  };
  Result<std::string> answer = ask(http::with_query(resource.path(key), query));
  if (answer) return answer;
  const int status = answer.error().http_status;
  // A Headroom that hangs looks like an API server that does, until that is asked something else.
  if (status == http::kUnauthorized || (status == 0 && !ask("/version")))
    return fail(with_remedy(answer.error(), config_.origin));
  if (!answer.error().is_refusal()) return silence_of(resource);

  // The API server refuses a user before it looks for the API, but lets anyone see whether that is there.
  const Result<std::string> discovery = ask("/apis/" + resource.api_version());
  if (!discovery && discovery.error().http_status == http::kNotFound) {
    return fail(
        Error{"this cluster has no insight API; install Headroom, and leave the chart's insight.api on",
              http::kUnavailable});
  }
  if (!discovery) return silence_of(resource);
  if (status != http::kForbidden) return answer;
  return fail(
      Error{fmt::format("you may not {} {} {}; ask for the ClusterRole view or headroom-insight-reader",
                        key.name.empty() ? "list" : "get", resource.qualified_name(),
                        key.ns.empty() ? "across the cluster" : "in namespace " + key.ns),
            http::kForbidden});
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

}  // namespace headroom::app
