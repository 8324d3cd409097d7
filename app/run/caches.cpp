#include "app/run/caches.h"

#include <algorithm>

#include "base/async/slices.h"
#include "base/check.h"
#include "inputs/cluster/reader.h"
#include "kube/cluster/owners.h"
#include "kube/placement_kinds.h"

namespace headroom::app {
namespace {

// A cluster may keep a great many Jobs, so only those are held whose names would mislead.
kube::ObjectSink cache_sink(kube::Cluster& cluster, const kube::ApiResource& kind) {
  kube::ObjectSink sink = inputs::sink_of(cluster, kind);
  CHECK(sink.put != nullptr);
  if (kind.plural != kube::kJobs.plural) return sink;
  sink.put = [&jobs = cluster.jobs](JsonView json) {
    kube::Job job = kube::decode_job(json);
    if (kube::name_tells_owner(job)) return jobs.erase(job.meta.key);
    jobs.put(std::move(job));
  };
  return sink;
}

}  // namespace

Caches::Caches(std::string own_namespace) {
  cluster_.namespaces.observe([this, own = std::move(own_namespace)](const auto& before, const auto& after) {
    if ((after ? after : before)->meta.key.name == own) cluster_.pause = after ? after->pause : nullptr;
  });
}

void Caches::follow(const kube::ApiResource& resource, std::string note_if_absent) {
  const auto same = [&](const Followed& other) {
    return other.only.name.empty() && other.resource.path() == resource.path();
  };
  if (const auto known = std::ranges::find_if(followed_, same); known == followed_.end()) {
    followed_.push_back({resource, cache_sink(cluster_, resource), std::move(note_if_absent)});
  } else if (note_if_absent.empty()) {
    known->note_if_absent.clear();
  }
}

void Caches::follow_one(const kube::ApiResource& resource, kube::ObjectSink sink, kube::ObjectKey key) {
  followed_.push_back({resource, std::move(sink), "", std::move(key)});
}

void Caches::follow_workloads() {
  for (const kube::WorkloadStore& workloads : cluster_.workloads) follow(workloads.resource);
}

void Caches::follow_jobs() {
  follow(kube::kJobs, "Jobs are not available, so their names tell which CronJob owns them");
}

void Caches::follow_placement() {
  follows_placement_ = true;
  follow(kube::kPods);
  follow_workloads();
  follow(kube::kResourceQuotas, "ResourceQuotas may not be listed, so no answer about room counts them");
  kube::for_each_placement_kind(cluster_, [this](const kube::ApiResource& kind, auto&&...) { follow(kind); });
}

void Caches::follow_autoscalers() {
  follow(kube::kHpas);
  follow(kube::kAutoscalers,
         "Autoscaler objects are not available, so only HPAs are served; to add them, run "
         "`kubectl apply -k manifests/crds`");
}

std::vector<inputs::Permission> Caches::permissions() const {
  std::vector<inputs::Permission> needed;
  for (const Followed& kind : followed_) {
    if (!kind.note_if_absent.empty()) continue;
    for (const char* verb : {"list", "watch"}) needed.push_back({verb, kind.resource, "", kind.only});
  }
  return needed;
}

void Caches::start(Loop& loop, kube::Client& client, Telemetry& telemetry, const Task& on_synced) {
  const Task tell_if_synced = [this, on_synced] {
    if (synced()) on_synced();
  };
  const Task on_one_synced = [this, &loop, tell_if_synced] {
    if (!follows_placement_ || planner_.is_built()) return tell_if_synced();
    if (synced()) building_ = run_in_slices(loop, [this] { return planner_.build_more(); }, tell_if_synced);
  };
  for (const Followed& kind : followed_) {
    reflectors_.emplace_back(loop, client, telemetry, kind.resource, kind.sink,
                             kube::ReflectorOptions{kind.note_if_absent, on_one_synced, kind.only});
  }
}

bool Caches::synced() const {
  return std::ranges::all_of(reflectors_, &kube::Reflector::synced);
}

}  // namespace headroom::app
