#pragma once

#include "tests/faults/checkers/checkers.h"

namespace headroom::test::faults {

// Puts each event before the checkers that it concerns, and keeps what they find.
class Judge {
 public:
  using Webhook = std::function<std::optional<Size>(const App&)>;

  explicit Judge(Facts& facts) : facts_(facts) {}

  void on_send(const simulator::Request& request, Duration since_leading);

  // Carries the request out with `serve`, and judges it if it has an effect. `dry_run` asks the sender's
  // webhook, if that still runs.
  void on_arrival(const simulator::Request& request, const View& view, const Webhook& dry_run,
                  const Task& serve);
  void on_admission(const kube::Pod& sized, const View& view);

  // Whether all holds that must hold once the cluster has come to rest. What does not is kept only if this is
  // the last chance.
  bool is_at_rest(const std::map<std::string, int>& last_writes, bool is_last_chance);

  std::vector<std::string> breaches;       // Each begins with the name of its checker.
  bool has_eased_deferred_resize = false;  // It now asks for less CPU.

 private:
  template <class Checkers, class Event>
  void check(const Checkers& checkers, const Event& event, const std::string& what);
  void check_size(SizeChange change);
  void check_pod_write(const simulator::Request& request, const kube::Pod& pod, const View& view,
                       const Webhook& dry_run);

  Facts& facts_;
};

}  // namespace headroom::test::faults
