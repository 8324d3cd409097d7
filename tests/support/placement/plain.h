#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "kube/cluster.h"
#include "scheduler/placement/profile.h"

// The scheduler's rules in their plainest form, with no index and nothing remembered: every question walks
// every pod. It shares no placement code with the real one, which the tests hold against it.
namespace headroom::test::plain {

struct Placed {
  const kube::Pod* pod = nullptr;
  const kube::Node* node = nullptr;  // Null if its node is gone.
};

struct Scene {
  Scene(const kube::Cluster& from, const placement::Profile& with, const kube::Pod& newcomer);

  const kube::Cluster& cluster;
  const placement::Profile& profile;
  const kube::Pod& pod;
  std::vector<const kube::Node*> nodes;
  std::vector<Placed> placed;
  std::vector<Placed> nominated;  // Those that the pod must leave room for.
};

struct Verdict {
  std::vector<std::string> reasons;  // Empty if the pod fits.
  bool curable = false;
};

// Why the pod can go nowhere at all, or nothing.
std::string rejection(const Scene& scene);
Verdict verdict(const Scene& scene, const kube::Node& node);

// The weighted total of each feasible node.
std::map<std::string, int64_t> scores(const Scene& scene, const std::vector<const kube::Node*>& feasible);

struct Eviction {
  std::vector<const kube::Pod*> victims;  // The most important first.
  int violations = 0;
};

std::optional<Eviction> eviction_from(const Scene& scene, const kube::Node& node);
bool is_better(const Eviction& a, const Eviction& b);

// What the filters and the scores share.
std::optional<std::string> label_of(const kube::Node* node, const std::string& key);
bool are_together(const kube::Node* a, const kube::Node* b, const std::string& key);
int64_t amount_in(const kube::ResourceList& list, const std::string& resource);
bool tolerates(const kube::Pod& pod, const kube::Taint& taint);
bool selects(const Scene& scene, const kube::Pod& owner, const kube::PodAffinityTerm& term,
             const kube::Pod& other);
std::vector<kube::SpreadConstraint> spread_constraints(const Scene& scene, bool required);
bool has_keys(const kube::Node& node, const std::vector<kube::SpreadConstraint>& constraints);
bool policies_admit(const Scene& scene, const kube::SpreadConstraint& constraint, const kube::Node& node);
int64_t matching_pods_on(const Scene& scene, const kube::SpreadConstraint& constraint,
                         const kube::Node& node);
Verdict volume_verdict(const Scene& scene, const kube::Node& node);

}  // namespace headroom::test::plain
