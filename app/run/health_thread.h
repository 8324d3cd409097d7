#pragma once

#include <atomic>
#include <map>

#include "base/async/lifetime.h"
#include "base/async/loop_thread.h"
#include "base/async/mailbox.h"
#include "base/http/server.h"
#include "kube/client/leader_election.h"

namespace headroom::app {

// Answers the probes and keeps the Lease on a thread of its own, so that no work of the main loop delays
// them. If that loop is stuck, it fails /healthz and lets the Lease expire. Call it from the main loop, where
// its callbacks run too.
class HealthThread {
 public:
  static constexpr Duration kStuckAfter = 30s;

  explicit HealthThread(Loop& main, Duration stuck_after = kStuckAfter);
  HealthThread(const HealthThread&) = delete;
  HealthThread& operator=(const HealthThread&) = delete;
  ~HealthThread();

  // Gives the address that it listens on. `handler` gets all but /healthz. While the main loop is busy,
  // /readyz is answered as it was last time.
  Result<std::string> listen(const std::string& address, http::Server::AsyncHandler handler);

  void start_election(Telemetry& telemetry, const kube::ClientConfig& config, const std::string& user_agent,
                      kube::ElectionOptions options, Task on_elected);

  // True only once `on_elected` has been called for the present term.
  bool leading() const;

  // Frees the Lease, if it is ours.
  void resign(Task done);

 private:
  struct Forwarded {
    http::Server::Respond respond;
    Handle deadline;
  };

  void serve(const http::Request& request, const http::Server::Respond& respond);
  void forward(int64_t id, const http::Request& request, bool is_readiness);
  void answer(int64_t id, http::Response response);
  bool main_is_stuck();
  void on_term_changed(Duration leading_until);
  void on_main(Task task);

  Loop& main_;
  Duration stuck_after_;
  http::Server::AsyncHandler handler_;
  Task on_elected_;
  int announced_term_ = 0;

  // What both threads use.
  LoopThread thread_;
  std::shared_ptr<Mailbox> to_thread_ = std::make_shared<Mailbox>(thread_.loop());
  Lifetime lifetime_;
  std::atomic<int> term_ = 0;
  std::atomic<Duration> leading_until_{};

  // What only its own thread uses.
  std::unique_ptr<http::Server> server_;
  std::map<int64_t, Forwarded> forwarded_;
  int64_t requests_ = 0;
  http::Response readiness_;
  std::optional<Duration> unanswered_since_;
  std::optional<kube::Client> client_;
  std::optional<kube::LeaderElection> election_;
};

}  // namespace headroom::app
