#pragma once

// kube/objects/autoscaling/ has the horizontal and vertical autoscalers, the scale that they read, the pause
// that holds them still, and the histories that they store.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/boxed.h"
#include "kube/objects/api_resource.h"
#include "kube/objects/autoscaling/pause.h"
#include "kube/objects/enum_names.h"
#include "kube/objects/meta.h"
#include "kube/objects/quantity.h"

namespace headroom::kube {

enum class MetricType : uint8_t { Resource, ContainerResource, Pods, Object, External };
enum class TargetType : uint8_t { Utilization, AverageValue, Value };

constexpr EnumNames<MetricType, 5> kMetricTypes{
    {"Resource", "ContainerResource", "Pods", "Object", "External"}};

struct MetricId {
  MetricType type = MetricType::Resource;
  std::string name;
  std::string container;  // Of a ContainerResource metric.
  Selector selector;
  std::string selector_error;   // The API server admits a bad selector, which fails only its metric.
  Shared<Reference> described;  // Of an Object metric.

  bool is_resource() const { return type == MetricType::Resource || type == MetricType::ContainerResource; }
  bool is_per_pod() const { return is_resource() || type == MetricType::Pods; }
  bool operator==(const MetricId&) const = default;
};

// A target, or a reading to set against one.
struct MetricAmount {
  std::optional<Quantity> value;
  std::optional<Quantity> average_value;
  std::optional<int32_t> utilization;

  bool operator==(const MetricAmount&) const = default;
};

struct MetricSpec {
  MetricId id;
  TargetType target_type = TargetType::Utilization;
  MetricAmount target;

  bool is_utilization() const { return id.is_resource() && !target.average_value; }
  bool operator==(const MetricSpec&) const = default;
};

// The field that holds a metric of this type, such as "containerResource".
std::string_view source_field(MetricType type);

MetricId decode_metric_id(JsonView metric);
nlohmann::json encode_metric_amount(const MetricId& id, const MetricAmount& amount);

struct ScalingPolicy {
  enum class Unit : uint8_t { Pods, Percent };

  Unit unit = Unit::Pods;
  int32_t value = 0;
  Duration period{};

  bool operator==(const ScalingPolicy&) const = default;
};

struct ScalingRules {
  enum class Select : uint8_t { Max, Min, Disabled };

  std::optional<Duration> window;
  Select select = Select::Max;
  std::vector<ScalingPolicy> policies;
  std::optional<Quantity> tolerance;

  bool operator==(const ScalingRules&) const = default;
};

struct Behavior {
  ScalingRules up;
  ScalingRules down;

  bool operator==(const Behavior&) const = default;
};

// What an empty `behavior` stands for.
Behavior default_behavior();

struct AutoscalerSpec {
  Reference target;
  int32_t min_replicas = 1;
  int32_t max_replicas = 1;
  std::vector<MetricSpec> metrics;
  Boxed<Behavior> behavior;

  bool operator==(const AutoscalerSpec&) const = default;
};

struct MetricStatus {
  MetricId id;
  MetricAmount current;

  bool operator==(const MetricStatus&) const = default;
};

struct AutoscalerStatus {
  int64_t observed_generation = 0;
  int32_t current_replicas = 0;
  int32_t desired_replicas = 0;
  std::optional<Time> last_scale;
  std::vector<std::optional<MetricStatus>> metrics;  // One that failed leaves a gap at its index.
  std::vector<Condition> conditions;                 // Only the types below.

  const Condition* condition(std::string_view type) const { return find_condition(conditions, type); }
  bool operator==(const AutoscalerStatus&) const = default;
};

constexpr std::string_view kAbleToScale = "AbleToScale";
constexpr std::string_view kScalingActive = "ScalingActive";
constexpr std::string_view kScalingLimited = "ScalingLimited";
constexpr std::string_view kScaledToZero = "ScaledToZero";
constexpr std::string_view kPaused = "Paused";
constexpr std::string_view kPredictiveScaling = "PredictiveScaling";
constexpr std::string_view kReplicasFit = "ReplicasFit";

// The latest write to an autoscaler's status by another controller.
struct ForeignWrite {
  std::string manager;
  Time time;
  bool untracked = false;   // Writers are not recorded, so there may be one at any time.
  bool superseded = false;  // Headroom has written the status since.
};

enum class AutoscalerKind : uint8_t { Hpa, Autoscaler };

inline const ApiResource& resource_of(AutoscalerKind kind) {
  return kind == AutoscalerKind::Hpa ? kHpas : kAutoscalers;
}

constexpr std::string_view kAnnotationPrefix = "headroom.dev/";

constexpr double kDefaultTolerance = 0.1;  // The stock controller's.

// The External metrics that Headroom answers from its own forecasts. The first is CPU demand, present or
// forecast, as a percentage of the ready pods' requests. The second is the replicas that reliable forecasts
// and the schedule call for within the lead time, or 0.
constexpr std::string_view kPredictedLoad = "predicted_load";
constexpr std::string_view kPredictedReplicas = "predicted_replicas";

// Whether the metric is the one of that name, for the autoscaler's own workload.
bool is_own(std::string_view name, const MetricId& metric, const Reference& target);
bool asks_for(std::string_view name, const AutoscalerSpec& spec);

// A HorizontalPodAutoscaler, or Headroom's own kind with the same spec and status.
struct Autoscaler {
  AutoscalerKind kind = AutoscalerKind::Hpa;
  ObjectMeta meta;
  Labels annotations;  // Only Headroom's.
  AutoscalerSpec spec;
  std::string spec_error;  // If set, only spec.target is filled in.
  AutoscalerStatus status;
  std::optional<ForeignWrite> foreign_write;
  PausePtr pause;
};

// Applies the API server's defaults and checks, since an Autoscaler or a file has been through neither.
Autoscaler decode_autoscaler(JsonView object, AutoscalerKind kind);

AutoscalerStatus decode_autoscaler_status(JsonView json);
nlohmann::json encode_autoscaler_status(const AutoscalerStatus& status);

// A workload as its scale subresource shows it.
struct Scale {
  ObjectMeta meta;
  int32_t replicas = 0;         // Asked for.
  int32_t status_replicas = 0;  // In existence.
  Result<Selector> selector;    // Empty if the workload publishes none.

  // Only a whole object tells these.
  std::shared_ptr<const Condition> replica_failure;  // Why it cannot create pods, while that is so.
  Shared<Labels> annotations;                        // Only Headroom's, with those of its pod template.
  Shared<std::string> replicas_writer;  // The field manager that owns spec.replicas, if one is recorded.
};

// From an autoscaling/v1 Scale.
Scale decode_scale(JsonView object);

// From a whole Deployment, ReplicaSet or StatefulSet.
Scale decode_workload(JsonView object);

Scale decode_replication_controller(JsonView object);

}  // namespace headroom::kube
