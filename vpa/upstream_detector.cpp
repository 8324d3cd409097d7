#include "vpa/upstream_detector.h"

#include <algorithm>

#include "base/text/text.h"

namespace headroom::vpa {
namespace {

// The stock updater acts only while its webhook renews the first. It holds the second if it has replicas.
constexpr std::array kLeases{"vpa-admission-controller", "vpa-updater"};
constexpr Duration kLeaseLasts = 1min;

// A pod that is yet to start counts, or Headroom would take over during each of its rollouts.
bool runs(const kube::Pod& pod, std::string_view program) {
  const auto is_its_image = [&](const std::string& image) {
    return image.find(program) != std::string::npos;
  };
  const std::string_view chart = pod.meta.label("app.kubernetes.io/name");
  return pod.meta.label("app") == program || std::ranges::any_of(pod.shape->images, is_its_image) ||
         ((chart == "vpa" || chart == "vertical-pod-autoscaler") &&
          pod.meta.label("app.kubernetes.io/component") == program.substr(program.find('-') + 1));
}

// From --name=VALUE or --name VALUE. It is empty if the flag is not given.
std::string_view flag_of(const kube::Pod& pod, std::string_view flag) {
  const std::vector<std::string>& words = pod.shape->recommender_arguments;
  std::string_view value;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string_view word = words[i];
    if (word == flag && i + 1 < words.size()) value = words[i + 1];
    if (word.starts_with(flag) && word.substr(flag.size()).starts_with('='))
      value = word.substr(flag.size() + 1);
  }
  return value;
}

bool serves_namespace(const kube::Pod& recommender, std::string_view ns) {
  const std::string_view only = flag_of(recommender, "--vpa-object-namespace");
  return (only.empty() || only == ns) &&
         std::ranges::count(split(flag_of(recommender, "--ignored-vpa-object-namespaces"), ','), ns) == 0;
}

}  // namespace

UpstreamDetector::UpstreamDetector(Loop& loop, kube::Store<kube::Pod>& pods, Actions& actions)
    : loop_(loop), actions_(actions) {
  reading_ =
      walk_over(pods.all(), [this](const auto& /*key*/, const kube::PodPtr& pod) { on_pod(nullptr, pod); });
  pods.observe_changes(
      [this](const kube::PodPtr& before, const kube::PodPtr& after) { on_pod(before, after); });
}

bool UpstreamDetector::read_more_pods() {
  if (reading_ && !reading_()) reading_ = nullptr;
  return reading_ != nullptr;
}

void UpstreamDetector::on_pod(const kube::PodPtr& before, const kube::PodPtr& after) {
  if (before) {
    updaters_.erase(before->meta.key);
    recommenders_.erase(before->meta.key);
  }
  if (!after || after->finished()) return;
  if (after->shape == plain_shape_ && after->meta.labels == plain_labels_) return;
  const bool updates = runs(*after, "vpa-updater") || runs(*after, "vpa-admission-controller");
  const bool recommends = runs(*after, "vpa-recommender");
  if (updates) updaters_.insert(after->meta.key);
  if (recommends) recommenders_[after->meta.key] = after;
  if (updates || recommends) return;
  plain_shape_ = after->shape;
  plain_labels_ = after->meta.labels;
}

void UpstreamDetector::read_leases(const Task& on_change) {
  for (const char* name : kLeases) {
    const kube::ObjectKey lease{"kube-system", name};
    actions_.get_lease_renewal(lease, [this, lease, on_change](const Result<std::optional<Time>>& renewed) {
      if (!renewed) return;
      const bool fresh = *renewed && loop_.now() - **renewed < kLeaseLasts;
      const auto [known, is_new] = lease_is_fresh_.try_emplace(lease, fresh);
      if (std::exchange(known->second, fresh) != fresh || is_new) on_change();
    });
  }
}

bool UpstreamDetector::has_read_leases() const {
  return lease_is_fresh_.size() == kLeases.size();
}

std::optional<std::string> UpstreamDetector::updater() const {
  if (!updaters_.empty()) return "pod " + updaters_.begin()->text();
  for (const auto& [lease, fresh] : lease_is_fresh_) {
    if (fresh) return "Lease " + lease.text();
  }
  return std::nullopt;
}

std::optional<UpstreamDetector::Recommender> UpstreamDetector::recommender_for(
    const kube::VerticalAutoscaler& vpa) const {
  std::optional<Recommender> found;
  for (const auto& [key, pod] : recommenders_) {
    const std::string_view name = flag_of(*pod, "--recommender-name");
    if ((name == "default" ? "" : name) != vpa.spec.recommender) continue;
    found = {"pod " + key.text(), serves_namespace(*pod, vpa.meta.key.ns)};
    if (found->serves_it) break;
  }
  return found;
}

}  // namespace headroom::vpa
