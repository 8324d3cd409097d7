#pragma once

#include <map>

#include "base/async/lifetime.h"
#include "base/text/small_strings.h"
#include "hpa/decision/proposal.h"
#include "hpa/key.h"
#include "hpa/observing.h"
#include "hpa/prediction/demand.h"
#include "insight/workloads/status.h"

namespace headroom::kube {
struct Cluster;
}

namespace headroom::insight {

// The pods that one metric left out for one cause.
struct LeftOut {
  size_t metric = 0;  // The metric's index in the spec.
  hpa::PodCategory cause = hpa::PodCategory::Counted;
  int32_t count = 0;
  std::vector<std::string> examples;
};

// A decision, and the little that is kept of its readings.
struct LoggedDecision {
  std::shared_ptr<const kube::Autoscaler> autoscaler;  // As it was then.
  Time time;
  hpa::Decision decision;
  std::vector<std::optional<double>> demands;  // By metric.
  std::vector<LeftOut> left_out;               // In the order of their metrics.
  std::vector<int32_t> counted;  // By metric: the pods behind its reading, or 0 if it is not of pods.
  int32_t existing = 0;          // The pods that the target says it has.
  std::optional<Time> sampled;   // The newest sample of its pods' CPU or memory.
  Shared<kube::Reference> other_workload;  // One whose pods the target's selector matches too.
};

struct Disagreement {
  Time time;
  int32_t theirs = 0;
  int32_t ours = 0;
  std::string reason;
};

// A Rescale in 40 bytes, since each autoscaler keeps many.
struct LoggedRescale {
  Time time;
  int32_t from = 0;
  int32_t to = 0;
  SharedString wording;  // These two are the reason, as take_out_numbers() splits it.
  InlineString<15> numbers;
  Rescale::By by = Rescale::By::Headroom;

  static LoggedRescale of(const Rescale& change);
  Rescale unpack() const;
};

struct AutoscalerRecord {
  std::optional<LoggedDecision> latest;
  std::optional<Time> first_decided;
  std::optional<int32_t> replicas;     // As last seen or set.
  std::vector<LoggedRescale> changes;  // These two are oldest first.
  std::vector<Disagreement> disagreements;
  std::optional<Time> status_behind_since;  // Since when the status has shown other readings than ours.
};

// Whether a field manager that set a workload's replicas is no autoscaler's controller.
bool is_other_writer(std::string_view manager);

// What is remembered of each autoscaler. Changes of scale are also read from its status, so a standby and an
// observer know of those that they did not make.
class DecisionLog final : public hpa::DecisionObserver {
 public:
  explicit DecisionLog(kube::Cluster& cluster);

  // The last such field manager that was seen to change the count. Empty if there is none.
  std::string other_writer_of(const kube::WorkloadId& id) const;

  const AutoscalerRecord& of(const kube::Autoscaler& autoscaler) const;

  void decided(const std::shared_ptr<const kube::Autoscaler>& autoscaler, const hpa::DecisionInput& input,
               const hpa::Decision& decision, Time now) override;
  void undecided(const kube::Autoscaler& autoscaler) override;
  void rescaled(const kube::Autoscaler& autoscaler, const hpa::Decision& decision, Time now) override;
  void differed(const kube::Autoscaler& autoscaler, const hpa::Difference& difference, Time now) override;

 private:
  void on_autoscaler(const kube::Autoscaler* before, const kube::Autoscaler* after);

  std::map<hpa::Key, AutoscalerRecord> records_;
  std::map<kube::WorkloadId, std::string> other_writers_;
  hpa::DepartedPods no_departures_;
  Lifetime lifetime_;
};

}  // namespace headroom::insight
