#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "insight/monitoring/alert_rules.h"

namespace headroom::kube {
struct Cluster;
class EventRecorder;
}  // namespace headroom::kube

namespace headroom::insight {

// Decides which alerts fire, as Prometheus does with `for` and `keep_firing_for`, and tells of them in
// events.
class AlertTracker {
 public:
  // The API server drops an event after an hour.
  static constexpr Duration kRepeatAfter = 50min;

  // When everything fails at once, the rest wait for later rounds.
  static constexpr int kMostWarningsInARound = 50;

  // `longest_wait` caps both of each rule's times.
  AlertTracker(const kube::Cluster& cluster, kube::EventRecorder& events, Duration longest_wait,
               std::function<bool()> writes_events)
      : cluster_(cluster),
        events_(events),
        longest_wait_(longest_wait),
        writes_events_(std::move(writes_events)) {}

  // All whose condition holds now. Of several with one rule and subject, the first counts.
  void observe(std::vector<Alert> present, Time now);

  // The gravest first, and then the oldest. Each has its `since`.
  std::vector<Alert> firing() const;
  std::map<const AlertRule*, int> count_firing() const;

  // Those of the last round, firing or not, each once. They are valid until the next.
  std::vector<const Alert*> present() const;

 private:
  struct Tracked {
    Alert alert;  // As last seen.
    Time since;
    int64_t last_round = 0;
    bool firing = false;
    std::optional<Time> gone_since;
    std::optional<Time> announced;
  };

  bool advance(Tracked& tracked, Time now);
  void announce(Time now);

  const kube::Cluster& cluster_;
  kube::EventRecorder& events_;
  Duration longest_wait_;
  std::function<bool()> writes_events_;
  int64_t round_ = 0;
  std::map<std::tuple<Severity, std::string_view, kube::WorkloadId>, Tracked> tracked_;
};

}  // namespace headroom::insight
