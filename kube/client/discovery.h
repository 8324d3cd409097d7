#pragma once

#include <map>
#include <string>
#include <vector>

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

  Loop& loop_;
  Client& client_;
  std::map<std::string, Entry> entries_;
};

}  // namespace headroom::kube
