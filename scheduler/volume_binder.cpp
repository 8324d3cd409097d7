#include "scheduler/volume_binder.h"

#include "kube/objects/storage.h"
#include "scheduler/placement/plugins/claim_matcher.h"

namespace headroom::scheduler {

VolumeBinder::VolumeBinder(const World& world) : world_(world) {
  const auto on_change = [this](const auto& /*before*/, const auto& /*after*/) { check_all(); };
  world_.cluster.storage.claims.observe(on_change);
  world_.cluster.storage.volumes.observe(on_change);
}

void VolumeBinder::prepare(const kube::Pod& pod, const std::string& node, Callback<> done) {
  const placement::Profile& profile = world_.planner.profile_for(pod);
  placement::Snapshot& snapshot = world_.planner.snapshot();
  std::vector<placement::ClaimBinding> bindings;
  if (!pod.volumes->claims.empty() && profile.has_filter("VolumeBinding")) {
    if (const auto matcher = placement::ClaimMatcher::for_pod(snapshot, pod))
      bindings = matcher->on(*world_.cluster.nodes.find({"", node})).bindings;
  }
  if (bindings.empty()) return done({});
  const std::string uid = pod.meta.uid;
  const Duration patience = profile.arguments.volume_bind_timeout;
  Job& job =
      jobs_[uid] = {{}, std::move(done), world_.loop.after(patience, [this, uid, patience] {
                      finish(uid, fail("its claims were not bound within {}", format_duration(patience)));
                    })};
  for (const placement::ClaimBinding& binding : bindings) job.steps.push_back({binding});
  snapshot.assume_bindings(uid, bindings);
  for (const placement::ClaimBinding& binding : bindings) {
    if (!binding.started) request(uid, binding);
  }
  check(uid);
}

void VolumeBinder::request(const std::string& pod_uid, const placement::ClaimBinding& binding) {
  const kube::StorageStores& storage = world_.cluster.storage;
  const auto on_written = [this, pod_uid](const Result<>& written) {
    if (!written) finish(pod_uid, written);
  };
  const placement::ClaimPtr claim = storage.claims.find(binding.claim);
  if (binding.volume.empty()) {
    world_.actions.provision(*claim, binding.node, on_written);
  } else {
    world_.actions.prebind(*storage.volumes.find({"", binding.volume}), *claim, on_written);
  }
}

// Fails if it never will be. A provisioner that gives up takes the selected node off the claim.
Result<bool> VolumeBinder::is_complete(Step& step) const {
  const placement::ClaimBinding& binding = step.binding;
  const placement::ClaimPtr claim = world_.cluster.storage.claims.find(binding.claim);
  const auto node = world_.cluster.nodes.find({"", binding.node});
  if (!claim) return fail("the claim {} is gone", binding.claim.name);
  if (!node) return fail("the node {} is gone", binding.node);
  const placement::VolumePtr volume =
      world_.cluster.storage.volumes.find({"", claim->bound() ? claim->volume_name : binding.volume});
  if (claim->bound()) {
    if (volume && !can_attach(*volume, *node, world_.cluster.storage.csi_nodes.find(node->meta.key).get()))
      return fail("the volume {} cannot be reached from {}", claim->volume_name, binding.node);
    return volume != nullptr;
  }
  if (!binding.volume.empty() && (!volume || (!volume->claim.name.empty() && !volume->is_for(*claim))))
    return fail("the volume {} is no longer free", binding.volume);
  const bool started = binding.volume.empty() ? claim->selected_node == binding.node : volume->is_for(*claim);
  if (std::exchange(step.seen_started, started) && !started)
    return fail("the claim {} could not be given a volume there", binding.claim.name);
  return false;
}

// Each version is looked at, since a request can be made and withdrawn between two turns of the loop.
void VolumeBinder::check_all() {
  std::vector<std::string> uids;
  for (const auto& [uid, job] : jobs_) uids.push_back(uid);
  for (const std::string& uid : uids) check(uid);
}

void VolumeBinder::check(const std::string& pod_uid) {
  const auto job = jobs_.find(pod_uid);
  if (job == jobs_.end()) return;
  bool all_complete = true;
  for (Step& step : job->second.steps) {
    const Result<bool> complete = is_complete(step);
    if (!complete) return finish(pod_uid, fail(complete.error()));
    all_complete = all_complete && *complete;
  }
  if (all_complete) finish(pod_uid, {});
}

void VolumeBinder::finish(const std::string& pod_uid, const Result<>& outcome) {
  const auto job = jobs_.extract(pod_uid);
  if (!job) return;
  world_.planner.snapshot().assume_bindings(job.key(), {});
  job.mapped().done(outcome);
}

void VolumeBinder::abandon(const std::string& pod_uid) {
  if (jobs_.erase(pod_uid) > 0) world_.planner.snapshot().assume_bindings(pod_uid, {});
}

}  // namespace headroom::scheduler
