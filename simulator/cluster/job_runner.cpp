#include "simulator/cluster/job_runner.h"

#include "colocation/webhook/admission.h"
#include "kube/objects/requirements.h"

namespace headroom::simulator {

void JobRunner::add(inputs::JobManifest job) {
  jobs_.push_back(std::move(job));
  for (int32_t i = 0; i < jobs_.back().parallelism && jobs_.back().completions > 0; ++i)
    add_pod(jobs_.size() - 1);
}

void JobRunner::add_pod(size_t job) {
  if (jobs_[job].completions == 0) return;
  --jobs_[job].completions;
  kube::Pod pod = jobs_[job].pod;
  pod.meta.key.name += fmt::format("-run-{}", ++pods_made_);
  pod.meta.uid = pod.meta.key.text();
  pod.meta.created = cluster_.loop.now();
  admit_(pod);
  runs_[pod.meta.uid] = {.demand = kube::resources_of(
                             kube::total_requirements(colocation::on_own_capacity(*pod.shape)).requests),
                         .job = job};
  cluster_.create(std::move(pod), *this);
}

void JobRunner::on_pod(const kube::PodPtr& /*before*/, const kube::PodPtr& after) {
  if (after) runs_.at(after->meta.uid).pod = after;
}

void JobRunner::start(kube::Pod pod) {
  pod.phase = kube::PodPhase::Running;
  pod.ready = kube::Readiness::True;
  pod.started = pod.ready_changed = cluster_.loop.now();
  cluster_.store(cluster_.objects.pods, std::move(pod));
}

void JobRunner::remove(const kube::Pod& pod, Duration grace) {
  runs_.at(pod.meta.uid).dying =
      cluster_.loop.after(grace, [this, uid = pod.meta.uid] { end(uid, /*finished=*/false); });
  cluster_.edit(pod, [](kube::Pod& leaving) { leaving.meta.deleting = true; });
}

void JobRunner::work(Duration span, const std::function<double(const std::string& node)>& speed_on) {
  std::vector<std::string> finished;
  for (auto& [uid, run] : runs_) {
    if (!run.pod->started) continue;
    run.seconds_done +=
        to_seconds(std::min(span, cluster_.loop.now() - *run.pod->started)) * speed_on(run.pod->node_name);
    if (run.seconds_done >= to_seconds(*jobs_[run.job].run_time)) finished.push_back(uid);
  }
  for (const std::string& uid : finished) end(uid, /*finished=*/true);
}

void JobRunner::end(const std::string& uid, bool finished) {
  const Run run = std::move(runs_.extract(uid).mapped());
  const double seconds = std::min(run.seconds_done, to_seconds(*jobs_[run.job].run_time));
  (finished ? tally_.core_hours_finished : tally_.core_hours_lost) += run.demand.cpu * seconds / 3600;
  ++(finished ? tally_.pods_finished : tally_.pods_disrupted);
  if (!finished) ++jobs_[run.job].completions;
  cluster_.objects.pods.erase(run.pod->meta.key);
  add_pod(run.job);
}

}  // namespace headroom::simulator
