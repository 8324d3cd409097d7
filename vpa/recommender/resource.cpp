#include "vpa/recommender/resource.h"

#include <cmath>

#include <fmt/core.h>

#include "base/wording.h"

namespace headroom::vpa {

std::string_view name_of(Resource resource) {
  return resource == Resource::Cpu ? "cpu" : "memory";
}

std::string amount_text(Resource resource, double amount) {
  return resource == Resource::Cpu ? cores_text(amount) : bytes_text(amount);
}

std::string quantity_text(Resource resource, double amount) {
  if (resource == Resource::Cpu) {
    const int64_t milli = std::llround(amount * 1000);
    return milli % 1000 == 0 ? fmt::format("{}", milli / 1000) : fmt::format("{}m", milli);
  }
  if (std::fmod(amount, kGibibyte) == 0) return fmt::format("{:.0f}Gi", amount / kGibibyte);
  if (std::fmod(amount, kMebibyte) == 0) return fmt::format("{:.0f}Mi", amount / kMebibyte);
  return fmt::format("{:.0f}", amount);
}

}  // namespace headroom::vpa
