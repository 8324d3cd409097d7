#include "kube/objects/requirements.h"

#include <algorithm>

#include "base/formats/json_writer.h"
#include "base/text/wording.h"
#include "kube/objects/lending.h"

namespace headroom::kube {
namespace {

template <class Pointer, class Shape>
std::vector<Pointer> lasting(Shape& shape) {
  std::vector<Pointer> found;
  found.reserve(shape.containers.size());
  for (auto& container : shape.containers) found.push_back(&container);
  for (auto& container : shape.init_containers) {
    if (container.sidecar) found.push_back(&container);
  }
  return found;
}

}  // namespace

std::optional<Quantity> amount_of(const ResourceList& amounts, std::string_view resource) {
  const auto found = amounts.find(resource);
  return found == amounts.end() ? std::nullopt : std::optional(found->second);
}

Quantity amount_or_zero(const ResourceList& amounts, std::string_view resource) {
  return amount_of(amounts, resource).value_or(Quantity());
}

Resources resources_of(const ResourceList& amounts) {
  return {amount_or_zero(amounts, "cpu").approximate(), amount_or_zero(amounts, "memory").approximate()};
}

Resources lent_resources_of(const ResourceList& amounts) {
  return {amount_or_zero(amounts, kLentCpu).approximate() / 1000,
          amount_or_zero(amounts, kLentMemory).approximate()};
}

std::string amount_text(std::string_view resource, Quantity amount) {
  const std::string decimal = amount.text();
  const std::string binary = amount.binary_text();
  return resource != "cpu" && binary.size() < decimal.size() ? binary : decimal;
}

bool is_in_bytes(std::string_view resource) {
  return resource == "memory" || resource == kLentMemory || resource == "ephemeral-storage" ||
         resource.starts_with("hugepages-");
}

std::string human_amount(std::string_view resource, Quantity amount) {
  constexpr size_t kLongestExact = 6;  // As in 1536Mi.
  if (resource == kLentCpu) amount = Quantity::from_milli(amount.whole());
  if (!is_in_bytes(resource)) return amount.text();
  const std::string exact = amount_text(resource, amount);
  return exact.size() <= kLongestExact || amount.whole() < (1 << 20) ? exact
                                                                     : bytes_text(amount.approximate());
}

Json encode_resources(const ResourceList& amounts) {
  Json json = Json::object();
  for (const auto& [resource, amount] : amounts) json[resource] = amount_text(resource, amount);
  return json;
}

Json encode_requirements(const Requirements& requirements) {
  Json json = Json::object();
  if (!requirements.requests.empty()) json["requests"] = encode_resources(requirements.requests);
  if (!requirements.limits.empty()) json["limits"] = encode_resources(requirements.limits);
  return json;
}

std::vector<const Container*> lasting_containers(const PodShape& shape) {
  return lasting<const Container*>(shape);
}

std::vector<Container*> lasting_containers(PodShape& shape) {
  return lasting<Container*>(shape);
}

bool has_lasting_container(const PodShape& shape, std::string_view name) {
  return std::ranges::count(lasting_containers(shape), name, &Container::name) > 0;
}

Requirements total_requirements(const PodShape& shape) {
  PodShape twin{shape.containers, shape.init_containers, shape.pod_requests};
  Requirements total{effective_requests(twin)};
  // Limits add up over a pod as requests do.
  twin.pod_requests.clear();
  for (auto* containers : {&twin.containers, &twin.init_containers}) {
    for (Container& container : *containers) container.requests = container.limits;
  }
  total.limits = effective_requests(twin);
  return total;
}

QosClass qos_class(const PodShape& shape) {
  bool asks = false;
  bool guaranteed = true;
  for (const auto* containers : {&shape.containers, &shape.init_containers}) {
    for (const Container& container : *containers) {
      for (const char* resource : {"cpu", "memory"}) {
        const Quantity request = amount_or_zero(container.requests, resource);
        const Quantity limit = amount_or_zero(container.limits, resource);
        asks = asks || std::max(request, limit) > Quantity();
        guaranteed = guaranteed && limit > Quantity() && request == limit;
      }
    }
  }
  if (!asks) return QosClass::BestEffort;
  return guaranteed ? QosClass::Guaranteed : QosClass::Burstable;
}

PodShape running_shape(const Pod& pod) {
  const auto take_over = [](ResourceList& asked, const ResourceList& granted) {
    for (auto& [resource, amount] : asked) amount = amount_of(granted, resource).value_or(amount);
  };
  PodShape shape = *pod.shape;
  for (Container* container : lasting_containers(shape)) {
    const auto granted = pod.allocation->by_container.find(container->name);
    if (granted == pod.allocation->by_container.end()) continue;
    take_over(container->requests, granted->second.requests);
    take_over(container->limits, granted->second.limits);
  }
  return shape;
}

}  // namespace headroom::kube
