#include "app/run/health_thread.h"

#include "base/async/activity.h"
#include "base/http/lean_client.h"
#include "base/http/router.h"
#include "base/http/url.h"

namespace headroom::app {
namespace {

constexpr Duration kReadinessWait = 200ms;

}  // namespace

HealthThread::HealthThread(Loop& main, Duration stuck_after)
    : main_(main),
      stuck_after_(stuck_after),
      readiness_(http::text_response(http::kUnavailable, "starting\n")) {}

HealthThread::~HealthThread() {
  to_thread_->close();
  thread_.stop();
}

Result<std::string> HealthThread::listen(const std::string& address, http::Server::AsyncHandler handler) {
  handler_ = std::move(handler);
  Result<std::string> bound;
  thread_.run_and_wait([&] {
    auto server =
        http::Server::listen_plain(thread_.loop(), address, std::bind_front(&HealthThread::serve, this));
    if (server) server_ = std::move(*server);
    bound = server.map([this](const auto& /*moved*/) { return server_->address(); });
  });
  return bound;
}

void HealthThread::serve(const http::Request& request, const http::Server::Respond& respond) {
  const std::string_view path = http::path_of(request.target);
  if (path == "/healthz") {
    return respond(main_is_stuck() ? http::text_response(http::kUnavailable, "the event loop is stuck\n")
                                   : http::text_response(200, "ok\n"));
  }
  const int64_t id = ++requests_;
  forwarded_[id].respond = respond;
  if (path == "/readyz") {
    forwarded_[id].deadline = thread_.loop().after(kReadinessWait, [this, id] {
      answer(id, main_is_stuck() ? http::text_response(http::kUnavailable, "the event loop is stuck\n")
                                 : readiness_);
    });
  }
  forward(id, request, path == "/readyz");
}

// The connection belongs to this thread, so the main loop gets only its number.
void HealthThread::forward(int64_t id, const http::Request& request, bool is_readiness) {
  const Handle forget(nullptr, [this, id, mailbox = to_thread_](void* /*nothing*/) {
    mailbox->post([this, id] { forwarded_.erase(id); });
  });
  const auto respond = [this, id, is_readiness, forget, mailbox = to_thread_](http::Response response) {
    mailbox->post([this, id, is_readiness, given = std::move(response)]() mutable {
      if (is_readiness) readiness_ = given;
      answer(id, std::move(given));
    });
  };
  const Task handle = [this, request, respond] {
    const Activity activity("request for", std::string(http::path_of(request.target)));
    handler_(request, respond);
  };
  on_main(handle);
}

void HealthThread::answer(int64_t id, http::Response response) {
  if (const auto waiting = forwarded_.extract(id)) waiting.mapped().respond(std::move(response));
}

// Each call sends the main loop a task, unless the last one is still waiting there.
bool HealthThread::main_is_stuck() {
  const Duration now = thread_.loop().uptime();
  if (unanswered_since_) return now - *unanswered_since_ > stuck_after_;
  unanswered_since_ = now;
  on_main([this] { to_thread_->post([this] { unanswered_since_.reset(); }); });
  return false;
}

void HealthThread::start_election(Telemetry& telemetry, const kube::ClientConfig& config,
                                  const std::string& user_agent, kube::ElectionOptions options,
                                  Task on_elected) {
  on_elected_ = std::move(on_elected);
  options.on_missing_namespace = [this, tell = options.on_missing_namespace] { on_main(tell); };
  options.may_hold = [this]() -> Result<> {
    if (!main_is_stuck()) return {};
    return fail("the event loop has been stuck for over {}", format_duration(stuck_after_));
  };
  thread_.run_and_wait([&] {
    RealLoop& loop = thread_.loop();
    client_.emplace(
        loop, telemetry, config,
        kube::ClientOptions{.user_agent = user_agent,
                            .connect = http::lean_connector(loop),
                            .on_telemetry_thread = std::bind_front(&HealthThread::on_main, this)});
    election_.emplace(loop, *client_, std::move(options),
                      std::bind_front(&HealthThread::on_term_changed, this));
  });
}

// The term is counted before its end is set, and leading() reads them in the other order.
void HealthThread::on_term_changed(Duration leading_until) {
  const Duration now = thread_.loop().uptime();
  const bool begins = now >= leading_until_.load() && now < leading_until;
  const int term = begins ? ++term_ : 0;
  leading_until_ = leading_until;
  if (!begins) return;
  on_main([this, term] {
    const Activity activity("taking the lead");
    announced_term_ = term;
    on_elected_();
  });
}

bool HealthThread::leading() const {
  return main_.uptime() < leading_until_.load() && announced_term_ == term_;
}

void HealthThread::resign(Task done) {
  to_thread_->post([this, then = std::move(done)] {
    if (!election_) return on_main(then);
    election_->resign([this, then] { on_main(then); });
  });
}

void HealthThread::on_main(Task task) {
  main_.post(lifetime_.guard(std::move(task)));
}

}  // namespace headroom::app
