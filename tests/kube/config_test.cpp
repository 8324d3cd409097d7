#include <gmock/gmock.h>

#include "kube/client/session.h"
#include "tests/support/fake_api.h"
#include "tests/support/scratch.h"

namespace headroom::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Config : public testing::Test {
 protected:
  Result<kube::ClientConfig> load(const std::string& user, const std::string& cluster = "") {
    return kube::find_config({files.write("config", fmt::format(R"(
current-context: c
contexts: [{{name: c, context: {{cluster: c, user: u}}}}]
clusters: [{{name: c, cluster: {{server: "https://api.test", {}}}}}]
users: [{{name: u, user: {{{}}}}}])",
                                                                cluster, user)),
                              "",
                              {}});
  }

  Result<kube::Credentials> from_plugin(const std::string& shell, const std::string& more = "") {
    files.write_script("bin/plugin", shell);
    return kube::load_credentials(
        must(load("exec: {apiVersion: client.authentication.k8s.io/v1, command: bin/plugin, " + more + "}")),
        kNow);
  }

  Scratch files;
};

TEST_F(Config, MergesFilesWithTheFirstWinningAndPathsBesideTheirOwnFile) {
  const std::string first = files.write("a/config", R"(
contexts: [{name: prod, context: {cluster: prod, user: me, namespace: shop}}]
users: [{name: me, user: {tokenFile: token}}])");
  const std::string second = files.write("b/config", R"(
current-context: prod
contexts: [{name: prod, context: {cluster: wrong}}, {name: test, context: {cluster: prod}}]
clusters: [{name: prod, cluster: {server: "https://prod.test/k8s", certificate-authority: ca.crt}}])");
  kube::ConfigSearch search{
      .environment = {{"KUBECONFIG", first + ":/no/such/file::" + files.write("empty", "") + ":" + second}}};
  const kube::ClientConfig config = must(kube::find_config(search));
  EXPECT_EQ(config.server.text(), "https://prod.test:443/k8s");
  EXPECT_EQ(config.ns, "shop");
  EXPECT_EQ(config.token.path, files.path("a/token"));
  EXPECT_EQ(config.authority.path, files.path("b/ca.crt"));

  search.context = "test";
  EXPECT_TRUE(must(kube::find_config(search)).token.empty());
  search.context = "prd";
  EXPECT_THAT(error_of(kube::find_config(search)),
              HasSubstr(R"(no context named "prd"; choose one with --context (there are: "prod", "test"))"));
}

TEST_F(Config, ReadsInlineCertificatesProxyAndServerName) {
  const kube::Credentials credentials = must(kube::load_credentials(
      must(load("client-certificate-data: Y2VydA==, client-key-data: a2V5, token: secret, as: someone",
                "certificate-authority-data: Y2E=, tls-server-name: inner.test, proxy-url: "
                "'http://proxy.test:3128'")),
      kNow));
  EXPECT_EQ(credentials.endpoint.tls, (http::TlsSettings{"ca", "cert", "key", "inner.test"}));
  EXPECT_EQ(credentials.endpoint.proxy, must(http::parse_url("proxy.test:3128", "http")));
  EXPECT_EQ(credentials.headers,
            (http::Headers{{"authorization", "Bearer secret"}, {"impersonate-user", "someone"}}));
}

TEST_F(Config, ErrorsNameTheFileAndTheFieldButNoSecret) {
  EXPECT_THAT(
      error_of(load("client-key-data: 'secret!'")),
      AllOf(HasSubstr("config: users[0].user.client-key-data: it is not base64"), Not(HasSubstr("secret"))));
  EXPECT_THAT(error_of(load("auth-provider: {name: gcp}")), HasSubstr("use the provider's exec plugin"));
  EXPECT_THAT(error_of(load("", "proxy-url: 'socks5://proxy.test:1080'")),
              HasSubstr("socks5:// proxies are not supported"));
  EXPECT_THAT(error_of(load("", "insecure-skip-tls-verify: true, certificate-authority: ca.crt")),
              HasSubstr("remove one"));
  EXPECT_THAT(error_of(kube::find_config({.environment = {{"HOME", files.path()}}})),
              HasSubstr("pass --kubeconfig"));
}

TEST_F(Config, AnEmptyAuthorityFileDoesNotMeanTheSystemsAuthorities) {
  files.write("ca.crt", "");
  EXPECT_THAT(error_of(kube::load_credentials(must(load("", "certificate-authority: ca.crt")), kNow)),
              HasSubstr("ca.crt is empty"));
}

TEST_F(Config, APluginGetsItsArgumentsAndIsRunAgainBeforeItsTokenExpires) {
  const kube::Credentials credentials = must(from_plugin(
      R"(echo "$KUBERNETES_EXEC_INFO" > "$INFO"
         echo "{\"status\": {\"token\": \"$1\", \"expirationTimestamp\": \"2026-01-31T09:15:00Z\"}}")",
      "args: ['a b'], provideClusterInfo: true, env: [{name: INFO, value: " + files.path("info") + "}]"));
  EXPECT_EQ(credentials.headers.at("authorization"), "Bearer a b");
  EXPECT_EQ(credentials.refresh_at, kNow + 14min);
  EXPECT_THAT(files.read("info"),
              AllOf(HasSubstr(R"("kind":"ExecCredential")"), HasSubstr("https://api.test")));
}

TEST_F(Config, APluginsFailureIsPassedOn) {
  EXPECT_THAT(error_of(from_plugin("echo please log in >&2; exit 1")), HasSubstr("code 1: please log in"));
  EXPECT_THAT(error_of(from_plugin("echo {}")), HasSubstr("neither a token nor a certificate"));
  EXPECT_THAT(error_of(from_plugin("", "command: no-such-plugin, installHint: Get it there")),
              HasSubstr("Get it there"));
}

TEST_F(Config, InAPodTheTokenAndTheAuthorityRotate) {
  files.write("token", "first\n");
  files.write("ca.crt", "first authority");
  FakeApi api(must(kube::find_config(
      {.environment = {{"KUBERNETES_SERVICE_HOST", "fd00::1"}, {"KUBERNETES_SERVICE_PORT", "443"}},
       .service_account_folder = files.path()})));
  const auto token_sent = [&](int status) { return api.answer(status, "{}").headers.at("authorization"); };
  const auto get = [&] { api.client.send({.path = "/"}, [](const auto&) {}); };
  get();
  EXPECT_EQ(token_sent(200), "Bearer first");
  EXPECT_EQ(api.connections.at(0).url.text(), "https://[fd00::1]:443");

  files.write("token", "second");
  get();
  EXPECT_EQ(token_sent(401), "Bearer first");
  EXPECT_EQ(token_sent(200), "Bearer second");

  files.write("token", "third");
  files.write("ca.crt", "second authority");
  api.loop.run_for(1min);
  get();
  token_sent(200);  // It starts the refresh, and does not wait for it.
  get();
  EXPECT_EQ(token_sent(200), "Bearer third");
  EXPECT_EQ(api.connections.back().tls.authorities, "second authority");
}

}  // namespace
}  // namespace headroom::test
