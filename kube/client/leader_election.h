#pragma once

#include <string>

#include "kube/client/client.h"
#include "kube/objects/meta.h"

namespace headroom::kube {

struct ElectionOptions {
  ObjectKey lease;
  std::string identity;
  Duration duration = 15s;
  Task on_missing_namespace = [] {};  // Called when the election gives up for that reason.
  std::function<Result<>()> may_hold = [] { return Result<>(); };  // Asked before each claim or renewal.
};

// Competes for a Lease as client-go does. Expiry is judged by how long the Lease has stayed unchanged on
// this process's own clock, so clocks need not agree. One who loses it stands by and competes again.
class LeaderElection {
 public:
  // Told the uptime until which this replica leads, whenever that changes.
  using TermObserver = std::function<void(Duration leading_until)>;

  LeaderElection(Loop& loop, Client& client, ElectionOptions options, TermObserver on_term);
  LeaderElection(const LeaderElection&) = delete;
  LeaderElection& operator=(const LeaderElection&) = delete;

  // Turns false by the clock alone, a third of the duration before anyone else may take over. So a process
  // that was paused knows it at once.
  bool leading() const { return loop_.uptime() < leading_until_; }

  // Stops competing, and frees the Lease if it is ours.
  void resign(Task done);

 private:
  struct Record {
    std::string version;
    std::string holder;
    Duration duration{};
    int32_t transitions = 0;
  };

  static Record decode_record(JsonView lease);
  ApiRequest request(std::string method, std::string body) const;
  void attempt();
  void on_read(const Result<Record>& record);
  void claim(const std::optional<Record>& current);
  void end_attempt(const Result<>& outcome);
  void release();
  void lead_until(Duration uptime);
  void log_leadership();

  Loop& loop_;
  Client& client_;
  ElectionOptions options_;
  TermObserver on_term_;
  Task on_resigned_;

  Record seen_;
  Duration seen_since_{};
  Duration leading_until_{};
  bool attempting_ = false;
  bool was_leading_ = false;
  std::string last_error_;
  Handle next_attempt_;
  Handle expiry_;
};

}  // namespace headroom::kube
