#include <utility>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/read_until.hpp>
#include <boost/asio/write.hpp>

#include "base/http/lean_client.h"
#include "tests/e2e/fixture.h"
#include "tests/support/must.h"
#include "tests/support/objects.h"

namespace headroom::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using Tcp = boost::asio::ip::tcp;

// An HTTP proxy for one tunnel, to one loopback port, whatever the client asks for.
class OneTunnel {
 public:
  explicit OneTunnel(int to_port) {
    acceptor_.async_accept(client_, [this, to_port](auto /*error*/) {
      boost::asio::read_until(client_, boost::asio::dynamic_buffer(request_), "\r\n\r\n");
      server_.connect({boost::asio::ip::address_v4::loopback(), static_cast<uint16_t>(to_port)});
      boost::asio::write(client_, boost::asio::buffer(std::string("HTTP/1.1 200 OK\r\n\r\n")));
      relay(client_, server_, upward_);
      relay(server_, client_, downward_);
    });
  }

  OneTunnel(const OneTunnel&) = delete;
  OneTunnel& operator=(const OneTunnel&) = delete;
  ~OneTunnel() { background_.stop(); }

  int port() const { return acceptor_.local_endpoint().port(); }

  std::string request() {
    return background_.run([this] { return request_; });
  }

 private:
  using Block = std::array<char, 4096>;

  static void relay(Tcp::socket& from, Tcp::socket& to, Block& block) {
    from.async_read_some(boost::asio::buffer(block), [&](boost::system::error_code error, size_t size) {
      if (!error) boost::asio::write(to, boost::asio::buffer(block, size), error);
      if (!error) relay(from, to, block);
    });
  }

  Background background_;
  Tcp::acceptor acceptor_{background_.loop().context(), {boost::asio::ip::address_v4::loopback(), 0}};
  Tcp::socket client_{background_.loop().context()};
  Tcp::socket server_{background_.loop().context()};
  std::string request_;
  Block upward_{};
  Block downward_{};
};

class Access : public EndToEnd {
 protected:
  // Its errors, or "ok".
  static std::string outcome(std::vector<std::string> arguments, const Environment& environment) {
    arguments.insert(arguments.begin(), built_program("headroom"));
    const CommandOutcome ended = must(Process::run({arguments, environment}, 1min));
    if (ended.exit_code == 0) return "ok";
    EXPECT_EQ(ended.exit_code, 1);
    EXPECT_EQ(std::ranges::count(ended.errors, '\n'), 1) << ended.errors;
    return ended.errors;
  }

  std::string read_as(const std::string& user, const std::string& cluster = "",
                      Environment environment = {}) {
    environment["KUBECONFIG"] = write_kubeconfig("tried", user, cluster);
    return outcome({"adopt", "web"}, environment);
  }

  std::string run_as(const std::string& user) {
    return outcome({"run", "--http-address=127.0.0.1:0"}, {{"KUBECONFIG", write_kubeconfig("tried", user)}});
  }
};

TEST_F(Access, EachWayToConnectWorksAndEachWrongOneGetsOneLine) {
  apply(hpa("web", ""));
  const std::string admin = "client-certificate: admin.crt, client-key: admin.key";
  const auto inlined = [&](const std::string& name) { return base64_encode(files().read(name)); };
  EXPECT_EQ(read_as("client-certificate-data: " + inlined("admin.crt") +
                    ", client-key-data: " + inlined("admin.key")),
            "ok");

  const Json credential{
      {"status",
       {{"clientCertificateData", files().read("admin.crt")}, {"clientKeyData", files().read("admin.key")}}}};
  files().write_script("plugin", "cat " + files().write("credential.json", credential.dump()));
  EXPECT_EQ(read_as("exec: {apiVersion: client.authentication.k8s.io/v1beta1, command: ./plugin}"), "ok");

  EXPECT_EQ(read_as(admin, "tls-server-name: api.example.test"), "ok");
  EXPECT_THAT(read_as(admin, "tls-server-name: other.example.test"), HasSubstr("hostname mismatch"));

  OneTunnel proxy(port());
  EXPECT_EQ(read_as(admin, fmt::format("proxy-url: 'http://me:secret@127.0.0.1:{}'", proxy.port())), "ok");
  EXPECT_THAT(proxy.request(), AllOf(HasSubstr(fmt::format("CONNECT 127.0.0.1:{}", port())),
                                     HasSubstr(base64_encode("me:secret"))));

  // The system trusts the server's authority here, and that must not count.
  EXPECT_THAT(read_as(admin, "certificate-authority: front-proxy-ca.crt",
                      {{"SSL_CERT_FILE", files().path("ca.crt")}}),
              HasSubstr("certificate is not trusted"));
  EXPECT_EQ(read_as(admin, "certificate-authority: ''", {{"SSL_CERT_FILE", files().path("ca.crt")}}), "ok");
  files().write("trusted/ca.crt", files().read("ca.crt"));
  must(Process::run({{"openssl", "rehash", files().path("trusted")}}, 1min));
  EXPECT_EQ(read_as(admin, "certificate-authority: ''", {{"SSL_CERT_DIR", files().path("trusted")}}), "ok");
  EXPECT_THAT(read_as(admin, "certificate-authority: ''"), HasSubstr("certificate is not trusted"));

  EXPECT_THAT(run_as("token: wrong"), HasSubstr("does not accept the credentials"));
  EXPECT_THAT(
      run_as("token: " + token_for("default", "default")),
      AllOf(HasSubstr("may not list pods"), HasSubstr("create pods/binding"), HasSubstr("manifests/chart")));
}

// A kubelet's server is made of the same parts of Go.
TEST_F(Access, TheLeanClientReadsALargeChunkedPageOfTheApiServerThroughItsRestart) {
  RealLoop loop;
  const auto client = must(http::lean_connector(loop)(
      loop, {.url = {.scheme = "https", .host = "localhost", .port = port()},
             .tls = {files().read("ca.crt"), files().read("admin.crt"), files().read("admin.key")}}));
  for (const bool restarts : {false, false, true}) {
    if (restarts) {
      kill_api_server();
      start_api_server();
    }
    Handle call;
    const http::Response page = must(wait_for<http::Response>(
        loop, [&](const auto& done) { call = client->send({.target = "/metrics"}, nullptr, done); }));
    EXPECT_EQ(page.headers.at("transfer-encoding"), "chunked");
    EXPECT_THAT(page.body, HasSubstr("\nworkqueue_work_duration_seconds_count"));
  }
}

}  // namespace
}  // namespace headroom::test
