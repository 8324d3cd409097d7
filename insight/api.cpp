#include "insight/api.h"

#include <algorithm>

#include "base/formats/json_writer.h"
#include "base/text/text.h"
#include "kube/serving/aggregated_apis.h"

namespace headroom::insight {
namespace {

std::string api_version() {
  return fmt::format("{}/{}", kApiGroup, kApiVersion);
}

// Without the verbs watch and delete, the garbage collector and the namespace controller pass them by.
std::string discovery_of(const std::vector<ServedResource>& resources) {
  Json listed = Json::array();
  for (const ServedResource& resource : resources) {
    Json verbs = Json::array();
    if (resource.get) verbs.push_back("get");
    if (resource.list) verbs.push_back("list");
    listed.push_back({{"name", resource.plural},
                      {"singularName", lowercase(resource.kind)},
                      {"namespaced", resource.namespaced},
                      {"kind", resource.kind},
                      {"verbs", verbs}});
  }
  return to_text({{"kind", "APIResourceList"},
                  {"apiVersion", "v1"},
                  {"groupVersion", api_version()},
                  {"resources", listed}});
}

// An object as text. kubectl asks for a table, and then gets a row with the name and the summary.
std::string encode_item(const ServedResource& resource, const kube::ObjectKey& key, Json object,
                        bool as_row) {
  Json metadata{{"name", key.name}};
  if (resource.namespaced) metadata["namespace"] = key.ns;
  if (as_row) {
    return to_text(
        {{"cells", Json::array({key.name, one_line(object.value("summary", ""))})},
         {"object",
          {{"kind", "PartialObjectMetadata"}, {"apiVersion", "meta.k8s.io/v1"}, {"metadata", metadata}}}});
  }
  object.update({{"kind", resource.kind}, {"apiVersion", api_version()}, {"metadata", metadata}});
  return to_text(object);
}

// The items are joined as text, since thousands of them as trees would take ten times the memory.
std::string list_of(const ServedResource& resource, const std::string& items, bool as_table) {
  if (as_table) {
    return R"({"kind":"Table","apiVersion":"meta.k8s.io/v1","metadata":{},"columnDefinitions":[)"
           R"({"name":"Name","type":"string","format":"name"},{"name":"Summary","type":"string"}],"rows":[)" +
           items + "]}";
  }
  return fmt::format(R"({{"kind":"{}List","apiVersion":"{}","metadata":{{}},"items":[{}]}})", resource.kind,
                     api_version(), items);
}

Walk serve_list(const ServedResource& resource, const kube::ApiCall& call,
                const Callback<std::string>& done) {
  const Result<kube::Selector> labels = call.selector("labelSelector");
  const Result<kube::Selector> fields = call.selector("fieldSelector");
  if (!labels || !fields)
    return single_step([done, error = labels ? fields.error() : labels.error()] { done(fail(error)); });
  const auto items = std::make_shared<std::string>();
  const bool as_table = call.wants_table;
  const auto add = [resource, labels, fields, items, as_table](const kube::ObjectKey& key, Json object) {
    if (!labels->matches({}) ||
        !fields->matches({{"metadata.name", key.name}, {"metadata.namespace", key.ns}}))
      return;
    if (!items->empty()) *items += ',';
    *items += encode_item(resource, key, std::move(object), as_table);
  };
  return in_sequence({resource.list(call.access.ns, add), single_step([resource, items, as_table, done] {
                        done(list_of(resource, *items, as_table));
                      })});
}

Result<std::string> serve_one(const ServedResource& resource, const kube::ApiCall& call) {
  if (resource.namespaced && call.access.ns.empty()) return kube::not_found();
  const kube::ObjectKey key{call.access.ns, call.access.name};
  return resource.get(key).map([&](Json object) {
    const std::string item = encode_item(resource, key, std::move(object), call.wants_table);
    return call.wants_table ? list_of(resource, item, /*as_table=*/true) : item;
  });
}

}  // namespace

bool Api::has(const std::string& plural) const {
  return std::ranges::count(resources_, plural, &ServedResource::plural) > 0;
}

void Api::serve(const kube::ApiCall& call, const Callback<std::string>& done) {
  const kube::Access& access = call.access;
  if (access.resource.empty()) return done(discovery_of(resources_));
  const auto resource = std::ranges::find(resources_, access.resource, &ServedResource::plural);
  // RBAC judged the path's namespace, so a cluster-wide object must not be served under one.
  if (resource == resources_.end() || !access.subresource.empty() ||
      (!resource->namespaced && !access.ns.empty()))
    return done(kube::not_found());
  if (access.name.empty() ? !resource->list : !resource->get) {
    return done(fail(
        Error{fmt::format("{} has no verb {}", resource->plural, access.verb), http::kMethodNotAllowed}));
  }
  Walk answer = access.name.empty()
                    ? serve_list(*resource, call, done)
                    : single_step([served = *resource, call, done] { done(serve_one(served, call)); });
  if (!queue_.add(access.ns, std::move(answer))) done(fail(Error{kQueueIsFull, http::kTooManyRequests}));
}

}  // namespace headroom::insight
