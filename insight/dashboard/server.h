#pragma once

// insight/dashboard/ serves the dashboard and the JSON of each of its pages. The page's own files are in
// render/page/dashboard/.

#include <optional>

#include "base/async/walk.h"
#include "base/http/server.h"

namespace headroom::kube {
class DelegatedAuth;
}

namespace headroom::insight::dashboard {

class PageData;

// Serves the page and its data, to those who may see it.
class Server {
 public:
  // One of the places at which it is served.
  struct Mount {
    std::string_view root;    // The page's path, with a slash at each end.
    bool needs_token = true;  // Without one, a request must name this machine as its host.
  };

  // Until this is called, the page is served without data. `auth` may be null if no mount needs a token.
  void open(Loop& loop, PageData& page_data, kube::DelegatedAuth* auth) {
    queue_.emplace(loop);
    page_data_ = &page_data;
    auth_ = auth;
  }

  void serve(const Mount& mount, const http::Request& request, const http::Server::Respond& respond);

 private:
  void serve_data(const Mount& mount, std::string_view name, const http::Request& request,
                  const http::Server::Respond& respond);

  PageData* page_data_ = nullptr;
  kube::DelegatedAuth* auth_ = nullptr;
  std::optional<WalkQueue> queue_;
};

}  // namespace headroom::insight::dashboard
