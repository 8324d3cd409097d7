#pragma once

#include <functional>
#include <list>
#include <optional>

#include "base/http/server.h"
#include "kube/client/session.h"
#include "tests/support/background.h"
#include "tests/support/must.h"

namespace headroom::test {

// Stands before a real Prometheus, and makes it behave as another store does. Both functions run on its
// thread.
class StoreFront {
 public:
  struct Quirks {
    std::function<std::optional<http::Response>(const std::string& query)> refuse;
    std::function<void(std::string& body)> rewrite;
  };

  StoreFront(const std::string& prometheus, Quirks quirks) : quirks_(std::move(quirks)) {
    background_.run([&] {
      session_.emplace(background_.loop(),
                       kube::ClientConfig{.server = must(http::parse_url(prometheus, "http"))},
                       http::connect);
      server_ = must(http::Server::listen_plain(
          background_.loop(), "127.0.0.1:0",
          [this](const http::Request& request, const http::Server::Respond& respond) {
            serve(request, respond);
          }));
    });
  }
  StoreFront(const StoreFront&) = delete;
  StoreFront& operator=(const StoreFront&) = delete;
  ~StoreFront() { background_.stop(); }

  std::string url() const { return "http://" + server_->address(); }

 private:
  void serve(const http::Request& request, const http::Server::Respond& respond) {
    const std::string query =
        http::query_of(request.body.empty() ? request.target : "/?" + request.body)["query"];
    if (const auto refusal = quirks_.refuse ? quirks_.refuse(query) : std::nullopt) {
      respond(*refusal);
      return;
    }
    const http::Request forwarded{request.method,
                                  request.target,
                                  {{"content-type", "application/x-www-form-urlencoded"}},
                                  request.body};
    calls_.push_back(
        session_.value().send(forwarded, nullptr, [this, respond](Result<http::Response> answer) {
          http::Response response{
              answer ? answer->status : http::kUnavailable, {}, answer ? std::move(answer->body) : ""};
          if (quirks_.rewrite) quirks_.rewrite(response.body);
          respond(std::move(response));
        }));
  }

  Quirks quirks_;
  Background background_;
  std::optional<kube::Session> session_;
  std::unique_ptr<http::Server> server_;
  std::list<Handle> calls_;
};

}  // namespace headroom::test
