#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "base/async/loop.h"
#include "base/http/message.h"
#include "base/http/tls.h"
#include "base/http/url.h"

namespace headroom::http {

struct Endpoint {
  Url url;
  std::optional<Url> proxy;
  TlsSettings tls;

  const std::string& server_name() const { return tls.server_name.empty() ? url.host : tls.server_name; }
  bool operator==(const Endpoint&) const = default;
};

// Gets one empty block when the response begins, and then its body as it arrives.
using BlockHandler = std::function<void(std::string_view)>;

// Connections to one server. It sets no deadlines: the caller drops the handle when it has waited enough.
class Client {
 public:
  virtual ~Client() = default;

  // With `on_block`, the body of a successful response is streamed and not kept.
  [[nodiscard]] virtual Handle send(Request request, BlockHandler on_block, Callback<Response> done) = 0;
};

using Connector = std::function<Result<std::unique_ptr<Client>>(Loop&, const Endpoint&)>;

// The general Connector for real servers. See lean_client.h for the busy ones.
Result<std::unique_ptr<Client>> connect(Loop& loop, const Endpoint& endpoint);

}  // namespace headroom::http
