#pragma once

#include <gmock/gmock.h>

#include "base/log.h"
#include "base/virtual_loop.h"
#include "kube/objects/storage.h"
#include "scheduler/scheduler.h"
#include "tests/support/objects.h"

namespace headroom::test {

// The real scheduler, with binds that stay open until the test ends them.
struct SchedulerRig : scheduler::Actions {
  struct Bind {
    kube::ObjectKey pod;
    std::string node;
    Callback<> done;
  };

  void bind(const kube::Pod& pod, const std::string& node, Callback<> done) override {
    attempts.push_back(pod.meta.key.name);
    open_binds.push_back({pod.meta.key, node, std::move(done)});
  }

  void set_unschedulable(const kube::Pod& pod, const kube::Condition& condition,
                         const std::string& nominated_node, Callback<> done) override {
    loop.post([=, this] {
      edit(pod.meta.key.name, [&](kube::Pod& marked) {
        marked.unscheduled = std::make_shared<kube::Condition>(condition);
        marked.trouble_if_any =
            std::make_shared<kube::PodTrouble>(kube::PodTrouble{.nominated_node = nominated_node});
      });
      done({});
    });
  }

  // The victim stays in the cache, unchanged, until the test takes it away.
  void preempt(const kube::Pod& victim, const kube::Condition& /*condition*/, Callback<> done) override {
    victims.push_back(victim.meta.key.name);
    loop.post([this, done] { done(preemption_reply); });
  }

  void earmark(const kube::Volume& volume, const kube::VolumeClaim& claim, Callback<> done) override {
    volume_requests.push_back(claim.meta.key.name + " gets " + volume.meta.key.name);
    done({});
  }

  void provision(const kube::VolumeClaim& claim, const std::string& node, Callback<> done) override {
    volume_requests.push_back(claim.meta.key.name + " on " + node);
    done({});
  }

  double tries() const {
    const std::string series = "headroom_scheduler_attempt_duration_seconds_count ";
    const std::string text = telemetry.scrape();
    return std::stod(text.substr(text.find(series) + series.size()));
  }

  const kube::Pod& pod(const std::string& name) const { return *cluster.pods.find({"shop", name}); }

  void add_node(const std::string& name, int cores) {
    cluster.nodes.put(make_node(name, fmt::format("cpu: {}", cores)));
  }

  void add_pod(const std::string& name, int cores, const std::string& spec = "",
               const std::string& labels = "app: web") {
    cluster.pods.put(make_pod(
        name,
        fmt::format("schedulerName: headroom, containers: [{{resources: {{requests: {{cpu: {}}}}}}}], {}",
                    cores, spec),
        labels));
  }

  void edit(const std::string& name, const std::function<void(kube::Pod&)>& change) {
    const kube::PodPtr found = cluster.pods.find({"shop", name});
    if (!found) return;
    kube::Pod pod = *found;
    change(pod);
    cluster.pods.put(pod);
  }

  void end_bind(const Result<>& answer, bool takes_effect) {
    const Bind oldest = open_binds.at(0);
    open_binds.erase(open_binds.begin());
    if (takes_effect) edit(oldest.pod.name, [&](kube::Pod& pod) { pod.node_name = oldest.node; });
    oldest.done(answer);
  }

  bool let_victims_go() {
    for (const std::string& victim : victims) cluster.pods.erase({"shop", victim});
    return !std::exchange(victims, {}).empty();
  }

  // The pods for which a bind was started in this span.
  std::vector<std::string> run(Duration span) {
    loop.run_for(span);
    return std::exchange(attempts, {});
  }

  VirtualLoop loop{kNow};
  kube::Cluster cluster;
  RecordedEvents events;
  Telemetry telemetry;
  bool leading = true;
  std::vector<std::string> attempts;
  std::vector<Bind> open_binds;
  std::vector<std::string> victims;
  Result<> preemption_reply;
  std::vector<std::string> volume_requests;
  placement::Planner planner{cluster};
  scheduler::Scheduler scheduler{
      {loop, cluster, planner, *this, events, telemetry, [this] { return leading; }},
      headroom::scheduler::default_config("headroom")};
};

class Scheduler : public testing::Test, public SchedulerRig {
 protected:
  Scheduler() {
    log::configure(log::Level::Error, log::Format::Text);
    add_node("node", 2);
  }
};

}  // namespace headroom::test
