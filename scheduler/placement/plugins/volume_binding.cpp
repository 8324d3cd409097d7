#include "scheduler/placement/claim_matcher.h"
#include "scheduler/placement/plugins/common.h"

namespace headroom::placement {
namespace {

class VolumeBindingFilter final : public FilterOf<VolumeBindingFilter> {
 public:
  VolumeBindingFilter(const NodeTable& nodes, ClaimMatcher matcher)
      : FilterOf(Reach::Nothing), nodes_(nodes), matcher_(std::move(matcher)) {}

  bool passes(NodeId node) const override { return matcher_.on(nodes_.node(node)).reasons.empty(); }

  void explain(NodeId node, Refusal& refusal) const override {
    refusal = {matcher_.on(nodes_.node(node)).reasons, false};
  }

  Remedy remedy(NodeId /*node*/) const override {
    return {"give its claims volumes that the node can reach", 2};
  }

 private:
  const NodeTable& nodes_;
  ClaimMatcher matcher_;
};

}  // namespace

MadeFilter volume_binding_filter(const Candidate& candidate) {
  if (candidate.pod->volumes->claims.empty()) return nullptr;
  Result<ClaimMatcher> matcher = ClaimMatcher::for_pod(candidate.snapshot, *candidate.pod);
  if (!matcher) return fail(matcher.error());
  return std::make_unique<VolumeBindingFilter>(candidate.nodes(), std::move(*matcher));
}

}  // namespace headroom::placement
