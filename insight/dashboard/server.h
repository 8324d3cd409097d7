#pragma once

#include "base/http/server.h"

namespace headroom::kube {
class Gatekeeper;
}

namespace headroom::insight::dashboard {

class Board;

// Serves the page and its data, to those who may see it.
class Server {
 public:
  // One of the places at which it is served.
  struct Door {
    std::string_view root;    // The page's path, with a slash at each end.
    bool needs_token = true;  // Without one, a request must name this machine as its host.
  };

  // Until this, there is the page but no data. The gatekeeper may be null if no door needs a token.
  void open(Board& board, kube::Gatekeeper* gatekeeper) {
    board_ = &board;
    gatekeeper_ = gatekeeper;
  }

  void serve(const Door& door, const http::Request& request, const http::Server::Respond& respond) const;

 private:
  void serve_data(const Door& door, std::string_view name, const http::Request& request,
                  const http::Server::Respond& respond) const;

  Board* board_ = nullptr;
  kube::Gatekeeper* gatekeeper_ = nullptr;
};

}  // namespace headroom::insight::dashboard
