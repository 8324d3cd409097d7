#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/http/message.h"
#include "kube/client/client.h"
#include "kube/objects/api_resource.h"
#include "kube/objects/pod.h"

// The calls that several components make.
namespace headroom::kube {

// Answers with nothing where there is no such object, or no right to read it. `decode` may give an optional.
template <class Decode, class Value>
void get_if_there(Client& client, const std::string& path, const Decode& decode,
                  const Callback<std::optional<Value>>& done) {
  // In a late lane, since a start reads thousands.
  client.send({.path = path, .lane = Lane::Status, .flow = "reads"},
              [decode, done](const Result<std::string>& body) {
                const int status = body ? 0 : body.error().http_status;
                if (status == http::kNotFound || status == http::kForbidden) return done(std::nullopt);
                done(decode_reply(body, [&](JsonView json) -> std::optional<Value> { return decode(json); }));
              });
}

// Creates the object, or replaces the version in `meta`, and answers with the new version.
void create_or_replace(Client& client, const ApiResource& resource, const ObjectMeta& meta,
                       nlohmann::json object, Callback<std::string> done);

enum class Evict : uint8_t { AsItIs, OnlyIfUnchanged };

// These three name the UID, and so cannot hit a new pod of the same name. An eviction takes the pod's own
// grace period, if its disruption budgets allow. The API server gives the pod the condition DisruptionTarget.
void evict_pod(Client& client, const Pod& pod, const std::string& flow, Callback<> done,
               Evict when = Evict::AsItIs);
void delete_pod(Client& client, const ObjectMeta& pod, const std::string& flow, Callback<> done);
void bind_pod(Client& client, const Pod& pod, const std::string& node, Callback<> done);

}  // namespace headroom::kube
