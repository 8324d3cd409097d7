#include "vpa/publisher.h"

#include <algorithm>
#include <cmath>

#include "base/http/message.h"

namespace headroom::vpa {
namespace {

bool differs(const kube::AdvisedAmounts& a, const kube::AdvisedAmounts& b, double tolerance) {
  return std::ranges::any_of(kResources, [&](Resource resource) {
    return std::abs(amount_in(a, resource) - amount_in(b, resource)) > tolerance * amount_in(b, resource);
  });
}

bool worth_publishing(const kube::ContainerRecommendation& next, const kube::ContainerRecommendation& last) {
  return differs(next.target, last.target, 0.05) || differs(next.lower_bound, last.lower_bound, 0.1) ||
         differs(next.upper_bound, last.upper_bound, 0.1) ||
         amount_in(next.target, Resource::Memory) > amount_in(last.target, Resource::Memory);
}

bool worth_publishing(const kube::ContainerRationale& next, const kube::ContainerRationale& last) {
  return std::abs(next.confidence - last.confidence) > 0.05 || next.caution != last.caution ||
         amount_in(next.limits, Resource::Memory) > amount_in(last.limits, Resource::Memory);
}

bool worth_publishing(const Amounts& next, const Amounts& last) {
  return !std::ranges::equal(next, last, [](const auto& is, const auto& was) {
    const auto& [cpu, memory] = is.second;
    return is.first == was.first && cpu <= 1.05 * was.second.cpu && cpu >= 0.9 * was.second.cpu &&
           memory <= was.second.memory && memory >= 0.9 * was.second.memory;
  });
}

}  // namespace

void Publisher::publish(const kube::VerticalAutoscaler& seen, const Publication& next,
                        const Callback<>& done) {
  writing_ = true;
  stale_ = {seen.meta.resource_version, ""};
  const auto write_status = [this, key = seen.meta.key, status = next.status,
                             same = next.status == seen.status, done](const Result<std::string>& version) {
    if (!version || same) return finish(version, done);
    stale_[1] = *version;
    actions_.set_status(key, *version, status, lifetime_.guard([this, done](const Result<std::string>& last) {
      finish(last, done);
    }));
  };
  if (next.rationale == seen.rationale && next.safeguards == seen.safeguards) {
    write_status(seen.meta.resource_version);
  } else {
    actions_.set_annotations(seen.meta.key, seen.meta.resource_version, next.rationale.unpack(),
                             next.safeguards, lifetime_.guard(write_status));
  }
}

bool Publisher::is_behind(const kube::VerticalAutoscaler& cached) const {
  const std::string_view version = cached.meta.resource_version;
  return writing_ || (!version.empty() && std::ranges::count(stale_, version) > 0);
}

// After a conflict the cache is about to change, so that is worth waiting for too.
void Publisher::finish(const Result<std::string>& version, const Callback<>& done) {
  writing_ = false;
  if (version) std::ranges::replace(stale_, *version, "");
  if (!version && version.error().http_status != http::kConflict) stale_ = {};
  done(version.map([](const std::string&) {}));
}

bool worth_publishing(const UsageBounds& next, const UsageBounds& last) {
  return next.trusted != last.trusted || worth_publishing(next.needs, last.needs) ||
         worth_publishing(next.peaks, last.peaks) || worth_publishing(next.least_limits, last.least_limits);
}

bool worth_publishing(const Proposal& proposal, const kube::VerticalAutoscaler& vpa) {
  const auto is_old = [](const auto& next, const auto& last) {
    return next.first == last.first && !worth_publishing(next.second, last.second);
  };
  return !std::ranges::equal(proposal.recommendation, vpa.status.recommendation, is_old) ||
         !std::ranges::equal(proposal.rationale, vpa.rationale.unpack(), is_old);
}

}  // namespace headroom::vpa
