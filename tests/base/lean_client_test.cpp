#include "base/http/lean_client.h"

#include <list>
#include <numeric>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/read_until.hpp>
#include <boost/asio/write.hpp>
#include <gmock/gmock.h>

#include "tests/support/must.h"

namespace headroom::test {
namespace {

namespace asio = boost::asio;
using testing::HasSubstr;
using Tcp = asio::ip::tcp;

constexpr const char* kOk = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok";

// Against a server that answers with given bytes.
class LeanClient : public testing::Test {
 protected:
  struct Answer {
    std::string bytes;
    bool hangs_up = false;
  };

  LeanClient() { accept(); }

  Result<http::Response> fetch(Answer next, const http::Request& request = {"GET", "/", {}, "", 1 << 20}) {
    answer = std::move(next);
    return wait_for<http::Response>(loop,
                                    [&](const auto& done) { call = client->send(request, on_block, done); });
  }

  void accept() {
    acceptor.async_accept([this](auto error, Tcp::socket socket) {
      if (error) return;
      serve(connections.emplace_back(std::move(socket)));
      accept();
    });
  }

  void serve(Tcp::socket& socket) {
    const auto request = std::make_shared<std::string>();
    asio::async_read_until(
        socket, asio::dynamic_buffer(*request), "\r\n\r\n", [=, this, &socket](auto error, size_t) {
          if (error) return;
          const auto sent = std::make_shared<Answer>(answer);
          asio::async_write(socket, asio::buffer(sent->bytes), [this, &socket, sent](auto, size_t) {
            sent->hangs_up ? socket.close() : serve(socket);
          });
          on_request(*request);
        });
  }

  RealLoop loop;
  Tcp::acceptor acceptor{loop.context(), {asio::ip::address_v4::loopback(), 0}};
  std::list<Tcp::socket> connections;
  Answer answer;
  std::function<void(const std::string&)> on_request = [](const std::string&) {};
  http::BlockHandler on_block;
  http::Connector connect = http::lean_connector(loop);
  http::Endpoint endpoint{
      .url = {.scheme = "http", .host = "127.0.0.1", .port = acceptor.local_endpoint().port()}};
  std::unique_ptr<http::Client> client = must(connect(loop, endpoint));
  Handle call;
};

TEST_F(LeanClient, ReadsEachKindOfBodyOnOneConnection) {
  EXPECT_EQ(must(fetch({kOk})).body, "ok");
  EXPECT_EQ(
      must(fetch({"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n2\r\nbc\r\n0\r\n\r\n"}))
          .body,
      "abc");
  EXPECT_EQ(must(fetch({"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n"})).status, 403);
  const std::string large(900'000, 'x');
  EXPECT_TRUE(must(fetch({"HTTP/1.0 200 OK\r\n\r\n" + large, true})).body == large);
  EXPECT_EQ(connections.size(), 1);
}

TEST_F(LeanClient, SharesItsConnectionForAsLongAsTheServerHasAClient) {
  EXPECT_TRUE(fetch({kOk}));
  client = must(connect(loop, endpoint));
  EXPECT_TRUE(fetch({kOk}));
  EXPECT_EQ(connections.size(), 1);
  call.reset();
  client.reset();
  client = must(connect(loop, endpoint));
  EXPECT_TRUE(fetch({kOk}));
  EXPECT_EQ(connections.size(), 2);
}

TEST_F(LeanClient, ConnectsAgainOnceWhenTheServerHasGivenUpAnIdleConnection) {
  EXPECT_TRUE(fetch({kOk, true}));
  EXPECT_TRUE(fetch({kOk, true}));
  EXPECT_THAT(error_of(fetch({"", true})), HasSubstr("without an answer"));
  EXPECT_EQ(connections.size(), 3);
}

TEST_F(LeanClient, NeverTakesWhatIsLeftOfOneAnswerForTheNext) {
  EXPECT_TRUE(fetch({std::string(kOk) + "HTTP/1.1 500 Stale\r\nContent-Length: 0\r\n\r\n"}));
  EXPECT_EQ(must(fetch({kOk})).status, 200);

  on_request = [this](const std::string& request) {
    if (!request.starts_with("GET /dropped ")) return;
    call.reset();
    loop.stop();
  };
  EXPECT_EQ(error_of(fetch({"HTTP/1.1 500 Late\r\nContent-Length: 0\r\n\r\n"}, {.target = "/dropped"})),
            "interrupted");
  EXPECT_EQ(must(fetch({kOk})).status, 200);
  EXPECT_EQ(connections.size(), 3);
}

TEST_F(LeanClient, NamesWhatIsWrongWithAnAnswer) {
  const std::string chunked = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n";
  const std::string endless(3 << 20, 'x');
  const std::vector<std::pair<std::string, std::string>> causes{
      {"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf", "in the middle"},
      {"HTTP/1.1 200 OK\r\nContent-", "in the middle"},
      {chunked + "1\r\na\r\n", "in the middle"},
      {"SSH-2.0-OpenSSH\r\n\r\n", "is not HTTP"},
      {"HTTP/1.1 200 OK\r\nContent-Length: 900000000000000\r\n\r\nx", "limit of 1 MiB"},
      {"HTTP/1.0 200 OK\r\n\r\n" + endless, "limit of 1 MiB"},
      {chunked + "fffffff\r\nx", "limit of 1 MiB"},
      {chunked + "1;" + endless, "limit of 1 MiB"}};
  for (const auto& [bytes, cause] : causes)
    EXPECT_THAT(error_of(fetch({bytes, true})), HasSubstr(cause)) << bytes.substr(0, 80);
}

TEST_F(LeanClient, KeepsItsConnectionAfterAnswersThatHaveNoBody) {
  EXPECT_EQ(must(fetch({"HTTP/1.1 204 No Content\r\n\r\n"}, {"DELETE", "/"})).status, 204);
  EXPECT_EQ(must(fetch({"HTTP/1.1 304 Not Modified\r\n\r\n"})).status, 304);
  EXPECT_EQ(must(fetch({"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n"}, {"HEAD", "/"})).body, "");
  EXPECT_EQ(must(fetch({kOk})).body, "ok");
  EXPECT_EQ(connections.size(), 1);
}

TEST_F(LeanClient, RepeatsAGetThatAReusedConnectionLeftUnansweredButNoWrite) {
  std::vector<std::string> heard;
  on_request = [&](const std::string& request) {
    heard.push_back(request);
    answer = {kOk};
  };
  EXPECT_TRUE(fetch({kOk}));
  EXPECT_TRUE(fetch({"", true}));
  EXPECT_EQ(heard.size(), 3);
  EXPECT_THAT(error_of(fetch({"", true}, {"PATCH", "/", {}, "{}"})), HasSubstr("without an answer"));
  ASSERT_EQ(heard.size(), 4);
  EXPECT_THAT(heard.back(),
              testing::AllOf(testing::StartsWith("PATCH / "), HasSubstr("content-length: 2\r\n")));
}

TEST_F(LeanClient, StreamsASuccessOfAnyLengthAndKeepsTheBodyOfARefusal) {
  std::vector<size_t> sizes;
  on_block = [&](std::string_view block) { sizes.push_back(block.size()); };
  const http::Response refusal = must(fetch({"HTTP/1.1 410 Gone\r\nContent-Length: 4\r\n\r\ngone"}));
  EXPECT_EQ(refusal.body, "gone");
  EXPECT_TRUE(sizes.empty());

  const std::string chunk = "300000\r\n" + std::string(3 << 20, 'x') + "\r\n";
  EXPECT_EQ(must(fetch({"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n" + chunk + "0\r\n\r\n"})).body,
            "");
  EXPECT_EQ(sizes.at(0), 0);
  EXPECT_EQ(std::reduce(sizes.begin(), sizes.end()), 3 << 20);
  EXPECT_THAT(error_of(fetch({"HTTP/1.1 200 OK\r\nContent-Length: 900000000000000\r\n\r\nx"})),
              HasSubstr("limit of 1 MiB"));
}

TEST_F(LeanClient, AStreamThatIsDroppedByItsReaderGivesUpItsConnection) {
  on_block = [this](std::string_view block) {
    EXPECT_EQ(block, "");
    call.reset();
    loop.stop();
  };
  EXPECT_EQ(error_of(fetch({"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n"})),
            "interrupted");
  on_block = nullptr;
  EXPECT_EQ(must(fetch({kOk})).body, "ok");
  EXPECT_EQ(connections.size(), 2);
}

TEST_F(LeanClient, KeepsEveryConnectionThatABurstHasOpened) {
  answer = {kOk};
  for (int burst = 0; burst < 2; ++burst) {
    std::vector<Handle> calls(3);
    size_t answered = 0;
    for (Handle& each : calls) {
      each = client->send({.target = "/"}, nullptr, [&](const Result<http::Response>& response) {
        EXPECT_TRUE(response);
        if (++answered == calls.size()) loop.stop();
      });
    }
    loop.run();
  }
  EXPECT_EQ(connections.size(), 3);
}

TEST_F(LeanClient, SendsNothingThatWouldBreakTheRequest) {
  EXPECT_THAT(error_of(fetch({kOk}, {"GET", "/a\r\nx: y"})), HasSubstr("not escaped"));
  EXPECT_TRUE(connections.empty());
}

}  // namespace
}  // namespace headroom::test
