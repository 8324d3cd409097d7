#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "base/http/message.h"
#include "base/real_loop.h"

namespace headroom::http {

// PEM text.
struct ServerIdentity {
  std::string certificate;
  std::string key;
};

// Serves on the loop, with bounds on a request's size and time.
class Server {
 public:
  using Handler = std::function<Response(const Request&)>;

  // `address` is host:port; no host means every interface, and port 0 any free one. An identity makes it TLS.
  static Result<std::unique_ptr<Server>> listen(RealLoop& loop, const std::string& address, Handler handler,
                                                const std::optional<ServerIdentity>& identity = {});

  virtual ~Server() = default;
  virtual int port() const = 0;
  virtual std::string address() const = 0;
};

}  // namespace headroom::http
