#include "kube/client/session.h"

#include <thread>

#include "base/files.h"
#include "base/formats/json_view.h"
#include "base/formats/json_writer.h"
#include "base/log.h"
#include "base/text/text.h"

namespace headroom::kube {
namespace {

constexpr Duration kRereadFilesEvery = 1min;
constexpr Duration kPluginTimeout = 1min;

// The file wins where there are both, unless it cannot be read.
Result<> load(const InlineOrFile& source, std::string& into) {
  Result<std::string> content = source.path.empty() ? source.content : read_file(source.path);
  if (!content && source.content.empty()) return fail(content.error());
  into = content.value_or(source.content);
  // An empty authority would mean trusting the system's.
  if (trim(into).empty() && !source.path.empty()) return fail("{} is empty", source.path);
  return {};
}

std::string exec_info(const ExecPlugin& plugin, const http::Endpoint& endpoint) {
  Json spec{{"interactive", false}};
  if (plugin.wants_cluster_info) {
    Json& cluster = spec["cluster"];
    cluster = {{"server", endpoint.url.text()},
               {"certificate-authority-data", base64_encode(endpoint.tls.authorities)},
               {"tls-server-name", endpoint.tls.server_name},
               {"insecure-skip-tls-verify", endpoint.tls.skip_verification}};
    if (endpoint.proxy) cluster["proxy-url"] = endpoint.proxy->text();
    if (!plugin.cluster_extension.empty()) cluster["config"] = Json::parse(plugin.cluster_extension);
  }
  return to_text({{"apiVersion", plugin.api_version}, {"kind", "ExecCredential"}, {"spec", spec}});
}

void decode_exec_credential(JsonView reply, Time now, Credentials& credentials) {
  const JsonView status = reply["status"];
  const std::string token = status["token"].string();
  http::TlsSettings& tls = credentials.endpoint.tls;
  tls.certificate = status["clientCertificateData"].string();
  tls.key = status["clientKeyData"].string();
  if (token.empty() && tls.certificate.empty()) reply.reject("it has neither a token nor a certificate");
  if (!token.empty()) credentials.headers["authorization"] = "Bearer " + token;
  credentials.refresh_at = Time::max();
  if (const std::optional<Time> expires = status["expirationTimestamp"].time()) {
    // With clocks that disagree it could arrive expired, and the plugin would be run without end.
    credentials.expires = std::max(*expires, now + 1s);
    credentials.refresh_at = credentials.expires - std::min<Duration>((credentials.expires - now) / 5, 1min);
  }
}

Result<> run_plugin(const ExecPlugin& plugin, Time now, Credentials& credentials) {
  Command command = plugin.command;
  command.environment["KUBERNETES_EXEC_INFO"] = exec_info(plugin, credentials.endpoint);
  const std::string& name = command.arguments.front();
  if (!find_program(name)) {
    return fail("the credential plugin {} is not installed or not on PATH. {}", name,
                one_line(trim(plugin.install_hint)));
  }
  const Result<CommandOutcome> outcome = Process::run(command, kPluginTimeout);
  if (!outcome) return fail(outcome.error());
  if (outcome->exit_code != 0) {
    return fail("the credential plugin {} ended with code {}: {}", name, outcome->exit_code,
                one_line(truncate(trim(outcome->errors), 500)));
  }
  const Result<> read =
      decode_json(outcome->output, [&](JsonView reply) { decode_exec_credential(reply, now, credentials); });
  if (!read)
    return fail("the credential plugin {} printed no ExecCredential: {}", name, read.error().message);
  return {};
}

}  // namespace

Result<Credentials> load_credentials(const ClientConfig& config, Time now) {
  Credentials credentials{.endpoint = {config.server, config.proxy}, .headers = config.headers};
  http::TlsSettings& tls = credentials.endpoint.tls;
  tls.server_name = config.tls_server_name;
  tls.skip_verification = config.skip_verification;
  std::string token;
  for (const auto& [source, into] : {std::pair{&config.authority, &tls.authorities},
                                     {&config.certificate, &tls.certificate},
                                     {&config.key, &tls.key},
                                     {&config.token, &token}}) {
    if (const Result<> loaded = load(*source, *into); !loaded) return fail(loaded.error());
    if (!source->path.empty()) credentials.refresh_at = now + kRereadFilesEvery;
  }
  // Like kubectl, never send a secret in the clear, and let what the file itself holds win over a plugin.
  if (config.server.scheme == "http" && config.secrets_need_tls) {
    credentials.headers.erase("authorization");
  } else if (!token.empty()) {
    credentials.headers["authorization"] = fmt::format("Bearer {}", trim(token));
  } else if (config.exec && config.certificate.empty()) {
    if (const Result<> ran = run_plugin(*config.exec, now, credentials); !ran) return fail(ran.error());
  }
  return credentials;
}

struct Session::Call {
  http::Request request;
  http::BlockHandler on_block;
  Callback<http::Response> done;
  std::function<Result<>()> still_wanted;
  bool retried = false;
  std::shared_ptr<http::Client> transport;  // Outlives a change of certificates.
  Handle in_flight;
};

Session::Session(Loop& loop, ClientConfig config, http::Connector connect)
    : loop_(loop),
      config_(std::move(config)),
      connect_(std::move(connect)),
      mailbox_(std::make_shared<Mailbox>(loop)) {}

Session::~Session() {
  mailbox_->close();
}

Handle Session::send(http::Request request, http::BlockHandler on_block, Callback<http::Response> done,
                     std::function<Result<>()> still_wanted) {
  auto call = std::make_shared<Call>(
      Call{std::move(request), std::move(on_block), std::move(done), std::move(still_wanted)});
  start(call);
  return call;
}

bool Session::usable() const {
  return credentials_ && loop_.now() < credentials_->expires;
}

void Session::start(const std::shared_ptr<Call>& call) {
  if (!usable() || loop_.now() >= credentials_->refresh_at) refresh();
  if (usable()) {
    transmit(call);
  } else {
    waiting_.push_back(call);
  }
}

void Session::transmit(const std::shared_ptr<Call>& call) {
  const std::weak_ptr weak = call;
  if (const Result<> wanted = call->still_wanted ? call->still_wanted() : Result<>(); !wanted) {
    loop_.post([weak, error = wanted.error()] {
      if (const auto refused = weak.lock()) refused->done(fail(error));
    });
    return;
  }
  http::Request request = call->request;
  request.headers.insert(credentials_->headers.begin(), credentials_->headers.end());
  const auto on_response = [this, weak, used = credentials_](Result<http::Response> response) {
    const auto answered = weak.lock();
    if (!response)
      return answered->done(fail("cannot reach {}: {}", config_.server.text(), response.error().message));
    if (response->status != http::kUnauthorized || std::exchange(answered->retried, true))
      return answered->done(std::move(response));
    used->expires = {};
    start(answered);
  };
  call->transport = transport_;
  call->in_flight = transport_->send(std::move(request), call->on_block, on_response);
}

void Session::refresh() {
  if (std::exchange(refreshing_, true)) return;
  const auto deliver = lifetime_.guard([this](const Result<Credentials>& loaded) { on_loaded(loaded); });
  const auto load = [deliver, mailbox = mailbox_, config = config_, now = loop_.now()] {
    mailbox->post([deliver, loaded = load_credentials(config, now)] { deliver(loaded); });
  };
  if (config_.exec) {
    std::thread(load).detach();  // A plugin may take long, and must hold up neither the loop nor a stop.
  } else {
    load();
  }
}

Result<> Session::adopt(Result<Credentials> loaded) {
  if (!loaded) return fail(loaded.error());
  if (!credentials_ || credentials_->endpoint != loaded->endpoint) {
    auto transport = connect_(loop_, loaded->endpoint);
    if (!transport) return fail(transport.error());
    transport_ = std::move(*transport);
  }
  credentials_ = std::make_shared<Credentials>(std::move(*loaded));
  return {};
}

void Session::on_loaded(Result<Credentials> loaded) {
  refreshing_ = false;
  const Result<> adopted = adopt(std::move(loaded));
  if (!adopted && usable()) {
    log::warning("cannot refresh the credentials; the old ones stay in use",
                 {{"error", adopted.error().message}});
    credentials_->refresh_at = loop_.now() + 10s;
  }
  for (const auto& weak : std::exchange(waiting_, {})) {
    const auto call = weak.lock();
    if (call && adopted) transmit(call);
    if (call && !adopted) call->done(fail("{}: {}", config_.origin, adopted.error().message));
  }
}

}  // namespace headroom::kube
