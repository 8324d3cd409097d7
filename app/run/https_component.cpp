#include "app/run/component.h"
#include "base/async/ticker.h"
#include "base/files.h"
#include "base/log.h"
#include "base/text/wording.h"
#include "kube/objects/api_resource.h"
#include "kube/serving/api_registrar.h"
#include "kube/serving/delegated_auth.h"
#include "kube/serving/keyring.h"

namespace headroom::app {
namespace {

constexpr Duration kRereadFilesEvery = 5s;

// The port on which the API server calls Headroom, its certificate, and who may come in.
class HttpsComponent final : public Component {
 public:
  using Component::Component;

  Result<> prepare() override {
    if (options_.certificate_file.empty() != options_.key_file.empty())
      return fail("--tls-cert-file and --tls-private-key-file go together");
    runtime_.auth = std::bind_front(&HttpsComponent::auth, this);
    if (options_.guards_metrics && !http::is_loopback(run_.http_address))
      runtime_.plain.guard("/metrics", kube::metrics_guard(runtime_.auth, options_.metrics_key));
    if (options_.address.empty())
      return options_.apis_to_register.empty() ? Result<>() : fail("--register-apis needs --https-address");
    runtime_.https = &router_;
    runtime_.apis = &apis_;
    auto server = http::Server::listen_tls(
        runtime_.loop, options_.address,
        [this](const http::Request& request, const auto& respond) { router_.serve(request, respond); });
    if (!server) return fail("{}; choose another {}", server.error().message, setting("--https-address"));
    server_ = std::move(*server);
    if (!options_.certificate_file.empty()) return load_files();
    if (!run_.dry_run) return {};
    const Time now = runtime_.loop.now();
    return kube::make_identity({"localhost"}, now - 1h, now + options_.rotation_period)
        .and_then([this](const auto& made) { return present(made); });
  }

  std::vector<inputs::Permission> permissions() const override {
    std::vector<inputs::Permission> needed;
    for (const auto& [plural, kind] : callers())
      needed.insert(needed.end(), {{"list", kind}, {"watch", kind}});
    if (!apis_.empty()) {
      needed.insert(needed.end(),
                    {{"create", {.group = "authentication.k8s.io", .plural = "tokenreviews"}},
                     {"create", {.group = "authorization.k8s.io", .plural = "subjectaccessreviews"}},
                     {"list", kube::kConfigMaps, "", kube::kClientTrustKey},
                     {"watch", kube::kConfigMaps, "", kube::kClientTrustKey}});
    }
    if (!keeps_keyring()) return needed;
    const kube::ObjectKey secret = kube::keyring_key(options_.service);
    needed.push_back({"create", kube::kSecrets, "", {secret.ns}});
    for (const char* verb : {"list", "watch", "patch"}) needed.push_back({verb, kube::kSecrets, "", secret});
    return needed;
  }

  void start() override {
    if (server_) log::info("serving", {{"https", server_->address()}});
    if (server_ && !options_.certificate_file.empty())
      reread_.emplace(runtime_.loop, kRereadFilesEvery, [this] { report(load_files()); });
    std::erase_if(options_.apis_to_register, [this](const kube::ServedApi& api) {
      if (apis_.serves(api.group)) return false;
      log::warning("no component serves an API of --register-apis, so it is not registered",
                   {{"api", api.name}});
      return true;
    });
    if (router_.routes().empty()) return;
    // A client of its own, since these writes do not wait for the Lease.
    client_.emplace(runtime_.loop, runtime_.telemetry, runtime_.config, runtime_.client_options());
    if (!apis_.empty()) {
      trust_reflector_.emplace(
          runtime_.loop, *client_, runtime_.telemetry, kube::kConfigMaps,
          kube::sink_into(trust_, kube::decode_client_trust),
          kube::ReflectorOptions{.on_synced = [this] { open_apis(); }, .only = kube::kClientTrustKey});
    }
    for (const auto& [plural, kind] : callers())
      publishers_.try_emplace(plural, runtime_.loop, *client_, runtime_.telemetry, kind, options_.service);
    router_.is_registered = [this](const kube::ApiResource& kind) {
      return publishers_.at(kind.plural).has_callers();
    };
    if (!keeps_keyring()) return;
    rotator_.emplace(runtime_.loop, *client_, runtime_.telemetry, options_.service, options_.rotation_period,
                     [this](const kube::Keyring& keyring) {
                       const Result<> presented = present(keyring.current);
                       report(presented);
                       if (!presented) return;
                       for (auto& [plural, publisher] : publishers_) publisher.publish(keyring.bundle());
                     });
  }

  std::string unready_because() const override {
    if (trust_reflector_ && !trust_reflector_->synced())
      return "the API server's authorities have not been read";
    return keeps_keyring() && presented_.certificate.empty() ? "there is no serving certificate yet" : "";
  }

 private:
  kube::DelegatedAuth& auth() {
    if (auth_) return *auth_;
    // Reviews wait neither for the Lease nor behind the controllers.
    review_client_.emplace(runtime_.loop, runtime_.telemetry, runtime_.config, runtime_.client_options(1000));
    return auth_.emplace(runtime_.loop, *review_client_, trust_);
  }

  void open_apis() {
    apis_.open(auth());
    if (registrar_ || options_.apis_to_register.empty() || run_.dry_run) return;
    registrar_.emplace(runtime_.loop, client_.value(), runtime_.telemetry, caches_.cluster().pods,
                       options_.service, static_cast<int>(options_.service_port), options_.apis_to_register);
  }

  bool keeps_keyring() const {
    return !router_.routes().empty() && options_.certificate_file.empty() && !run_.dry_run;
  }

  std::map<std::string, kube::ApiResource> callers() const {
    std::map<std::string, kube::ApiResource> kinds;
    for (const kube::HttpsRouter::Route& route : router_.routes()) kinds[route.caller.plural] = route.caller;
    return kinds;
  }

  Result<> present(const http::ServerIdentity& identity) {
    if (identity == presented_ && !identity.certificate.empty()) return {};
    return server_->present(identity).map([&] { presented_ = identity; });
  }

  Result<> load_files() {
    const Result<std::string> certificate = read_file(options_.certificate_file);
    const Result<std::string> key = read_file(options_.key_file);
    if (!certificate || !key) return fail(certificate ? key.error() : certificate.error());
    const Result<> presented = present({*certificate, *key});
    return presented ? presented
                     : fail("{} and {}: {}", options_.certificate_file, options_.key_file,
                            presented.error().message);
  }

  void report(const Result<>& outcome) {
    const std::string error = outcome ? "" : outcome.error().message;
    if (std::exchange(last_error_, error) == error || outcome) return;
    log::warning("the serving certificate stays as it was", {{"error", error}});
  }

  HttpsOptions options_ = run_.https;
  kube::HttpsRouter router_;
  kube::AggregatedApis apis_{router_};
  std::unique_ptr<http::Server> server_;
  http::ServerIdentity presented_;
  std::string last_error_;
  std::optional<Ticker> reread_;
  std::optional<kube::Client> client_;
  std::map<std::string, kube::CaBundleInjector> publishers_;
  std::optional<kube::CertificateRotator> rotator_;
  kube::Store<kube::ClientTrust> trust_;
  std::optional<kube::Client> review_client_;
  std::optional<kube::DelegatedAuth> auth_;
  std::optional<kube::Reflector> trust_reflector_;
  std::optional<kube::ApiRegistrar> registrar_;
};

}  // namespace

std::unique_ptr<Component> https_component(Runtime& runtime) {
  return std::make_unique<HttpsComponent>(runtime);
}

}  // namespace headroom::app
