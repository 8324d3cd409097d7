#include <gmock/gmock.h>

#include "base/http/lean_client.h"
#include "base/http/server.h"
#include "base/process.h"
#include "tests/support/must.h"
#include "tests/support/scratch.h"

namespace headroom::test {
namespace {

using testing::HasSubstr;

class Https : public testing::Test {
 protected:
  Https() {
    files.make_authority("ca");
    files.make_certificate("server", "ca", "/CN=common.test",
                           "subjectAltName=IP:127.0.0.1,DNS:api.example.test");
    const auto echo = [](const http::Request& request) {
      return http::Response{request.target == "/moved" ? 302 : 200,
                            {{"location", "/elsewhere"}},
                            request.target + request.body};
    };
    server = must(http::Server::listen(
        loop, "127.0.0.1:0", echo, http::ServerIdentity{files.read("server.crt"), files.read("server.key")}));
    endpoint = {.url = {.scheme = "https", .host = "127.0.0.1", .port = server->port()},
                .tls = {.authorities = files.read("ca.crt")}};
  }

  Result<http::Response> send(const http::Request& request = {.target = "/"}) {
    const auto client = connect(loop, endpoint);
    if (!client) return fail(client.error());
    Handle call;
    return wait_for<http::Response>(
        loop, [&](const auto& done) { call = (*client)->send(request, nullptr, done); });
  }

  Scratch files;
  RealLoop loop;
  std::unique_ptr<http::Server> server;
  http::Endpoint endpoint;
  http::Connector connect = http::connect;
};

class EachClient : public Https, public testing::WithParamInterface<std::string> {
 protected:
  EachClient() {
    if (GetParam() == "lean") connect = http::lean_connector(loop);
  }
};

INSTANTIATE_TEST_SUITE_P(Https, EachClient, testing::Values("cpprestsdk", "lean"),
                         [](const auto& client) { return client.param; });

TEST_P(EachClient, CarriesALargeBodyBothWaysUnderAPathPrefix) {
  endpoint.url.path = "/prefix";
  const std::string body(1'000'000, 'x');
  EXPECT_TRUE(must(send({"POST", "/a%2Fb?c=d%2Ce", {}, body})).body == "/prefix/a%2Fb?c=d%2Ce" + body);
}

// This form of address reaches the IPv4 server, so the machine needs no IPv6 of its own.
TEST_P(EachClient, ReachesAnIpv6Address) {
  endpoint.url.host = "::ffff:127.0.0.1";
  EXPECT_THAT(error_of(send()), HasSubstr("IP address mismatch"));
  endpoint.tls.server_name = "api.example.test";
  EXPECT_TRUE(send());
}

TEST_P(EachClient, ResolvesANameAndSaysWhenNothingListens) {
  endpoint.url.host = "localhost";
  endpoint.tls.server_name = "api.example.test";
  EXPECT_EQ(must(send({.target = "/page"})).body, "/page");
  server.reset();
  EXPECT_THAT(error_of(send()), HasSubstr("connection refused, or no route to it"));
}

TEST_P(EachClient, RefusesAServerOfAnotherAuthority) {
  files.make_authority("other");
  endpoint.tls.authorities = files.read("other.crt");
  EXPECT_THAT(error_of(send()), HasSubstr("certificate is not trusted"));
}

TEST_P(EachClient, VerifiesTheServerNameThatIsGiven) {
  endpoint.tls.server_name = "api.example.test";
  EXPECT_TRUE(send());
  endpoint.tls.server_name = "common.test";
  EXPECT_THAT(error_of(send()), HasSubstr("hostname mismatch"));
}

TEST_P(EachClient, SkipsVerificationOnlyWhenTold) {
  endpoint.tls = {};
  EXPECT_FALSE(send());
  endpoint.tls.skip_verification = true;
  EXPECT_TRUE(send());
}

TEST_P(EachClient, NamesWhatIsWrongWithItsOwnCertificates) {
  endpoint.tls.certificate = files.read("server.crt");
  endpoint.tls.key = files.read("ca.key");
  EXPECT_THAT(error_of(send()), HasSubstr("key does not belong"));
  endpoint.tls.authorities = "junk";
  EXPECT_THAT(error_of(send()), HasSubstr("no PEM certificate"));
}

TEST_P(EachClient, FollowsNoRedirectAndSendsNoBrokenHeader) {
  EXPECT_EQ(must(send({.target = "/moved"})).status, 302);
  EXPECT_THAT(error_of(send({.target = "/", .headers = {{"authorization", "a\r\nx: y"}}})),
              HasSubstr("line break"));
}

TEST_P(EachClient, GetsABodyInPartsAndAFailureIfOneFails) {
  Result<http::Part> last = http::Part("c");
  const http::Part::Next third = [&](const Callback<http::Part>& done) { done(last); };
  const http::Part::Next second = [&](const Callback<http::Part>& done) { done(http::Part("", third)); };
  const std::string first(100'000, 'a');
  const auto in_parts = [&](const http::Request&) { return http::Response{.body = first, .rest = second}; };
  server =
      must(http::Server::listen(loop, "127.0.0.1:0", in_parts,
                                http::ServerIdentity{files.read("server.crt"), files.read("server.key")}));
  endpoint.url.port = server->port();
  EXPECT_TRUE(must(send()).body == first + "c");
  last = fail("it broke");
  EXPECT_FALSE(send());
}

TEST_F(Https, TheServerRefusesAnOversizedHeaderAndGoesOn) {
  const Result<http::Response> refused = send({.target = "/", .headers = {{"x", std::string(100'000, 'x')}}});
  EXPECT_FALSE(refused && refused->succeeded());
  EXPECT_TRUE(send());
}

TEST(Process, GivesOutputAndExitCodeAndKillsAtTheTimeout) {
  const CommandOutcome outcome =
      must(Process::run({{"sh", "-c", "echo $WORD; echo no >&2; exit 3"}, {{"WORD", "yes"}}}, 1min));
  EXPECT_EQ(std::tie(outcome.exit_code, outcome.output, outcome.errors), std::tuple(3, "yes\n", "no\n"));
  EXPECT_THAT(error_of(Process::run({{"sleep", "1000"}}, 10ms)), HasSubstr("did not end"));
}

}  // namespace
}  // namespace headroom::test
