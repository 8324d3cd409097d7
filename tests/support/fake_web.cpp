#include "tests/support/fake_web.h"

namespace headroom::test {

class FakeWeb::Connection final : public http::Client {
 public:
  Connection(FakeWeb& web, Loop& loop, http::Endpoint endpoint)
      : web_(web), loop_(loop), endpoint_(std::move(endpoint)) {}

  Handle send(http::Request request, http::BlockHandler /*on_block*/,
              Callback<http::Response> done) override {
    const std::optional<http::Response> response =
        web_.serve(web_.visits.emplace_back(Visit{endpoint_, std::move(request), loop_.uptime()}));
    return loop_.after(0s, [response, done] {
      if (response) done(*response);
    });
  }

 private:
  FakeWeb& web_;
  Loop& loop_;
  http::Endpoint endpoint_;
};

http::Connector FakeWeb::connector() {
  return [this](Loop& loop, const http::Endpoint& endpoint) -> Result<std::unique_ptr<http::Client>> {
    return std::make_unique<Connection>(*this, loop, endpoint);
  };
}

}  // namespace headroom::test
