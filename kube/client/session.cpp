#include "kube/client/session.h"

#include <thread>

#include "base/log.h"

namespace headroom::kube {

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
    if (response && response->status == http::kUnauthorized && !std::exchange(answered->retried, true)) {
      used->expires = {};
      start(answered);
    } else if (response) {
      answered->done(std::move(response));
    } else {
      answered->done(fail("cannot reach {}: {}", config_.server.text(), response.error().message));
    }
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
