#include <set>

#include "kube/serving/api_registrar.h"
#include "tests/e2e/fixture.h"
#include "tests/support/must.h"
#include "tests/support/waiting.h"

namespace headroom::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

constexpr const char* kPods = "/apis/metrics.k8s.io/v1beta1/namespaces/default/pods";

class ServingTrust : public EndToEnd {
 protected:
  std::string bundle() {
    return must(base64_decode(
        get(kube::kApiServices.path({"", "v1beta1.metrics.k8s.io"}))["spec"].value("caBundle", "")));
  }

  // Straight to Headroom, past the API server. It gives "STATUS BODY", or the failure.
  std::string call(int port, const std::string& authorities, const std::string& certificate,
                   const http::Headers& headers = {}, const std::string& path = kPods) {
    http::TlsSettings tls{.authorities = authorities, .server_name = "headroom.kube-system.svc"};
    if (!certificate.empty())
      std::tie(tls.certificate, tls.key) =
          std::pair(files().read(certificate + ".crt"), files().read(certificate + ".key"));
    RealLoop loop;
    const auto client = must(
        http::connect(loop, {.url = {.scheme = "https", .host = "127.0.0.1", .port = port}, .tls = tls}));
    Handle request;
    const auto response = wait_for<http::Response>(loop, [&](const auto& done) {
      request = client->send({.target = path, .headers = headers}, nullptr, done);
    });
    return response ? fmt::format("{} {}", response->status, response->body) : response.error().message;
  }
};

TEST_F(ServingTrust, LetsInOnlyThoseWhomTheApiServerWould) {
  const Headroom headroom = start_adapter();
  files().make_authority("stranger-ca");
  files().make_certificate("stranger", "stranger-ca", "/O=system:masters/CN=front-proxy",
                           "extendedKeyUsage=clientAuth");
  files().make_certificate("other-proxy", "front-proxy-ca", "/CN=other", "extendedKeyUsage=clientAuth");
  files().make_certificate("alice", "ca", "/O=team/CN=alice", "extendedKeyUsage=clientAuth");
  const std::string authorities = bundle();
  const auto as = [&](const std::string& certificate, const http::Headers& headers = {},
                      const std::string& path = kPods) {
    return call(https_port(), authorities, certificate, headers, path);
  };
  const http::Headers forged{{"x-remote-user", "root"}, {"x-remote-group", "system:masters"}};
  EXPECT_THAT(as("front-proxy", forged), StartsWith("200"));
  EXPECT_THAT(as("admin"), StartsWith("200"));
  EXPECT_THAT(as("", forged), StartsWith("401"));
  EXPECT_THAT(as("", {}, "/apis"), StartsWith("401"));
  EXPECT_THAT(as("stranger", forged), StartsWith("401"));
  EXPECT_THAT(as("other-proxy", forged), StartsWith("401"));
  EXPECT_THAT(as("front-proxy"), StartsWith("401"));
  EXPECT_THAT(as("alice", forged),
              AllOf(StartsWith("403"), HasSubstr("alice"), HasSubstr("cannot list resource")));
  EXPECT_THAT(as("front-proxy", {{"x-remote-user", "bob"}}), StartsWith("403"));
  EXPECT_THAT(as("", {{"authorization", "Bearer wrong"}}), StartsWith("401"));
  EXPECT_THAT(as("", {{"authorization", "Bearer " + token_for("default", "default")}}), StartsWith("403"));
  EXPECT_THAT(as("", {{"authorization", "Bearer " + token_for("kube-system", "headroom")}}),
              StartsWith("200"));
  EXPECT_THAT(call(https_port(), files().read("stranger-ca.crt"), "admin"), HasSubstr("not trusted"));

  wait_until("a kubelet has been scraped", [&] { return !token_seen_by_kubelets().empty(); });
  const std::string as_kubelet =
      "--kubeconfig=" + write_kubeconfig("stolen", "token: " + token_seen_by_kubelets());
  EXPECT_EQ(kubectl({as_kubelet, "auth", "can-i", "get", "nodes", "--subresource=metrics"}), "yes\n");
  EXPECT_THROW(kubectl({as_kubelet, "auth", "can-i", "list", "pods"}), std::runtime_error);

  // A right in one namespace reaches nothing beyond it. The API server hands groups on as repeated headers.
  apply(R"(---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: reader},
 rules: [{apiGroups: [metrics.k8s.io, custom.metrics.k8s.io], resources: ["*"], verbs: [get, list]}]})");
  kubectl({"create", "rolebinding", "reader", "--role=reader", "--group=team"});
  EXPECT_THAT(kubectl({"get", "--raw", kPods, "--as=carol", "--as-group=first", "--as-group=team",
                       "--as-group=last"}),
              HasSubstr("PodMetricsList"));
  const http::Headers member{{"x-remote-user", "dave"}, {"x-remote-group", "team"}};
  EXPECT_THAT(as("front-proxy", member), StartsWith("200"));
  EXPECT_THAT(as("front-proxy", member, "/apis/metrics.k8s.io/v1beta1/pods"), StartsWith("403"));
  EXPECT_THAT(as("front-proxy", member,
                 "/apis/custom.metrics.k8s.io/v1beta2/namespaces/default/namespaces/kube-system/load"),
              AllOf(StartsWith("404"), HasSubstr("not in a namespace")));

  kill_api_server();
  EXPECT_THAT(as("front-proxy", {{"x-remote-user", "erin"}, {"x-remote-group", "team"}}),
              AllOf(StartsWith("403"), HasSubstr("review failed")));
}

TEST_F(ServingTrust, ReplicasShareACertificateThatRotatesAndOneThatIsGivenIsReloaded) {
  const Headroom leader = start_adapter({"--tls-rotation-period=2s"});
  const int standby_port = free_port();
  const Headroom standby = start_headroom({"--components=metrics-adapter", "--resource-metrics=kubelets",
                                           "--metric-resolution=200ms", "--tls-rotation-period=2s",
                                           fmt::format("--https-address=127.0.0.1:{}", standby_port)});
  const std::string first = bundle();
  wait_until("none of the first certificates is in use",
             [&] { return call(https_port(), first, "admin").find("not trusted") != std::string::npos; });
  for (const int port : {https_port(), standby_port}) {
    wait_until("the caBundle has followed", [&] { return call(port, bundle(), "admin").starts_with("200"); });
  }
  wait_until("the API server still gets through", [&] { return get(kPods).contains("items"); });

  const auto issue = [&](const std::string& authority) {
    files().make_authority(authority);
    files().make_certificate("given", authority, "/CN=given", "subjectAltName=DNS:headroom.kube-system.svc");
    return files().read(authority + ".crt");
  };
  const std::string old_authority = issue("old-ca");
  const int port = free_port();
  const Headroom given = start_headroom({"--components=metrics-adapter", "--metric-resolution=200ms",
                                         fmt::format("--https-address=127.0.0.1:{}", port),
                                         "--tls-cert-file=" + files().path("given.crt"),
                                         "--tls-private-key-file=" + files().path("given.key")});
  EXPECT_THAT(call(port, old_authority, "admin"), StartsWith("200"));
  const std::string new_authority = issue("new-ca");
  wait_until("the new certificate is served",
             [&] { return call(port, new_authority, "admin").starts_with("200"); });
}

}  // namespace
}  // namespace headroom::test
