#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/resources.h"
#include "base/shared.h"
#include "kube/objects/api_resource.h"
#include "kube/objects/autoscaling/pause.h"
#include "kube/objects/autoscaling/rationale.h"
#include "kube/objects/enum_names.h"
#include "kube/objects/quantity.h"

namespace headroom::kube {

inline const ApiResource kVerticalAutoscalers{"autoscaling.k8s.io", "v1", "verticalpodautoscalers",
                                              "VerticalPodAutoscaler"};
inline const ApiResource kVerticalCheckpoints{"autoscaling.k8s.io", "v1", "verticalpodautoscalercheckpoints",
                                              "VerticalPodAutoscalerCheckpoint"};

enum class UpdateMode : uint8_t { Off, Initial, Recreate, InPlaceOrRecreate, InPlace, Auto };

constexpr EnumNames<UpdateMode, 6> kUpdateModes{
    {"Off", "Initial", "Recreate", "InPlaceOrRecreate", "InPlace", "Auto"}};

struct ContainerPolicy {
  std::set<std::string, std::less<>> resources{"cpu", "memory"};  // None, if its mode is Off.
  ResourceList min;
  ResourceList max;
  bool requests_only = false;

  bool operator==(const ContainerPolicy&) const = default;
};

// A pod is updated only if one of these resources is to move this way.
struct EvictionRequirement {
  std::vector<std::string> resources;
  bool upwards = true;

  bool operator==(const EvictionRequirement&) const = default;
};

struct VerticalSpec {
  Reference target;
  UpdateMode mode = UpdateMode::Auto;
  std::optional<int32_t> min_replicas;
  std::vector<EvictionRequirement> eviction_requirements;
  std::map<std::string, ContainerPolicy> policies;  // By container, or "*".
  std::string recommender;                          // Empty for the default one.
  std::set<std::string> whole_cores;                // The containers of upstream's integerCPU annotation.
  std::vector<std::string> ignored;                 // The paths of fields that have no effect in Headroom.

  // An exact name wins over "*", and the two are not merged.
  const ContainerPolicy& policy_for(const std::string& container) const;
  bool operator==(const VerticalSpec&) const = default;
};

// A ResourceList that keeps the usual amounts of CPU and memory in itself, since a VPA has four for each
// container.
class AdvisedAmounts {
 public:
  AdvisedAmounts() = default;
  explicit AdvisedAmounts(const ResourceList& amounts);

  std::optional<Quantity> find(std::string_view resource) const;
  bool contains(std::string_view resource) const { return find(resource).has_value(); }
  void set(std::string_view resource, Quantity amount);
  ResourceList list() const;
  bool operator==(const AdvisedAmounts&) const = default;

 private:
  static constexpr int64_t kNone = -1;

  bool hold(std::string_view resource, Quantity amount);

  PerResource<int64_t> milli_{kNone, kNone};
  Shared<ResourceList> others_;  // Any other resource, or an amount that `milli_` cannot hold exactly.
};

struct ContainerRecommendation {
  AdvisedAmounts target;
  AdvisedAmounts lower_bound;
  AdvisedAmounts upper_bound;
  AdvisedAmounts uncapped_target;

  bool operator==(const ContainerRecommendation&) const = default;
};

using Recommendation = std::map<std::string, ContainerRecommendation>;  // By container.

struct VerticalStatus {
  Recommendation recommendation;
  std::vector<Condition> conditions;
  int64_t observed_generation = 0;

  const Condition* condition(std::string_view type) const { return find_condition(conditions, type); }
  bool operator==(const VerticalStatus&) const = default;
};

constexpr std::string_view kRationaleAnnotation = "headroom.dev/rationale";
constexpr std::string_view kSafeguardsAnnotation = "headroom.dev/safeguards";
constexpr std::string_view kUsageMetricsAnnotation = "headroom.dev/usage-metrics";

struct VerticalAutoscaler {
  ObjectMeta meta;
  VerticalSpec spec;
  std::string spec_error;     // If set, at most spec.target and spec.recommender are filled in.
  std::string usage_metrics;  // The annotation's text.
  VerticalStatus status;
  PackedRationale rationale;  // Empty if the annotation is absent, damaged or from a newer Headroom.
  Time foreign_write;         // When another program last wrote the status.
  std::string safeguards;     // The annotation's text.
  PausePtr pause;
};

// Applies the checks of upstream's webhook, which the object may not have been through.
VerticalAutoscaler decode_vertical_autoscaler(JsonView object);

nlohmann::json encode_vertical_status(const VerticalStatus& status);

}  // namespace headroom::kube
