#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/resources.h"
#include "kube/objects/enum_names.h"
#include "kube/objects/meta.h"

namespace headroom::insight {

struct ServedResource;

struct Anomaly {
  enum class Kind : uint8_t { UnlikeSiblings, OutsideBand, GrowingMemory };

  Kind kind = Kind::OutsideBand;
  Resource resource = Resource::Cpu;
  std::string pod;      // Empty where it is the whole workload's.
  Time since;           // When it was first found.
  std::string message;  // What was seen, against what. It names the pod but not the workload.
  std::string ns;
  kube::Reference workload;
};

// For JSON. Each is also the `trouble` of one alert rule.
constexpr kube::EnumNames<Anomaly::Kind, 3> kAnomalyKinds{
    {"unlike_siblings", "outside_band", "growing_memory"}};

// The resource of the insight API by which they get from a running Headroom to a command.
constexpr const char* kAnomalies = "anomalies";

// `present` must outlive the resource.
ServedResource anomalies_resource(const std::vector<Anomaly>& present);

// Nothing for one of a type that only a later Headroom knows.
std::optional<Anomaly> decode_anomaly(JsonView object);

}  // namespace headroom::insight
