#include <algorithm>
#include <array>
#include <cmath>

#include "base/text/text.h"
#include "kube/objects/lending.h"
#include "kube/objects/requirements.h"
#include "scheduler/placement/plugins/common.h"

namespace headroom::placement {
namespace {

constexpr double kSizeOfNewResource = 3;  // Any node that has the resource at all is closer.

// Bytes go to whole mebibytes, in the direction that still lets the pod fit.
std::string rounded(const std::string& resource, int64_t amount, bool up) {
  constexpr int64_t kMebi = 1 << 20;
  if (!kube::is_in_bytes(resource)) return kube::human_amount(resource, to_quantity(resource, amount));
  if (amount >= kMebi) amount = (amount + (up ? kMebi - 1 : 0)) / kMebi * kMebi;
  return to_quantity(resource, amount).binary_text();
}

std::string step_for(const std::string& resource, int64_t needed, int64_t left, int64_t all) {
  const std::string lacking = rounded(resource, needed - left, /*up=*/true);
  if (resource == "pods") return fmt::format("free {} of the node's pod slots", lacking);
  if (resource == kube::kLentCpu || resource == kube::kLentMemory) {
    const std::string_view lent = resource == kube::kLentCpu ? "cpu" : "memory";
    if (all > 0) return fmt::format("wait until the node has {} more {} to lend", lacking, lent);
    return fmt::format(
        "wait until the node lends {}; it lends none while it is busy, cooling down, paused or left out of "
        "colocation",
        lent);
  }
  if (resource == kUntracked) return "take away its requests for " + resource;
  if (all == 0) return fmt::format("add {} to the node, which has none", resource);
  if (left > 0) {
    return fmt::format("lower its {} request from {} to {}", resource,
                       kube::human_amount(resource, to_quantity(resource, needed)),
                       rounded(resource, left, /*up=*/false));
  }
  if (needed <= all) return fmt::format("free {} of {} there", lacking, resource);
  return fmt::format("enlarge the node, which has only {} of {}", rounded(resource, all, /*up=*/false),
                     resource);
}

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
    for (const ResourceRequest& request : candidate.pod_class->requests) {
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
      const int64_t left = need.column->free(node);
      const int64_t all = need.column->allocatable[node];
      steps.push_back(step_for(need.column->name, need.amount, left, all));
      size += all == 0 ? kSizeOfNewResource
                       : static_cast<double>(need.amount - left) / static_cast<double>(need.amount);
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

// One resource as a score reads it.
struct ScoredResource {
  const int64_t* allocatable;
  const int64_t* used;
  int64_t request;
  int64_t weight;

  int64_t used_with_pod(NodeId node) const { return std::min(used[node] + request, allocatable[node]); }
  double share(NodeId node) const {
    return static_cast<double>(used_with_pod(node)) / static_cast<double>(allocatable[node]);
  }
};

// Null for a resource that no node has, and for an extended one that the pod does not ask for.
const Column* column_to_score(const Candidate& candidate, std::string_view name) {
  const Column* column = candidate.nodes().column(name);
  const bool is_basic = name == "cpu" || name == "memory" || name == "ephemeral-storage";
  return is_basic || candidate.pod_class->request_of(column).amount > 0 ? column : nullptr;
}

int64_t on_broken_line(const std::vector<Arguments::Point>& line, int64_t utilization) {
  const auto right = std::ranges::lower_bound(line, utilization, {}, &Arguments::Point::utilization);
  if (right == line.begin()) return right->score;
  const Arguments::Point& left = *std::prev(right);
  if (right == line.end()) return left.score;
  return left.score + ((right->score - left.score) * (utilization - left.utilization) /
                       (right->utilization - left.utilization));
}

template <Strategy kStrategy>
MadeScore allocation_score(const std::vector<ScoredResource>& resources, const Arguments& arguments) {
  constexpr bool kByRatio = kStrategy == Strategy::RequestedToCapacityRatio;
  std::array<int64_t, kBestScore + 1> by_percent{};
  for (int64_t percent = 0; kByRatio && percent <= kBestScore; ++percent)
    by_percent[percent] = on_broken_line(arguments.ratio_shape, percent);
  return node_score([resources, by_percent](NodeId node) -> int64_t {
    int64_t sum = 0;
    int64_t weights = 0;
    for (const ScoredResource& resource : resources) {
      const int64_t whole = resource.allocatable[node];
      if (whole == 0) continue;
      const int64_t used = resource.used_with_pod(node);
      const int64_t percent =
          (kStrategy == Strategy::LeastAllocated ? whole - used : used) * kBestScore / whole;
      const int64_t score = kByRatio ? by_percent[percent] : percent;
      sum += score * resource.weight;
      if (!kByRatio || score > 0) weights += resource.weight;
    }
    if (weights == 0) return 0;
    if (kByRatio) return ((2 * sum) + weights) / (2 * weights);
    return weights == 2 ? sum / 2 : sum / weights;  // The usual case needs no division.
  });
}

[[gnu::noinline]] double deviation_of_many(const std::vector<ScoredResource>& resources, NodeId node) {
  std::vector<double> shares;
  for (const ScoredResource& resource : resources) {
    if (resource.allocatable[node] > 0) shares.push_back(resource.share(node));
  }
  if (shares.size() == 2) return std::abs((shares[0] - shares[1]) / 2);
  if (shares.size() < 2) return 0;
  const auto count = static_cast<double>(shares.size());
  double total = 0;
  for (const double share : shares) total += share;
  double squares = 0;
  for (const double share : shares) squares += (share - (total / count)) * (share - (total / count));
  return std::sqrt(squares / count);
}

// How far the shares in use of the resources deviate from each other.
double deviation_on(const std::vector<ScoredResource>& resources, NodeId node) {
  if (resources.size() != 2) return deviation_of_many(resources, node);
  if (resources[0].allocatable[node] == 0 || resources[1].allocatable[node] == 0) return 0;
  return std::abs((resources[0].share(node) - resources[1].share(node)) / 2);
}

}  // namespace

MadeFilter resource_filter(const Candidate& candidate) {
  return std::make_unique<ResourceFilter>(candidate);
}

MadeScore resource_score(const Candidate& candidate) {
  using enum Strategy;
  const Arguments& arguments = candidate.arguments;
  std::vector<ScoredResource> resources;
  for (const auto& [name, weight] : arguments.resource_weights) {
    if (const Column* column = column_to_score(candidate, name))
      resources.push_back({column->allocatable.data(), column->scored.data(),
                           candidate.pod_class->request_of(column).scored, weight});
  }
  if (arguments.strategy == LeastAllocated) return allocation_score<LeastAllocated>(resources, arguments);
  if (arguments.strategy == MostAllocated) return allocation_score<MostAllocated>(resources, arguments);
  return allocation_score<RequestedToCapacityRatio>(resources, arguments);
}

MadeScore balance_score(const Candidate& candidate) {
  std::vector<ScoredResource> resources;
  for (const std::string& name : candidate.arguments.balanced_resources) {
    if (const Column* column = column_to_score(candidate, name))
      resources.push_back({column->allocatable.data(), column->requested.data(),
                           candidate.pod_class->request_of(column).amount, 1});
  }
  if (std::ranges::all_of(resources, [](const ScoredResource& one) { return one.request == 0; }))
    return nullptr;
  return node_score([resources](NodeId node) {
    return static_cast<int64_t>((1 - deviation_on(resources, node)) * kBestScore);
  });
}

}  // namespace headroom::placement
