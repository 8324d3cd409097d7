#include "vpa/recommender/hour.h"

#include <algorithm>
#include <cmath>

namespace headroom::vpa {
namespace {

constexpr double kCodesPerDoubling = 2048;

// A drop is the root of a number of halvings, so quantiles close to the peak are the most exact.
constexpr double kDropScale = 64;

double ratio_of_drop(uint8_t drop) {
  static const auto ratios = [] {
    std::array<double, 256> all{};
    for (int code = 0; code < 256; ++code) all[code] = std::exp2(-std::pow(code / kDropScale, 2));
    return all;
  }();
  return ratios[drop];
}

}  // namespace

double Hour::peak(Resource resource) const {
  return has(resource) ? kLeastAmount[resource] * std::exp2((peak_codes[resource] - 1) / kCodesPerDoubling)
                       : 0;
}

void Hour::raise_peak(Resource resource, double amount) {
  const double doublings =
      std::log2(std::clamp(amount, kLeastAmount[resource], kMostAmount[resource]) / kLeastAmount[resource]);
  const auto code = static_cast<uint16_t>(1 + std::ceil(doublings * kCodesPerDoubling));
  peak_codes[resource] = std::max(peak_codes[resource], code);
}

CpuQuantiles Hour::cpu() const {
  CpuQuantiles quantiles;
  quantiles.fill(peak(Resource::Cpu));
  for (size_t i = 0; i < cpu_drops.size(); ++i) quantiles[i] *= ratio_of_drop(cpu_drops[i]);
  return quantiles;
}

void Hour::set_cpu(const CpuQuantiles& quantiles, double throttled) {
  raise_peak(Resource::Cpu, quantiles.back());
  for (size_t i = 0; i < cpu_drops.size(); ++i) {
    const double halvings = std::max(0.0, std::log2(peak(Resource::Cpu) / quantiles[i]));
    cpu_drops[i] = static_cast<uint8_t>(std::min(255.0, std::round(kDropScale * std::sqrt(halvings))));
  }
  throttled_code = static_cast<uint8_t>(std::round(255 * throttled));
}

bool Hour::fill_from(const Hour& other) {
  const bool takes_cpu = other.has(Resource::Cpu) && !has(Resource::Cpu);
  const bool takes_memory = other.has(Resource::Memory) && !has(Resource::Memory);
  const uint16_t memory = std::max(peak_codes.memory, other.peak_codes.memory);
  if (takes_cpu) *this = other;
  peak_codes.memory = memory;
  if (other.peak_codes.cpu > peak_codes.cpu) {
    CpuQuantiles quantiles = cpu();
    peak_codes.cpu = other.peak_codes.cpu;
    quantiles.back() = 0;  // The peak is set already.
    set_cpu(quantiles, throttled());
  }
  return takes_cpu || takes_memory;
}

}  // namespace headroom::vpa
