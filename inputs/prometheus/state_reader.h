#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/async/real_loop.h"
#include "metrics-adapter/prometheus/past/queries.h"
#include "vpa/decision/amounts.h"

namespace headroom::inputs {

// One series of kube-state-metrics, at one time.
struct StateSample {
  const kube::Labels& labels;
  double value;

  std::string operator[](const std::string& label) const;
  kube::ObjectKey pod() const { return {(*this)["namespace"], (*this)["pod"]}; }
  std::optional<kube::Reference> owner() const;
  kube::Quantity quantity() const;
  int32_t count() const;
  std::optional<Resource> resource(const std::string& label) const;
};

// Reads series and waits for them, spelled as Kubernetes spells them whatever a store has done to their case.
// After a failure of what it cannot do without, or series of several clusters, it asks nothing more.
class StateReader {
 public:
  using Take = std::function<void(const StateSample&)>;

  // A pod that is gone, and a time within an hour of its last sample.
  struct PastPod {
    kube::ObjectKey key;
    Time seen;
  };

  // An empty namespace stands for all.
  StateReader(RealLoop& loop, metrics::Prometheus& prometheus, std::string ns);

  // The series of the present, or those of a past pod.
  void need(std::string_view series, const Take& take, const std::optional<PastPod>& of = {});
  void each(std::string_view series, const Take& take, const std::optional<PastPod>& of = {});

  // The answer to any other question, or an empty one and a note about `what`.
  metrics::Prometheus::Answer ask(
      std::string_view what,
      const std::function<void(const Callback<metrics::Prometheus::Answer>&)>& question);

  // A kind, in the spelling that it was first seen in.
  std::string kind_named(const std::string& kind);

  metrics::Prometheus& prometheus() { return prometheus_; }
  const std::string& ns() const { return ns_; }
  const Result<>& outcome() const { return outcome_; }
  const std::vector<std::string>& notes() const { return notes_; }

 private:
  Result<> read(std::string_view series, const Take& take, const std::optional<PastPod>& of);
  kube::Labels respelled(const kube::Labels& labels);
  void note(std::string_view what, const Error& error);

  RealLoop& loop_;
  metrics::Prometheus& prometheus_;
  std::string ns_;
  metrics::ClusterCheck clusters_;
  std::map<std::string, std::string> spellings_;  // By their lower case.
  Result<> outcome_;
  std::vector<std::string> notes_;
};

}  // namespace headroom::inputs
