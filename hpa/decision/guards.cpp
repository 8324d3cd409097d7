#include "hpa/decision/guards.h"

#include <algorithm>
#include <functional>

#include "hpa/decision/proposal.h"

namespace headroom::hpa {
namespace {

bool is_invalid(const std::optional<PodSample>& sample, const kube::MetricId& metric) {
  return sample && (is_cast_artifact(sample->milli) || (metric.is_resource() && sample->milli < 0));
}

class Guarded {
 public:
  Guarded(const kube::MetricSpec& metric, Reading reading, const ProposalContext& context,
          std::vector<GuardNote>& notes)
      : metric_(metric), reading_(std::move(reading)), context_(context), notes_(notes) {}

  Result<Proposal> run() && {
    drop_invalid_samples();
    drop_finished_pods();
    drop_foreign_pods();
    if (proposal_) discount_surge();
    return std::move(proposal_);
  }

 private:
  void revise(Result<Proposal> revised, Guard guard, std::string evidence) {
    const auto answer = [](const Result<Proposal>& proposal) { return proposal ? proposal->replicas : -1; };
    if (answer(revised) != answer(proposal_)) notes_.push_back({guard, std::move(evidence)});
    proposal_ = std::move(revised);
  }

  void drop_invalid_samples() {
    if (std::ranges::any_of(reading_.series, is_cast_artifact)) {
      revise(fail("the adapter served NaN or infinity for {}", metric_.id.name), Guard::InvalidSample,
             fmt::format("{} is NaN or infinite, and counts as failed", metric_.id.name));
      reading_.pods.clear();
      return;
    }
    const kube::Pod* example = nullptr;
    for (auto& [pod, sample, other_workload] : reading_.pods) {
      if (!is_invalid(sample, metric_.id)) continue;
      sample.reset();
      example = pod.get();
    }
    if (example == nullptr) return;
    revise(propose(metric_, reading_, context_), Guard::InvalidSample,
           fmt::format("the {} sample of pod {} is not a valid number, and counts as missing",
                       metric_.id.name, example->meta.key.name));
  }

  void drop_finished_pods() {
    const auto is_finished = [](const MeasuredPod& measured) { return measured.pod->finished(); };
    const auto first = std::ranges::find_if(reading_.pods, is_finished);
    if (first == reading_.pods.end() || !metric_.id.is_per_pod()) return;
    const kube::PodPtr example = first->pod;
    const kube::Reference& owner = *example->meta.controller;
    const size_t dropped = std::erase_if(reading_.pods, is_finished);
    revise(propose(metric_, reading_, context_), Guard::FinishedPods,
           fmt::format("left out {} finished pod(s) that match the selector, such as {}{}", dropped,
                       example->meta.key.name,
                       owner.kind.empty() ? "" : " of " + owner.kind + " " + owner.name));
  }

  void drop_foreign_pods() {
    const auto first = std::ranges::find_if(reading_.pods, &MeasuredPod::is_foreign);
    if (first == reading_.pods.end()) return;
    const kube::Reference owner = *first->other_workload;
    const size_t dropped = std::erase_if(reading_.pods, std::mem_fn(&MeasuredPod::is_foreign));
    revise(propose(metric_, reading_, context_), Guard::ForeignPods,
           fmt::format(
               "left out {} pod(s) that match the selector but belong to another workload, such as {} {}",
               dropped, owner.kind, owner.name));
  }

  // Pods beyond spec.replicas are about to go. Stock multiplies by them, and so writes the surge into the
  // spec.
  void discount_surge() {
    const auto [spec, status] = context_.replicas;
    const bool by_status = !metric_.id.is_per_pod() && proposal_->current.average_value;
    const auto is_running = [](const MeasuredPod& measured) {
      return measured.pod->phase == kube::PodPhase::Running;
    };
    const int64_t existing = by_status ? status : std::ranges::count_if(reading_.pods, is_running);
    if (existing <= spec || proposal_->replicas <= spec) return;

    Proposal calmer = *proposal_;
    if (by_status) {
      ProposalContext without_surge = context_;
      without_surge.replicas.status = spec;
      calmer.replicas = propose(metric_, reading_, without_surge).value_or(calmer).replicas;
    } else if (calmer.ratio <= 1) {
      calmer.replicas = spec;
    } else if (!metric_.id.is_per_pod() && spec > 0) {
      calmer.replicas = ceiling_count(calmer.ratio * spec);
    }
    if (calmer.replicas >= proposal_->replicas) return;
    revise(calmer, Guard::RolloutSurge,
           fmt::format("{} pods exist for {} replicas, so {} proposes {} and not {}", existing, spec,
                       metric_.id.name, calmer.replicas, proposal_->replicas));
  }

  const kube::MetricSpec& metric_;
  Reading reading_;
  const ProposalContext& context_;
  std::vector<GuardNote>& notes_;
  Result<Proposal> proposal_ = propose(metric_, reading_, context_);
};

}  // namespace

PodCategory guarded_category_of(const MeasuredPod& measured, const kube::MetricId& metric,
                                const Settings& settings, Time now) {
  if (measured.pod->finished()) return PodCategory::Finished;
  if (measured.is_foreign()) return PodCategory::Foreign;
  if (is_invalid(measured.sample, metric)) return category_of({measured.pod}, metric, settings, now);
  return category_of(measured, metric, settings, now);
}

Result<Proposal> propose_guarded(const kube::MetricSpec& metric, const Reading& reading,
                                 const ProposalContext& context, std::vector<GuardNote>& notes) {
  return Guarded(metric, reading, context, notes).run();
}

}  // namespace headroom::hpa
