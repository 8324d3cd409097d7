#pragma once

#include "base/http/server.h"
#include "metrics-adapter/serving/call.h"

namespace headroom::metrics {

// The three metrics APIs, for those whom the gatekeeper lets in.
class Server {
 public:
  Server(Loop& loop, Adapter& adapter, kube::Gatekeeper& gatekeeper)
      : adapter_(adapter), gatekeeper_(gatekeeper), discovery_(loop) {}

  void serve(const http::Request& request, const http::Server::Respond& respond);

 private:
  void route(const Call& call, const Callback<std::string>& done);

  Adapter& adapter_;
  kube::Gatekeeper& gatekeeper_;
  kube::BriefCache<std::string>
      discovery_;  // It can be megabytes, and each API server asks for it five times at once.
};

}  // namespace headroom::metrics
