#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/async/lifetime.h"
#include "base/async/ticker.h"
#include "base/shared.h"
#include "kube/cluster.h"
#include "metrics-adapter/source.h"

namespace headroom::metrics {

struct PolledContainer {
  Shared<std::string> name;  // Empty for a node.
  Resources used;
};

// A `Usage` as the poller keeps it, in less than half the memory.
struct PolledUsage {
  uint64_t hash = 0;  // Of the object's name.
  Time time;
  std::chrono::duration<int32_t, std::milli> window{};
  uint32_t container_count = 0;
  const PolledContainer* first_container = nullptr;

  std::span<const PolledContainer> containers() const { return {first_container, container_count}; }
  Resources total() const;
};

// What every node and pod uses, read once a period for all who need the whole cluster.
class UsagePoller {
 public:
  static constexpr Duration kPeriod = 30s;
  static constexpr Duration kFreshFor = 3min;

  // The first round starts as soon as the loop is free.
  UsagePoller(Loop& loop, const kube::Cluster& cluster, UsageSource& source, Duration period = kPeriod);

  // Null without a fresh sample. They stay valid until the loop runs again.
  const PolledUsage* of(const kube::Node& node) const;
  const PolledUsage* of(const kube::Pod& pod) const;

  // Why the last round could not read everything, or empty.
  const std::string& trouble() const { return trouble_; }
  Duration period() const { return period_; }

  // Observers run in order after each poll, even one that failed. The loop may do other work between two, so
  // the caches may change. The samples do not, though they age. Work that the poller is not waiting for must
  // ask `of` anew in each turn, and may then get the next poll's sample.
  void observe(Task observer);

  // For one that takes several turns. The next observer, and the next poll, wait until it calls `done`.
  using SlowObserver = std::function<void(const Task& done)>;
  void observe_slowly(SlowObserver observer) { observers_.push_back(std::move(observer)); }

 private:
  // One namespace's pods, or the nodes.
  class Samples {
   public:
    Samples() = default;
    Samples(const std::string& ns, const std::unordered_map<std::string, Usage>& by_name);
    Samples(Samples&&) = default;
    Samples& operator=(Samples&&) = default;

    const PolledUsage* fresh(uint64_t hash, Time created, Time now) const;

   private:
    std::vector<PolledUsage> usages_;  // In order of hash. They point into `containers_`.
    std::vector<PolledContainer> containers_;
  };

  struct Round {
    std::vector<std::string> namespaces;  // Those not yet asked about.
    int awaited = 0;
    bool awaits_nodes = false;
    bool asking = false;
    std::string trouble;

    bool is_under_way() const { return awaited > 0 || awaits_nodes; }
  };

  void start_round();
  void read_namespaces();
  void on_answer();
  void tell_observers(size_t first, Duration end_of_slice);

  Loop& loop_;
  const kube::Cluster& cluster_;
  UsageSource& source_;
  Duration period_;
  Samples nodes_;
  std::unordered_map<std::string, Samples> pods_;  // By namespace.
  std::string trouble_;
  Round round_;
  std::vector<SlowObserver> observers_;
  bool telling_ = false;
  Handle next_observer_;
  Ticker ticker_{loop_, period_, [this] { start_round(); }};
  Lifetime lifetime_;
};

}  // namespace headroom::metrics
