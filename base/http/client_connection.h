#pragma once

#include "base/async/real_loop.h"
#include "base/http/client.h"

namespace headroom::http {

// A connection to a server, which opens when it is first used. OpenSSL works on the socket itself, so that no
// buffer is held between uses.
class ClientConnection {
 public:
  // Gets each block that arrives, for as long as it returns true. The last is empty, or a failure.
  using Reader = std::function<bool(Result<std::string_view>)>;

  // Without a `tls` context it is plain.
  static std::shared_ptr<ClientConnection> to(const Endpoint& endpoint, SSL_CTX* tls, RealLoop& loop);

  virtual ~ClientConnection() = default;

  virtual void send(std::string bytes, Reader reader) = 0;

  // Between uses: whether the server has closed it, or has sent something that was not asked for.
  virtual bool is_spoiled() = 0;

  // Also stops whatever is under way.
  virtual void close() = 0;
};

}  // namespace headroom::http
