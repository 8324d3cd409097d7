#include "metrics-adapter/source.h"

#include <limits>
#include <utility>

#include "kube/objects/requirements.h"

namespace headroom::metrics {
namespace {

constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();

double take_amount(kube::ResourceList& amounts, const std::string& resource) {
  const auto found = amounts.take(resource);
  return found ? found->approximate() : kMissing;
}

}  // namespace

ContainerUsage::ContainerUsage(std::string container, double cores, double bytes)
    : name(std::move(container)), cores_(cores), bytes_(bytes) {
  if (std::isnan(cores) || std::isnan(bytes)) cores_ = bytes_ = kMissing;
  check();
}

ContainerUsage::ContainerUsage(std::string container, kube::ResourceList amounts)
    : name(std::move(container)),
      cores_(take_amount(amounts, "cpu")),
      bytes_(take_amount(amounts, "memory")) {
  if (!amounts.empty()) others_ = std::make_shared<const kube::ResourceList>(std::move(amounts));
  check();
}

void ContainerUsage::check() {
  if (cores_ < 0 || cores_ >= 1e6 || bytes_ < 0 || bytes_ >= 1e15) cores_ = bytes_ = kMissing;
}

std::optional<int64_t> ContainerUsage::milli(std::string_view resource) const {
  constexpr int64_t kNanosInMilli = 1'000'000;
  if (resource == "cpu" && cores()) return (std::llround(cores_ * 1e9) + kNanosInMilli - 1) / kNanosInMilli;
  if (resource == "memory" && bytes()) return std::llround(bytes_ * 1000);
  const auto amount = others_ ? kube::amount_of(*others_, resource) : std::nullopt;
  return amount ? std::optional(amount->milli()) : std::nullopt;
}

std::optional<kube::Quantity> to_amount(double value) {
  constexpr double kLargest = 9e15;
  if (std::abs(value) <= kLargest) return kube::Quantity::from_milli(std::llround(value * 1000));
  return std::nullopt;
}

}  // namespace headroom::metrics
