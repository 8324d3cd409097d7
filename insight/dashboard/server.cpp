#include "insight/dashboard/server.h"

#include <type_traits>

#include "base/formats/json_writer.h"
#include "base/http/router.h"
#include "base/text/text.h"
#include "insight/api.h"
#include "insight/dashboard/pages.h"
#include "insight/workloads/documents.h"
#include "kube/serving/delegated_auth.h"
#include "metrics-adapter/usage_poller.h"
#include "render/page_files.h"

namespace headroom::insight::dashboard {
namespace {

constexpr std::string_view kData = "api/";
constexpr std::string_view kAssets = "assets/";
constexpr std::pair<std::string_view, std::string_view> kTypes[] = {{".js", "text/javascript; charset=utf-8"},
                                                                    {".css", "text/css; charset=utf-8"},
                                                                    {".svg", "image/svg+xml"}};
constexpr int kPermanentRedirect = 308;
constexpr const char* kPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

struct Page {
  enum class Shows : uint8_t {
    Workloads,
    Explanation,
    Alerts,  // Those of no namespace are of nodes.
    Cluster,
  };

  std::string_view name;
  Shows shows;
  Walk (*make)(PageData&, const http::Query&, const Callback<Json>& done);
};

// A page that takes one step, once the list that it reads, if any, is ready.
template <auto Answer, auto WithList = nullptr>
Walk short_page(PageData& page_data, const http::Query& query, const Callback<Json>& done) {
  const Task answer = [&page_data, query, done] { done(Answer(page_data, query)); };
  if constexpr (std::is_null_pointer_v<decltype(WithList)>) {
    return single_step(answer);
  } else {
    return (page_data.*WithList)(answer);
  }
}

constexpr Page kPages[] = {
    {"overview", Page::Shows::Cluster, short_page<overview_page, &PageData::with_lines>},
    {"nodes", Page::Shows::Cluster, short_page<nodes_page>},
    {"workloads", Page::Shows::Workloads, short_page<workloads_page, &PageData::with_lines>},
    {"pending", Page::Shows::Workloads, short_page<pending_page, &PageData::with_pending>},
    {"workload", Page::Shows::Explanation, workload_page},
    {"alerts", Page::Shows::Alerts, short_page<alerts_page>}};

// What kubectl and `headroom status`, `explain` and `report` would need to show the same.
std::vector<kube::Access> rights_for(Page::Shows shows, const std::string& ns) {
  const bool explains = shows == Page::Shows::Explanation;
  std::vector<kube::Access> rights{{.verb = "list", .version = "v1", .ns = ns, .resource = "pods"},
                                   {.verb = explains ? "get" : "list",
                                    .group = kApiGroup,
                                    .version = kApiVersion,
                                    .ns = ns,
                                    .resource = explains ? kExplanationResource : kStatusResource}};
  if (shows == Page::Shows::Cluster || (shows == Page::Shows::Alerts && ns.empty()))
    rights.push_back({.verb = "list", .version = "v1", .resource = "nodes"});
  return rights;
}

void admit_to_all(kube::DelegatedAuth& auth, const http::Request& request, std::vector<kube::Access> rights,
                  const Callback<>& done) {
  if (rights.empty()) return done({});
  const kube::Access first = rights.front();
  rights.erase(rights.begin());
  auth.admit(request, first, [&auth, request, rights, done](const Result<>& admitted) {
    if (!admitted) return done(admitted);
    admit_to_all(auth, request, rights, done);
  });
}

http::Response refusal(const Error& error) {
  http::Response response = http::text_response(
      error.http_status == 0 ? http::kUnavailable : error.http_status, error.message + "\n");
  response.headers["x-headroom-refusal"] = "true";  // The page shows no proxy's text.
  if (response.status == http::kUnauthorized) response.headers["www-authenticate"] = "Bearer";
  if (response.status == http::kMethodNotAllowed) response.headers["allow"] = "GET, HEAD";
  return response;
}

// The poller's own message may name any namespace.
std::string warning_of(const metrics::UsagePoller& poller, const std::string& ns) {
  if (poller.trouble().empty()) return "";
  return ns.empty() ? "some usage is missing or old: " + poller.trouble()
                    : "some usage may be missing or old";
}

http::Response response_of(const PageData& page_data, const std::string& ns, Result<Json> data) {
  if (!data) return refusal(data.error());
  (*data)["now"] = unix_seconds(page_data.loop.now());
  (*data)["refresh"] = to_seconds(std::clamp<Duration>(page_data.poller.period(), 1s, 10s));
  (*data)["clusterPause"] = encode_pause(page_data.workloads.cluster_pause());
  (*data)["warning"] = warning_of(page_data.poller, ns);
  return http::json_response(to_text(*data));
}

void answer_in_turn(WalkQueue& queue, PageData& page_data, const Page& page, const http::Query& query,
                    const http::Server::Respond& respond) {
  const std::string ns = value_of(query, "namespace");
  const auto reply = [&page_data, ns, respond](Result<Json> data) {
    respond(response_of(page_data, ns, std::move(data)));
  };
  if (!queue.add(ns, in_sequence({page_data.summary_cache.prepare(), page.make(page_data, query, reply)})))
    respond(refusal({kQueueIsFull, http::kTooManyRequests}));
}

// The markup of the reports' charts goes in blank, for the scripts to copy.
std::string index_page() {
  const std::string figure =
      fmt::format(fmt::runtime(page_files().content("figure.html")), fmt::arg("title", ""),
                  fmt::arg("unit", ""), fmt::arg("legend", ""), fmt::arg("notes", ""));
  return fmt::format(fmt::runtime(dashboard_page_files().content("dashboard/index.html")),
                     fmt::arg("zoom_bar", page_files().content("zoom_bar.html")), fmt::arg("figure", figure));
}

// The page itself for an empty path, and otherwise one of the files that it loads.
std::optional<http::Response> file_at(std::string_view path) {
  if (path.empty()) return http::Response{200, {{"content-type", "text/html; charset=utf-8"}}, index_page()};
  if (!path.starts_with(kAssets)) return std::nullopt;
  for (const EmbeddedFiles& files : {dashboard_page_files(), page_files(), chart_js_files()}) {
    const std::string_view content = files.content(path.substr(kAssets.size()));
    for (const auto& [ending, type] : kTypes) {
      if (!content.empty() && path.ends_with(ending))
        return http::Response{200, {{"content-type", std::string(type)}}, std::string(content)};
    }
  }
  return std::nullopt;
}

}  // namespace

void Server::serve(const Mount& mount, const http::Request& request, const http::Server::Respond& respond) {
  const auto reply = [respond](http::Response response) {
    response.headers.insert({{"content-security-policy", kPolicy},
                             {"x-content-type-options", "nosniff"},
                             {"cross-origin-resource-policy", "same-origin"},
                             {"referrer-policy", "no-referrer"},
                             {"cache-control", "no-store"}});
    respond(std::move(response));
  };
  // A page from elsewhere can have its own name lead here, but it cannot choose the Host that is sent.
  if (!mount.needs_token && !http::is_loopback(value_of(request.headers, "host")))
    return reply(refusal(
        {"on loopback the dashboard answers only to localhost or a loopback address", http::kForbidden}));
  if (request.method != "GET" && request.method != "HEAD")
    return reply(refusal({"the dashboard only reads", http::kMethodNotAllowed}));

  const std::string_view path = http::path_of(request.target);
  if (!path.starts_with(mount.root))
    return reply({kPermanentRedirect, {{"location", std::string(mount.root)}}});
  const std::string_view rest = path.substr(mount.root.size());
  if (rest.starts_with(kData)) return serve_data(mount, rest.substr(kData.size()), request, reply);
  if (std::optional<http::Response> file = file_at(rest)) return reply(std::move(*file));
  reply(refusal({fmt::format("not found; the dashboard is at {}", mount.root), http::kNotFound}));
}

void Server::serve_data(const Mount& mount, std::string_view name, const http::Request& request,
                        const http::Server::Respond& respond) {
  const Page* page = std::ranges::find(kPages, name, &Page::name);
  if (page == std::end(kPages)) return respond(refusal({"there is no such page", http::kNotFound}));
  if (page_data_ == nullptr) return respond(refusal({"Headroom is still reading the cluster"}));

  http::Query query = http::query_of(request.target);
  std::erase_if(query, [](const auto& entry) { return entry.second.empty(); });
  if (page->shows == Page::Shows::Cluster) query.erase("namespace");
  const std::string ns = value_of(query, "namespace");
  if (ns.empty() ? page->shows == Page::Shows::Explanation : !kube::is_valid_name(ns))
    return respond(refusal(bad_parameter(query, "namespace", "the name of a namespace")));

  if (!mount.needs_token) return answer_in_turn(*queue_, *page_data_, *page, query, respond);
  const http::Request credentials{.headers = request.headers,
                                  .client_certificates = request.client_certificates};
  admit_to_all(*auth_, credentials, rights_for(page->shows, ns),
               [this, page, query, respond](const Result<>& admitted) {
                 if (!admitted) return respond(refusal(admitted.error()));
                 answer_in_turn(*queue_, *page_data_, *page, query, respond);
               });
}

}  // namespace headroom::insight::dashboard
