#include "bench/scale/generated_api.h"

#include "base/formats/json_writer.h"
#include "base/text/text.h"

namespace headroom::bench {
namespace {

constexpr Duration kWatchLife = 10100ms;
constexpr std::string_view kMetadata = R"("metadata":{)";
constexpr const char* kKinds =
    R"({"versions":["v1"],"items":[{"versions":[{"version":"v1","resources":[)"
    R"({"resource":"pods","scope":"Namespaced","responseKind":{"kind":"Pod"}}]}]}]})";

bool is_chosen(http::Query& query, const std::string& json) {
  const std::string& selector = query["fieldSelector"];
  return selector.empty() ||
         json.find(fmt::format(R"("name":"{}")", selector.substr(selector.find('=') + 1))) !=
             std::string::npos;
}

std::string with_version(std::string json, int64_t version) {
  return json.insert(json.find(kMetadata) + kMetadata.size(),
                     fmt::format(R"("resourceVersion":"{}",)", version));
}

}  // namespace

GeneratedApi::Address GeneratedApi::address_of(std::string_view path) {
  const std::vector<std::string_view> all = split(path, '/');
  std::vector<std::string> parts(
      all.begin() + std::min<ptrdiff_t>(all.at(1) == "api" ? 3 : 4, std::ssize(all)), all.end());
  if (parts.size() < 3 || parts[0] != "namespaces") parts.insert(parts.begin(), {"namespaces", ""});
  parts.resize(5);
  return {parts[2], {parts[1], parts[3]}, parts[4]};
}

std::string GeneratedApi::announce(const std::string& plural, const char* type, std::string json) {
  json = with_version(std::move(json), ++version_);
  if (plural != "usagehistories" && plural != "secrets")  // Nothing watches those.
    collections_[plural].events.emplace_back(version_,
                                             fmt::format("{{\"type\":\"{}\",\"object\":{}}}\n", type, json));
  return json;
}

void GeneratedApi::put(const kube::ApiResource& kind, const kube::ObjectKey& key, const std::string& json) {
  collections_[kind.plural].objects[key] = with_version(json, version_);
}

void GeneratedApi::replace_pod(int number) {
  announce("pods", "DELETED", fleet_.pod(number).json);
  fleet_.replace(number);
  announce("pods", "ADDED", fleet_.pod(number).json);
}

void GeneratedApi::serve(const http::Request& request, const http::Server::Respond& respond) {
  const Address address = address_of(http::path_of(request.target));
  http::Query query = http::query_of(request.target);
  if (query.contains("watch")) {
    const auto watch = watches_.emplace(watches_.end());
    *watch = loop_.after(kWatchLife, [=, this]() mutable {
      respond({200, {}, events_since(address.plural, query)});
      watches_.erase(watch);
    });
    return;
  }
  std::optional<std::string> body = answer(request, address, query);
  respond(
      {body ? 200 : http::kNotFound, {{"content-type", "application/json"}}, std::move(body).value_or("{}")});
}

std::optional<std::string> GeneratedApi::answer(const http::Request& request, const Address& address,
                                                http::Query& query) {
  if (request.target == "/api" || request.target == "/apis") return kKinds;
  if (address.plural.empty())
    return R"({"versions":["v1"],"resources":[{"name":"deployments","kind":"Deployment"},{"name":"deployments/scale","kind":"Scale"}]})";
  if (request.target.starts_with("/apis/metrics.k8s.io")) {
    if (address.plural == "nodes") return fleet_.node_metrics(loop_.now());
    return fleet_.pod_metrics(address.key.ns, kube::Selector::parse(query["labelSelector"]).value(),
                              loop_.now());
  }
  if (address.plural.ends_with("reviews") || address.plural == "events")
    return R"({"status":{"allowed":true}})";
  if (address.subresource == "token")
    return to_text({{"status", {{"token", "any"}, {"expirationTimestamp", format_time(loop_.now() + 1h)}}}});
  if (address.subresource == "binding")
    return announce(
        "pods", "MODIFIED",
        fleet_.pod(fleet_.bind(address.key.name, Json::parse(request.body)["target"]["name"])).json);
  if (request.method != "GET") return write(request, address);
  if (address.key.name.empty()) return list(address.plural, query);
  const auto& objects = collections_[address.plural].objects;
  return objects.contains(address.key) ? std::optional(objects.at(address.key)) : std::nullopt;
}

std::string GeneratedApi::list(const std::string& plural, http::Query& query) {
  std::string items;
  const auto add = [&](const std::string& json) { items.append(items.empty() ? "" : ",").append(json); };
  auto next = static_cast<int>(parse_integer(query["continue"]).value_or(0));
  const auto limit = static_cast<int>(parse_integer(query["limit"]).value_or(INT32_MAX));
  const auto& objects = collections_[plural].objects;
  const int size = plural == "pods" ? fleet_.pods() : static_cast<int>(objects.size());
  auto object = plural == "pods" ? objects.end() : std::next(objects.begin(), next);
  for (int count = 0; next < size && count < limit; ++next, ++count) {
    const std::string json = plural == "pods" ? with_version(fleet_.pod(next).json, 1) : (object++)->second;
    if (is_chosen(query, json)) add(json);
  }
  return fmt::format(R"({{"metadata":{{"resourceVersion":"{}","continue":"{}"}},"items":[{}]}})", version_,
                     next < size ? std::to_string(next) : "", items);
}

std::string GeneratedApi::events_since(const std::string& plural, http::Query& query) {
  auto& events = collections_[plural].events;
  const int64_t since = parse_integer(query["resourceVersion"]).value_or(0);
  while (query["fieldSelector"].empty() && !events.empty() && events.front().first <= since)
    events.pop_front();
  std::string lines;
  for (const auto& [version, line] : events) lines += version > since && is_chosen(query, line) ? line : "";
  return lines;
}

// Every kind of write is taken for a merge patch.
std::optional<std::string> GeneratedApi::write(const http::Request& request, Address address) {
  const Json patch = Json::parse(request.body);
  if (address.key.name.empty()) address.key.name = patch["metadata"]["name"];
  std::string& stored = collections_[address.plural].objects[address.key];
  Json object = stored.empty() ? Json{{"metadata", {{"namespace", address.key.ns}}}} : Json::parse(stored);
  object.merge_patch(patch);
  object["metadata"].erase("resourceVersion");
  // With its own metadata first, where the version goes.
  const std::string metadata = to_text(object["metadata"]);
  object.erase("metadata");
  return stored = announce(address.plural, "MODIFIED",
                           R"({"metadata":)" + metadata + "," + to_text(object).substr(1));
}

}  // namespace headroom::bench
