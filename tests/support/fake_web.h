#pragma once

#include <optional>
#include <vector>

#include "base/http/client.h"

namespace headroom::test {

// Any number of servers, on a loop of any kind.
class FakeWeb {
 public:
  struct Visit {
    http::Endpoint endpoint;
    http::Request request;
    Duration time{};
  };

  // With nothing, the request is never answered.
  std::function<std::optional<http::Response>(const Visit&)> serve;
  std::vector<Visit> visits;

  http::Connector connector();

 private:
  class Connection;
};

}  // namespace headroom::test
