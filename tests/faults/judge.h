#pragma once

#include "tests/faults/truth.h"

namespace headroom::test::faults {

// Holds each write against what is really so, and knows nothing of how the controllers decide.
class Judge {
 public:
  Judge(Clock& clock, Truth& truth);

  // These come just before the write takes effect.
  void binding(const kube::Pod& pod, const std::string& node);
  void scaling(const std::string& app, int32_t from, int32_t to);
  void preempting(const kube::Pod& victim);
  void evicting_to_resize(const kube::Pod& pod);
  void reclaiming(const kube::Pod& pod);

  void process_starts();
  void look_at_nodes();
  void expect_convergence();

  bool forecasts = false;  // With them, a node need not be hot to be drained.
  std::vector<std::string> breaches;

 private:
  struct Change {
    Time true_time;
    Time process_time;
    int32_t pods = 0;
    Duration age_at_a_start{};  // The greatest, by the clock of a process that had only the journal to go by.
  };

  void require(bool holds, const std::string& what);
  bool lately(Time time) const;
  std::string objection_to(const kube::Pod& pod, const std::string& node) const;
  bool fits_beside_resizes(const kube::Pod& pod, const kube::Node& node) const;
  void expect_target_met(const kube::Autoscaler& hpa);

  Clock& clock_;
  Truth& truth_;
  std::map<std::string, std::vector<Change>> changes_;  // By app.
  std::map<int32_t, Time> last_waiting_;                // By priority.
  std::map<std::string, Time> last_hot_;                // By node.
};

}  // namespace headroom::test::faults
