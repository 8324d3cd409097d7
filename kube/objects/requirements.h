#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/resources.h"
#include "kube/objects/pod.h"
#include "kube/objects/quantity.h"

namespace headroom::kube {

// What a container, or a whole pod, asks for.
struct Requirements {
  ResourceList requests;
  ResourceList limits;

  bool operator==(const Requirements&) const = default;
};

enum class QosClass : uint8_t { BestEffort, Burstable, Guaranteed };

std::optional<Quantity> amount_of(const ResourceList& amounts, std::string_view resource);
Quantity amount_or_zero(const ResourceList& amounts, std::string_view resource);

// The entries for cpu and memory. One that is missing counts as 0.
Resources resources_of(const ResourceList& amounts);

// The same of the resources in which capacity is lent.
Resources lent_resources_of(const ResourceList& amounts);

// In whichever of the decimal and binary forms is shorter.
std::string amount_text(std::string_view resource, Quantity amount);

// For people to read, so rounded: 1500m of cpu, lent or not, and 853Mi of memory.
std::string human_amount(std::string_view resource, Quantity amount);
bool is_in_bytes(std::string_view resource);

nlohmann::json encode_resources(const ResourceList& amounts);
nlohmann::json encode_requirements(const Requirements& requirements);

// The containers that run for as long as the pod does: its containers, and then its sidecars.
std::vector<const Container*> lasting_containers(const PodShape& shape);
std::vector<Container*> lasting_containers(PodShape& shape);
bool has_lasting_container(const PodShape& shape, std::string_view name);

// As a LimitRange and a quota count them.
Requirements total_requirements(const PodShape& shape);

// Valid only for a pod with no pod-level resources.
QosClass qos_class(const PodShape& shape);

// The containers as they run, where the kubelet says so. It differs from the spec until a resize has ended.
PodShape running_shape(const Pod& pod);

}  // namespace headroom::kube
