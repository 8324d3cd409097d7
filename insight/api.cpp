#include "insight/api.h"

#include <algorithm>
#include <memory>
#include <utility>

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

// The items follow as text, since thousands of them as trees would take ten times the memory.
std::string opening_of_list(const ServedResource& resource, bool as_table) {
  if (as_table) {
    return R"({"kind":"Table","apiVersion":"meta.k8s.io/v1","metadata":{},"columnDefinitions":[)"
           R"({"name":"Name","type":"string","format":"name"},{"name":"Summary","type":"string"}],"rows":[)";
  }
  return fmt::format(R"({{"kind":"{}List","apiVersion":"{}","metadata":{{}},"items":[)", resource.kind,
                     api_version());
}

struct ListInParts {
  std::string flow;
  std::string text;  // Not sent yet.
  bool has_items = false;
  Walk walk;
};

// A caller that reads slowly must not hold the queue, so each part is a job of its own.
void queue_part(WalkQueue& queue, const std::shared_ptr<ListInParts>& list,
                const Callback<http::Part>& done) {
  Walk job = [&queue, list, done] {
    if (!list->walk()) {
      done(list->text + "]}");
      return false;
    }
    if (list->text.size() < http::Part::kEnough) return true;
    const http::Part::Next next = [&queue, list](const Callback<http::Part>& on_part) {
      queue_part(queue, list, on_part);
    };
    done(http::Part(std::exchange(list->text, ""), next));
    return false;
  };
  if (!queue.add(list->flow, std::move(job))) done(fail(Error{kQueueIsFull, http::kTooManyRequests}));
}

void serve_list(WalkQueue& queue, const ServedResource& resource, const kube::ApiCall& call,
                const Callback<http::Part>& done) {
  const Result<kube::Selector> labels = call.selector("labelSelector");
  const Result<kube::Selector> fields = call.selector("fieldSelector");
  if (!labels || !fields) return done(fail(labels ? fields.error() : labels.error()));
  const bool as_table = call.wants_table;
  const auto list =
      std::make_shared<ListInParts>(ListInParts{call.access.ns, opening_of_list(resource, as_table)});
  const auto add = [resource, labels, fields, &out = *list, as_table](const kube::ObjectKey& key,
                                                                      Json object) {
    if (!labels->matches({}) ||
        !fields->matches({{"metadata.name", key.name}, {"metadata.namespace", key.ns}}))
      return;
    if (std::exchange(out.has_items, true)) out.text += ',';
    out.text += encode_item(resource, key, std::move(object), as_table);
  };
  list->walk = resource.list(call.access.ns, add);
  queue_part(queue, list, done);
}

Result<std::string> serve_one(const ServedResource& resource, const kube::ApiCall& call) {
  if (resource.namespaced && call.access.ns.empty()) return kube::not_found();
  const kube::ObjectKey key{call.access.ns, call.access.name};
  return resource.get(key).map([&](Json object) {
    const std::string item = encode_item(resource, key, std::move(object), call.wants_table);
    return call.wants_table ? opening_of_list(resource, /*as_table=*/true) + item + "]}" : item;
  });
}

}  // namespace

bool Api::has(const std::string& plural) const {
  return std::ranges::count(resources_, plural, &ServedResource::plural) > 0;
}

void Api::serve(const kube::ApiCall& call, const Callback<http::Part>& done) {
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
  if (access.name.empty()) return serve_list(queue_, *resource, call, done);
  Walk answer = single_step([served = *resource, call, done] { done(serve_one(served, call)); });
  if (!queue_.add(access.ns, std::move(answer))) done(fail(Error{kQueueIsFull, http::kTooManyRequests}));
}

}  // namespace headroom::insight
