#include "tests/support/fake_api.h"

namespace headroom::test {

class FakeApi::Transport final : public http::Client {
 public:
  explicit Transport(FakeApi& api) : api_(api) {}

  Handle send(http::Request request, http::BlockHandler on_block, Callback<http::Response> done) override {
    Handle handle = std::make_shared<bool>();
    api_.exchanges_.push_back(
        {std::move(request), api_.loop.uptime(), std::move(on_block), std::move(done), handle});
    return handle;
  }

 private:
  FakeApi& api_;
};

FakeApi::FakeApi(kube::ClientConfig config, double requests_per_second)
    : client(
          loop, telemetry, std::move(config),
          {.requests_per_second = requests_per_second,
           .connect = [this](Loop&, const http::Endpoint& endpoint) -> Result<std::unique_ptr<http::Client>> {
             connections.push_back(endpoint);
             return std::make_unique<Transport>(*this);
           }}) {}

size_t FakeApi::waiting() {
  loop.run_for(0s);
  return exchanges_.size();
}

FakeApi::Exchange FakeApi::take() {
  if (waiting() == 0) throw std::runtime_error("no request was sent");
  Exchange oldest = std::move(exchanges_.front());
  exchanges_.pop_front();
  return oldest;
}

FakeApi::Exchange FakeApi::next() {
  const Duration deadline = loop.uptime() + 1h;
  while (waiting() == 0 && loop.uptime() < deadline) loop.run_for(10ms);
  return take();
}

http::Request FakeApi::answer(int status, const std::string& body, const http::Headers& headers) {
  const Exchange exchange = take();
  answer(exchange, http::Response{status, headers, body});
  return exchange.request;
}

void FakeApi::answer(const Exchange& exchange, Result<http::Response> response) {
  if (!exchange.open()) throw std::runtime_error("the request was abandoned: " + exchange.request.target);
  exchange.done(std::move(response));
  loop.run_for(0s);
}

}  // namespace headroom::test
