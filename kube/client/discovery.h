#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/async/ticker.h"
#include "kube/client/client.h"
#include "kube/objects/api_resource.h"

namespace headroom::kube {

// Which API serves a kind. Answers are cached, and a miss is soon asked again, so that a newly
// installed kind is found.
class Discovery {
 public:
  Discovery(Loop& loop, Client& client) : loop_(loop), client_(client) {}

  // The preferred version comes first. The callback may run at once.
  void versions(const std::string& group, Callback<std::vector<std::string>> done);

  // In the most preferred version that has the kind, and `subresource` if one is given.
  void find(const std::string& group, const std::string& kind, const std::string& subresource,
            Callback<ApiResource> done);

 private:
  struct Page {
    std::vector<std::string> versions;             // Of a group's page.
    std::map<std::string, std::string> resources;  // Of a version's page: the kind of each name.
  };

  struct Entry {
    Result<Page> page;
    Duration fresh_until{};
    Duration fetched{};
    std::vector<std::function<void(const Result<Page>&)>> waiting;
  };

  struct Search {
    ApiResource wanted;
    std::string subresource;
    std::vector<std::string> versions;
    bool kind_exists = false;
    Callback<ApiResource> done;
  };

  void fetch(const std::string& path, std::function<void(const Result<Page>&)> done);
  void search_from(Search search, size_t index);
  void expire_soon(const std::string& group);
  void forget_old();

  Loop& loop_;
  Client& client_;
  std::map<std::string, Entry> entries_;
  Duration forgot_{};
};

struct Kind : ApiResource {
  std::string singular;
  bool namespaced = true;
};

inline const Kind kPodKind{kPods, "pod", true};
inline const Kind kNodeKind{kNodes, "node", false};
inline const Kind kNamespaceKind{kNamespaces, "namespace", false};

// Every kind of a cluster in its preferred version, the core group's first.
struct Kinds {
  std::vector<Kind> all{kPodKind, kNodeKind, kNamespaceKind};

  // As in a path: ingresses.networking.k8s.io. The group may be left out, and the name may be singular.
  const Kind* find(std::string_view name) const;
  const Kind* find(const Reference& object) const;
};

// Keeps Kinds current, so that a question about one never waits.
class KindCache {
 public:
  KindCache(Loop& loop, Client& client) : loop_(loop), client_(client) {}

  const Kinds& kinds() const { return kinds_; }

  // No request is sent until this is called. `on_first` runs after the first refresh, whatever the answer.
  void keep_current(Task on_first);

 private:
  void refresh();

  Loop& loop_;
  Client& client_;
  Kinds kinds_;
  std::vector<Task> waiting_;
  std::optional<Ticker> ticker_;
};

}  // namespace headroom::kube
