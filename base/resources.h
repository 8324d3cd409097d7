#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace headroom {

// Amounts are doubles: cores of CPU, and bytes of memory.
enum class Resource : uint8_t { Cpu, Memory };

inline constexpr std::array<Resource, 2> kResources{Resource::Cpu, Resource::Memory};
constexpr double kMebibyte = 1 << 20;
constexpr double kGibibyte = 1 << 30;

template <class T>
struct PerResource {
  T cpu{};
  T memory{};

  T& operator[](Resource resource) { return resource == Resource::Cpu ? cpu : memory; }
  const T& operator[](Resource resource) const { return resource == Resource::Cpu ? cpu : memory; }
  bool operator==(const PerResource&) const = default;
};

// An amount of CPU and memory: used, requested, lent or to be had.
using Resources = PerResource<double>;

constexpr Resources operator+(Resources a, Resources b) {
  return {a.cpu + b.cpu, a.memory + b.memory};
}
constexpr Resources operator-(Resources a, Resources b) {
  return {a.cpu - b.cpu, a.memory - b.memory};
}
constexpr Resources operator*(Resources amounts, double factor) {
  return {amounts.cpu * factor, amounts.memory * factor};
}
constexpr Resources& operator+=(Resources& a, Resources b) {
  return a = a + b;
}
constexpr Resources& operator-=(Resources& a, Resources b) {
  return a = a - b;
}

// Arithmetic on CPU and memory, each by itself.
constexpr Resources larger_of(Resources a, Resources b) {
  return {std::max(a.cpu, b.cpu), std::max(a.memory, b.memory)};
}
constexpr Resources smaller_of(Resources a, Resources b) {
  return {std::min(a.cpu, b.cpu), std::min(a.memory, b.memory)};
}
constexpr Resources product_of(Resources a, Resources b) {
  return {a.cpu * b.cpu, a.memory * b.memory};
}

// As Kubernetes spells it: cpu, memory.
std::string_view name_of(Resource resource);

// To whole millicores or mebibytes, as people write requests.
double round_down(Resource resource, double amount);
double round_up(Resource resource, double amount);

// For people: 250m, 1.5, 300Mi, 1.25Gi.
std::string amount_text(Resource resource, double amount);

// Exact, for manifests.
std::string quantity_text(Resource resource, double amount);

}  // namespace headroom
