#include "colocation/webhook/quotas.h"

#include <algorithm>

#include "kube/objects/lending.h"

namespace headroom::colocation {
namespace {

using kube::PodShape;
using Objection = std::optional<std::string>;

const kube::ResourceQuota* bounding(const Quotas& quotas, const PodShape& shape, std::string_view resource) {
  const auto found = std::ranges::find_if(quotas, [&](const auto& quota) {
    return quota->left.requests.contains(resource) && quota->covers(shape);
  });
  return found == quotas.end() ? nullptr : found->get();
}

Objection change_of_scope(const kube::ResourceQuota& quota, const PodShape& written,
                          const PodShape& changed) {
  const std::string& name = quota.meta.key.name;
  const bool was_covered = quota.covers(written);
  if (was_covered == quota.covers(changed)) return std::nullopt;
  // A quota that is meant for offline pods has their PriorityClass as its scope.
  PodShape reclassed = written;
  reclassed.priority_class = changed.priority_class;
  if (kube::qos_class(changed) == kube::QosClass::BestEffort && quota.covers(reclassed) == was_covered)
    return fmt::format("with no limit it would become BestEffort, which the ResourceQuota {} tells apart",
                       name);
  if (!was_covered) return std::nullopt;
  return fmt::format("it would leave the scope of the ResourceQuota {}", name);
}

}  // namespace

Objection quota_bypass(const Quotas& quotas, const PodShape& written, PodShape changed) {
  std::erase_if(changed.pod_requests, [](const auto& request) { return request.second == kube::Quantity(); });
  for (const auto& quota : quotas) {
    if (Objection objection = change_of_scope(*quota, written, changed)) return objection;
  }
  const kube::ResourceList requests = kube::total_requirements(changed).requests;
  for (const auto& [native, lent] :
       {std::pair("cpu", kube::kLentCpu), std::pair("memory", kube::kLentMemory)}) {
    const kube::ResourceQuota* escaped = bounding(quotas, changed, native);
    if (escaped == nullptr || !requests.contains(lent) || bounding(quotas, changed, lent) != nullptr)
      continue;
    return fmt::format(
        "the ResourceQuota {} would not count the {} that it borrows; to let it borrow, add requests.{} "
        "there",
        escaped->meta.key.name, native, lent);
  }
  return std::nullopt;
}

Objection quota_excess(const Quotas& quotas, const PodShape& shape, const kube::Requirements& asked) {
  for (const auto& quota : quotas) {
    if (Objection excess = quota->covers(shape) ? kube::over_quota(asked, quota->left) : std::nullopt)
      return excess;
  }
  return std::nullopt;
}

}  // namespace headroom::colocation
