#include "bench/scale/stage.h"

#include "base/formats/json_writer.h"
#include "kube/serving/delegated_auth.h"
#include "tests/support/must.h"

namespace headroom::bench {
namespace {

using test::must;

// A prime, so that each pod has its turn, and seldom two of a workload.
constexpr int64_t kStride = 7919;
constexpr const char* kConfig =
    R"({"metadata":{"name":"resource-colocation-config","namespace":"kube-system","uid":"1"},)"
    R"("data":{"colocation-strategy":"enable: true"}})";
constexpr const char* kHeldLease =
    R"({"metadata":{"name":"headroom"},"spec":{"holderIdentity":"another","leaseDurationSeconds":86400}})";

}  // namespace

// It delegates, so that the destructor stops the loop if the set-up throws.
Stage::Stage(int nodes, bool real) : Stage(nodes) {
  if (real) {
    plane_.emplace();
  } else {
    files_.make_authority("ca");
    files_.make_certificate("server", "ca", "/CN=server", "subjectAltName=IP:127.0.0.1");
    files_.make_certificate("admin", "ca", "/O=system:masters/CN=admin", "extendedKeyUsage=clientAuth");
  }
  const std::vector<int> ports = background_.run(
      [this] { return start_kubelets({files().read("server.crt"), files().read("server.key")}); });
  if (real) {
    fill_real_server(ports);
  } else {
    start_generated_server(ports);
  }
  admin_.value().send({"POST", kube::kLeases.path({"kube-system"}), kHeldLease});
}

http::TlsSettings Stage::admin_tls() const {
  return {files().read("ca.crt"), files().read("admin.crt"), files().read("admin.key")};
}

std::vector<int> Stage::start_kubelets(const http::ServerIdentity& identity) {
  std::vector<int> ports;
  for (int node = 0; node < fleet_.nodes(); ++node) {
    const auto serve = [this, node](const http::Request& request) {
      const Time now = std::chrono::floor<std::chrono::milliseconds>(background_.loop().now());
      return http::Response{200, {}, fleet_.kubelet_page(node, request.target, now)};
    };
    servers_.push_back(must(http::Server::listen(background_.loop(), "127.0.0.1:0", serve, identity)));
    ports.push_back(servers_.back()->port());
  }
  return ports;
}

void Stage::start_generated_server(const std::vector<int>& ports) {
  for (const Fleet::Object& object : fleet_.objects(ports)) api_.put(*object.kind, object.key, object.json);
  api_.put(kube::kConfigMaps, {"kube-system", "resource-colocation-config"}, kConfig);
  const kube::ObjectKey& trust = kube::kClientTrustKey;
  api_.put(kube::kConfigMaps, trust,
           to_text({{"metadata", {{"name", trust.name}, {"namespace", trust.ns}, {"uid", "2"}}},
                    {"data", {{"client-ca-file", files_.read("ca.crt")}}}}));
  const int port = background_.run([this] {
    const auto serve = [this](const http::Request& request, const auto& respond) {
      api_.serve(request, respond);
    };
    return servers_.emplace_back(must(http::Server::listen_plain(background_.loop(), "127.0.0.1:0", serve)))
        ->port();
  });
  kubeconfig_ = files_.write(
      "kubeconfig", fmt::format("{{current-context: c, contexts: [{{name: c, context: {{cluster: c}}}}], "
                                "clusters: [{{name: c, cluster: {{server: 'http://127.0.0.1:{}'}}}}]}}",
                                port));
  admin_.emplace(kubeconfig_);
}

void Stage::fill_real_server(const std::vector<int>& ports) {
  plane_->kubectl({"apply", "-f", test::project_path("manifests/crds/crds.yaml"), "-f",
                   test::project_path("manifests/vpa-crd.yaml")});
  plane_->kubectl({"wait", "--for=condition=Established", "crd", "--all"});
  plane_->kubectl({"create", "serviceaccount", "headroom-scraper", "--namespace=kube-system"});
  kubeconfig_ = plane_->admin_kubeconfig();
  Admin& admin = admin_.emplace(kubeconfig_);
  std::vector<kube::ApiRequest> objects{{"POST", kube::kConfigMaps.path({"kube-system"}), kConfig}};
  for (const auto& [kind, key, json] : fleet_.objects(ports)) {
    if (kind == &kube::kNamespaces) {
      admin.add_namespace(key.name);
    } else {
      objects.push_back({"POST", kind->path({key.ns}), json});
    }
  }
  std::vector<kube::ApiRequest> statuses;
  for (int number = 0; number < fleet_.pods(); ++number) {
    const auto [kind, key, json] = fleet_.pod(number);
    objects.push_back({"POST", kind->path({key.ns}), json});
    statuses.push_back({"PATCH", kind->path(key, "status"),
                        to_text({{"status", Json::parse(json)["status"]}}), kube::kMergePatch});
  }
  admin.send_all(objects);
  admin.send_all(statuses);
}

std::vector<std::string> Stage::reviews(int count) {
  std::vector<std::string> bodies;
  for (int i = 0; i < count; ++i) {
    const Fleet::Object pod =
        background_.run([&] { return fleet_.pod(static_cast<int>(i * kStride % fleet_.pods())); });
    Json object = Json::parse(pod.json);
    object.erase("status");
    object["spec"].erase("nodeName");
    bodies.push_back(fmt::format(
        R"({{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{{"uid":"{}","operation":"CREATE",)"
        R"("resource":{{"group":"","version":"v1","resource":"pods"}},"namespace":"{}","object":{}}}}})",
        i, pod.key.ns, to_text(object)));
  }
  return bodies;
}

void Stage::release_lease() {
  admin_.value().send({"PATCH", kube::kLeases.path({"kube-system", "headroom"}),
                       R"({"spec":{"holderIdentity":""}})", kube::kMergePatch});
}

void Stage::double_some_load() {
  background_.run([this] { fleet_.double_some_load(background_.loop().now()); });
}

void Stage::replace_pods(int count) {
  std::vector<kube::ApiRequest> requests;
  for (int i = 0; i < count; ++i) {
    const auto number = static_cast<int>(++replaced_ * kStride % fleet_.pods());
    background_.run([&] {
      if (!plane_) return api_.replace_pod(number);
      requests.push_back({"DELETE", kube::kPods.path(fleet_.pod(number).key) + "?gracePeriodSeconds=0"});
      fleet_.replace(number);
      const Fleet::Object pod = fleet_.pod(number);
      requests.push_back({"POST", kube::kPods.path({pod.key.ns}), pod.json});
    });
  }
  admin_.value().send_all(requests);
}

}  // namespace headroom::bench
