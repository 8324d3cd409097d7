#pragma once

#include <string>

#include "kube/client/client.h"
#include "kube/objects/pod.h"

// What several components do to pods. Each names the UID, and so cannot hit a new pod of the same name.
namespace headroom::kube {

// With the pod's own grace period, if its disruption budgets allow. The API server gives the pod the
// condition DisruptionTarget.
enum class Evict : uint8_t { AsItIs, OnlyIfUnchanged };
void evict_pod(Client& client, const Pod& pod, const std::string& flow, Callback<> done,
               Evict when = Evict::AsItIs);

void delete_pod(Client& client, const ObjectMeta& pod, const std::string& flow, Callback<> done);
void bind_pod(Client& client, const Pod& pod, const std::string& node, Callback<> done);

}  // namespace headroom::kube
