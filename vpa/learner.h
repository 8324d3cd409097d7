#pragma once

#include <map>
#include <unordered_map>

#include "kube/objects/pod.h"
#include "kube/objects/usage_history.h"
#include "vpa/decision/coupling.h"
#include "vpa/gather.h"
#include "vpa/past_usage.h"

namespace headroom::vpa {

// What is known of one workload's usage.
class Learner {
 public:
  void observe(Time now, const std::vector<kube::PodPtr>& pods, const Readings& readings,
               const std::vector<Coupling>& couplings);
  void add_oom_kill(const kube::Pod& pod, const kube::OomKill& kill);
  bool knows_of(const kube::OomKill& kill) const;  // Or of a later one.

  void add_past(const std::string& container, const Usage& past);
  void add_past(const Coupling& coupling, const PastUsage& past);

  // Whether something has come since the last call that must not wait: an OOM kill, or a day's new peak.
  bool take_news() { return std::exchange(news_, false); }

  const std::map<std::string, Usage>& usage() const { return usage_; }

  // They point into this, until the next observe().
  std::vector<Coupling> with_demand(std::vector<Coupling> couplings);

  void save_into(kube::UsageHistory& history) const;

  // In place of what it has. It gives what could not be read.
  std::vector<std::string> restore(const kube::UsageHistory& history);

 private:
  struct Followed {
    std::vector<Replica> containers;
    Time seen;
  };

  struct DailyPeak {
    Time day;
    double bytes = 0;
  };

  void observe_pod(Time now, const kube::Pod& pod, const Readings& readings);
  void add(const std::string& container, const Sample& sample, Replica& replica);
  void observe_demand(Time now, const std::vector<kube::PodPtr>& pods, const Readings& readings,
                      const Coupling& coupling);

  std::map<std::string, Usage> usage_;  // These two are by container.
  std::map<std::string, DailyPeak> peaks_;
  std::unordered_map<size_t, Followed> pods_;  // By the hash of the UID.
  std::map<std::string, Demand> demand_;       // By series.
  bool news_ = false;
};

}  // namespace headroom::vpa
