#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/result.h"
#include "kube/objects/autoscaling/histories.h"

namespace headroom::kube {
class Client;
}

namespace headroom::history {

// Where objects of one kind outlive the process. A call may answer at once. By default nothing is kept.
template <class Object>
struct Storage {
  // Answers with nothing if there is no such object.
  std::function<void(const kube::ObjectKey&, Callback<std::optional<Object>>)> read =
      [](const kube::ObjectKey&, const Callback<std::optional<Object>>& done) { done(std::nullopt); };

  // Creates the object, or replaces the version in its meta, and answers with the new version.
  std::function<void(const Object&, Callback<std::string>)> write =
      [](const Object&, const Callback<std::string>& done) { done(""); };
};

// Bytes in a Secret or a ConfigMap.
struct Blob {
  kube::ObjectMeta meta;
  std::string bytes;
  Time saved;  // Not stored, so a new leader saves at once.
};

Storage<kube::LoadHistory> load_history_storage(kube::Client& client);

// Secrets need no CRD, and the role `view` does not show them.
Storage<Blob> secret_storage(kube::Client& client);

// The ConfigMaps in which version 0.1 kept colocation's history. It only reads.
Storage<Blob> legacy_colocation_storage(kube::Client& client);

// Whether the object or any of its series has a format that this program does not know yet.
bool is_from_newer_version(const kube::LoadHistory& history);

}  // namespace headroom::history
