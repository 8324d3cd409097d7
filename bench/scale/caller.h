#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/async/ticker.h"
#include "base/http/lean_client.h"
#include "tests/support/background.h"

namespace headroom::bench {

// Calls Headroom's HTTPS port as the API server does, from a thread that has no other work.
class Caller {
 public:
  struct Reviews {
    std::vector<double> milliseconds;
    int failed = 0;
  };

  Caller(int port, const http::TlsSettings& tls);
  Caller(const Caller&) = delete;
  Caller& operator=(const Caller&) = delete;
  ~Caller() { background_.stop(); }

  // It throws if nothing answers.
  http::Response get(const std::string& target);

  // Sends these in turn for ever. None waits for the one before it, or a stall would be counted only once.
  void start_reviews(std::vector<std::string> bodies, Duration interval);

  // Those that were answered since the last call.
  Reviews take_reviews();

 private:
  void review();

  test::Background background_;
  http::Connector connect_ = http::lean_connector(background_.loop());
  std::unique_ptr<http::Client> client_;
  std::vector<std::string> bodies_;
  std::map<size_t, Handle> calls_;
  size_t sent_ = 0;
  Handle getting_;
  Reviews reviews_;
  std::optional<Ticker> ticker_;
};

}  // namespace headroom::bench
