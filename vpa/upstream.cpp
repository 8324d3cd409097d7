#include "vpa/upstream.h"

#include <algorithm>

namespace headroom::vpa {
namespace {

// The stock updater acts only while its webhook renews the first. It holds the second if it has replicas.
constexpr std::array kLeases{"vpa-admission-controller", "vpa-updater"};
constexpr Duration kLeaseLasts = 1min;

bool runs(const kube::PodPtr& pod, std::string_view program) {
  if (!pod || pod->phase != kube::PodPhase::Running) return false;
  const auto app = pod->meta.labels->find("app");
  const auto is_its_image = [&](const std::string& image) {
    return image.find(program) != std::string::npos;
  };
  return (app != pod->meta.labels->end() && app->second == program) ||
         std::ranges::any_of(pod->shape->images, is_its_image);
}

}  // namespace

Upstream::Upstream(Loop& loop, kube::Store<kube::Pod>& pods, Actions& actions)
    : loop_(loop), actions_(actions) {
  pods.observe([this](const kube::PodPtr& before, const kube::PodPtr& after) {
    for (const auto& [program, found] :
         {std::pair("vpa-updater", &updaters_), std::pair("vpa-recommender", &recommenders_)}) {
      if (before) found->erase(before->meta.key);
      if (runs(after, program)) found->insert(after->meta.key);
    }
  });
}

void Upstream::read_leases(const Task& on_change) {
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

bool Upstream::has_read_leases() const {
  return lease_is_fresh_.size() == kLeases.size();
}

std::optional<std::string> Upstream::updater() const {
  if (!updaters_.empty()) return "pod " + updaters_.begin()->text();
  for (const auto& [lease, fresh] : lease_is_fresh_) {
    if (fresh) return "Lease " + lease.text();
  }
  return std::nullopt;
}

std::optional<std::string> Upstream::recommender() const {
  return recommenders_.empty() ? std::nullopt : std::optional("pod " + recommenders_.begin()->text());
}

}  // namespace headroom::vpa
