#include <algorithm>

#include "base/text.h"
#include "scheduler/placement/plugins/common.h"

namespace headroom::placement {
namespace {

// Only extended resources can be ignored.
bool is_ignored(std::string_view resource, const Arguments& arguments) {
  const size_t slash = resource.find('/');
  if (slash == std::string_view::npos || resource.find("kubernetes.io/") != std::string_view::npos)
    return false;
  return arguments.ignored_resources.contains(resource) ||
         arguments.ignored_resource_groups.contains(resource.substr(0, slash));
}

class ResourceFilter final : public Filter {
 public:
  explicit ResourceFilter(const Candidate& candidate) : Filter(Reach::PodsOnTheNode) {
    for (const Request& request : candidate.flock->requests) {
      const std::string& name = request.column->name;
      if (request.amount == 0 || is_ignored(name, candidate.arguments)) continue;
      needs_.push_back(
          {request.column, request.amount, name == "pods" ? "Too many pods" : "Insufficient " + name});
    }
  }

  bool passes(NodeId node) const override {
    return std::ranges::all_of(needs_, [node](const Need& need) { return need.is_met(node); });
  }

  void keep_passing(std::vector<NodeId>& nodes) const override {
    for (const Need& need : needs_) {
      keep_if(nodes, [&need](NodeId node) { return need.is_met(node); });
    }
  }

  void explain(NodeId node, Refusal& refusal) const override {
    refusal.curable = true;
    for (const Need& need : needs_) {
      if (need.is_met(node)) continue;
      refusal.reasons.emplace_back(need.reason);
      if (need.amount > need.column->allocatable[node]) refusal.curable = false;
    }
  }

  Remedy remedy(NodeId node) const override {
    std::vector<std::string> steps;
    double size = 0;
    for (const Need& need : needs_) {
      if (need.is_met(node)) continue;
      const std::string& name = need.column->name;
      const int64_t left = need.column->free(node);
      const std::string lacking = amount_text(name, need.amount - left);
      if (name == "pods") {
        steps.push_back(fmt::format("free {} of the node's pod slots", lacking));
      } else if (left <= 0) {
        steps.push_back(fmt::format("find {} more {} there", lacking, name));
      } else {
        steps.push_back(fmt::format("lower its {} request from {} to {}", name,
                                    amount_text(name, need.amount), amount_text(name, left)));
      }
      size += static_cast<double>(need.amount - left) / static_cast<double>(need.amount);
    }
    return {join(steps, " and "), size};
  }

 private:
  struct Need {
    const Column* column;
    int64_t amount;
    std::string reason;

    bool is_met(NodeId node) const { return amount <= column->free(node); }
  };

  std::vector<Need> needs_;
};

}  // namespace

MadeFilter resource_filter(const Candidate& candidate) {
  return std::make_unique<ResourceFilter>(candidate);
}

}  // namespace headroom::placement
