#include "bench/scale/caller.h"

#include <utility>

#include "tests/support/must.h"

namespace headroom::bench {

Caller::Caller(int port, const http::TlsSettings& tls) {
  const http::Url url{.scheme = "https", .host = "127.0.0.1", .port = port};
  background_.run([&] { client_ = test::must(connect_(background_.loop(), {.url = url, .tls = tls})); });
}

http::Response Caller::get(const std::string& target) {
  return test::must(background_.await<http::Response>(
      [&](const auto& done) { getting_ = client_->send({.target = target}, nullptr, done); }));
}

void Caller::start_reviews(std::vector<std::string> bodies, Duration interval) {
  background_.run([&] {
    bodies_ = std::move(bodies);
    ticker_.emplace(background_.loop(), interval, [this] { review(); });
  });
}

Caller::Reviews Caller::take_reviews() {
  return background_.run([this] { return std::exchange(reviews_, {}); });
}

void Caller::review() {
  const size_t id = sent_++;
  const auto on_answer = [this, id,
                          began = background_.loop().uptime()](const Result<http::Response>& answer) {
    if (answer && answer->succeeded()) {
      reviews_.milliseconds.push_back(to_seconds(background_.loop().uptime() - began) * 1000);
    } else {
      ++reviews_.failed;
    }
    background_.loop().post([this, id] { calls_.erase(id); });
  };
  calls_[id] = client_->send(
      {"POST", "/mutate-pods", {{"content-type", "application/json"}}, bodies_[id % bodies_.size()]}, nullptr,
      on_answer);
}

}  // namespace headroom::bench
