#include "kube/owners.h"

#include "base/text.h"

namespace headroom::kube {
namespace {

constexpr int64_t first_minute_of(int year) {
  return std::chrono::sys_days(std::chrono::year(year) / 1 / 1).time_since_epoch() / 1min;
}

// Since Kubernetes 1.21, a CronJob names each Job after its scheduled time, in minutes since 1970.
Reference cron_job_named_in(const std::string& job) {
  const size_t dash = job.rfind('-');
  const int64_t minute = dash == std::string::npos ? 0 : parse_integer(job.substr(dash + 1)).value_or(0);
  if (minute < first_minute_of(2021) || minute >= first_minute_of(2050)) return {};
  return {kCronJobs.api_version(), kCronJobs.kind, job.substr(0, dash)};
}

// A Deployment names each ReplicaSet after the hash with which it labels the pods.
Reference deployment_named_in(const std::string& replica_set, const Labels& pod_labels) {
  const auto hash = pod_labels.find("pod-template-hash");
  if (hash == pod_labels.end() || !replica_set.ends_with("-" + hash->second)) return {};
  return {kDeployments.api_version(), kDeployments.kind,
          replica_set.substr(0, replica_set.size() - hash->second.size() - 1)};
}

// Empty if there is none, or none is known. Names decide only for an owner that the caches lack, as they do
// when a pod is admitted a moment after its owner was created.
Reference controller_of(const Cluster& cluster, const Pod& pod, const Reference& owner) {
  if (owner.kind == kJobs.kind && owner.group() == kJobs.group) {
    const auto job = cluster.jobs.find({pod.meta.key.ns, owner.name});
    return job ? *job->meta.controller : cron_job_named_in(owner.name);
  }
  const Store<Scale>* store = cluster.scales_of(owner);
  if (store == nullptr) return {};
  if (const auto cached = store->find({pod.meta.key.ns, owner.name})) return *cached->meta.controller;
  return owner.kind == kReplicaSets.kind ? deployment_named_in(owner.name, *pod.meta.labels) : Reference();
}

}  // namespace

std::vector<Reference> owners_of(const Cluster& cluster, const Pod& pod) {
  constexpr size_t kLongestChain = 5;
  std::vector<Reference> owners;
  Reference owner = *pod.meta.controller;
  // Counted in steps, since a cycle through a Deployment adds no owner.
  for (size_t step = 0; !owner.name.empty() && step <= kLongestChain; ++step) {
    if (owner.kind == "Deployment" && !owners.empty()) owners.pop_back();
    owners.push_back(owner);
    owner = controller_of(cluster, pod, owner);
  }
  return owners;
}

Reference workload_of(const Cluster& cluster, const Pod& pod) {
  std::vector<Reference> owners = owners_of(cluster, pod);
  return owners.empty() ? Reference{"v1", "Pod", pod.meta.key.name} : std::move(owners.back());
}

Job decode_job(JsonView object) {
  ObjectMeta meta = decode_meta(object);
  return {{.key = std::move(meta.key), .controller = meta.controller}};
}

bool name_tells_owner(const Job& job) {
  return *job.meta.controller == cron_job_named_in(job.meta.key.name);
}

}  // namespace headroom::kube
