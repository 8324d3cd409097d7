#include "kube/client/calls.h"

#include "base/formats/json_writer.h"

namespace headroom::kube {
namespace {

void act(Client& client, const char* method, std::string path, const Json& body, std::string flow,
         Callback<> done) {
  client.send({.method = method,
               .path = std::move(path),
               .body = to_text(body),
               .lane = Lane::Action,
               .flow = std::move(flow)},
              ignoring_body(std::move(done)));
}

}  // namespace

void create_or_replace(Client& client, const ApiResource& resource, const ObjectMeta& meta, Json object,
                       Callback<std::string> done) {
  const bool exists = !meta.resource_version.empty();
  if (exists) object["metadata"]["resourceVersion"] = meta.resource_version;
  client.send({.method = exists ? "PUT" : "POST",
               .path = resource.path({meta.key.ns, exists ? meta.key.name : ""}),
               .body = to_text(object),
               .lane = Lane::Status,
               .flow = resource.plural},
              taking_version(std::move(done)));
}

void evict_pod(Client& client, const Pod& pod, const std::string& flow, Callback<> done, Evict when) {
  Json preconditions{{"uid", pod.meta.uid}};
  if (when == Evict::OnlyIfUnchanged) preconditions["resourceVersion"] = pod.meta.resource_version;
  const Json eviction{{"apiVersion", "policy/v1"},
                      {"kind", "Eviction"},
                      {"metadata", {{"name", pod.meta.key.name}, {"namespace", pod.meta.key.ns}}},
                      {"deleteOptions", {{"preconditions", preconditions}}}};
  act(client, "POST", kPods.path(pod.meta.key, "eviction"), eviction, flow, std::move(done));
}

void delete_pod(Client& client, const ObjectMeta& pod, const std::string& flow, Callback<> done) {
  const Json options{{"apiVersion", "v1"}, {"kind", "DeleteOptions"}, {"preconditions", {{"uid", pod.uid}}}};
  act(client, "DELETE", kPods.path(pod.key), options, flow, std::move(done));
}

void bind_pod(Client& client, const Pod& pod, const std::string& node, Callback<> done) {
  const Json binding{{"apiVersion", "v1"},
                     {"kind", "Binding"},
                     {"metadata", {{"name", pod.meta.key.name}, {"uid", pod.meta.uid}}},
                     {"target", {{"kind", "Node"}, {"name", node}}}};
  act(client, "POST", kPods.path(pod.meta.key, "binding"), binding, "bind", std::move(done));
}

}  // namespace headroom::kube
