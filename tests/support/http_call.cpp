#include "tests/support/http_call.h"

#include "base/http/client.h"
#include "tests/support/background.h"
#include "tests/support/must.h"

namespace headroom::test {

http::Response call_port(int port, const http::Request& request) {
  Background background;
  const http::Url url{.scheme = "http", .host = "127.0.0.1", .port = port};
  const auto client = must(http::connect(background.loop(), {url}));
  Handle call;
  Result<http::Response> response = background.await<http::Response>(
      [&](const auto& done) { call = client->send(request, nullptr, done); });
  background.stop();
  return must(std::move(response));
}

}  // namespace headroom::test
