#include "kube/objects/quantity.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <span>
#include <stdexcept>

#include "base/text/scanning.h"

namespace headroom::kube {
namespace {

using Nanos = Quantity::Nanos;

constexpr int kNanoDigits = 9;
constexpr int kMostDigits = 36;
constexpr size_t kLongestText = 256;
constexpr std::array<std::string_view, 10> kDecimalSuffixes{"n", "u", "m", "", "k", "M", "G", "T", "P", "E"};
constexpr std::array<std::string_view, 6> kBinarySuffixes{"Ki", "Mi", "Gi", "Ti", "Pi", "Ei"};

constexpr Nanos power_of_ten(int exponent) {
  Nanos power = 1;
  for (int i = 0; i < exponent; ++i) power *= 10;
  return power;
}

constexpr Nanos kLargest = power_of_ten(kMostDigits);

struct Multiplier {
  int64_t tens = 0;
  int64_t kibis = 0;
};

std::optional<Multiplier> parse_suffix(std::string_view suffix) {
  if (const auto* found = std::ranges::find(kDecimalSuffixes, suffix); found != kDecimalSuffixes.end()) {
    return Multiplier{.tens = (3 * (found - kDecimalSuffixes.begin())) - kNanoDigits};
  }
  if (const auto* found = std::ranges::find(kBinarySuffixes, suffix); found != kBinarySuffixes.end()) {
    return Multiplier{.kibis = found - kBinarySuffixes.begin() + 1};
  }
  if (suffix.front() != 'e' && suffix.front() != 'E') return std::nullopt;
  const auto exponent = parse_integer(suffix.substr(suffix.substr(1).starts_with('+') ? 2 : 1));
  if (!exponent) return std::nullopt;
  return Multiplier{.tens = std::clamp<int64_t>(*exponent, -1000, 1000)};
}

// Long multiplication, since 1.000000000000000000001Ei must still round correctly.
void multiply_by_1024(std::string& digits) {
  int carry = 0;
  for (size_t i = digits.size(); i-- > 0;) {
    carry += (digits[i] - '0') * 1024;
    digits[i] = static_cast<char>('0' + (carry % 10));
    carry /= 10;
  }
  digits.insert(0, std::to_string(carry));
}

// digits * 10^exponent, rounded up to a whole number.
Nanos scaled(std::string_view digits, int64_t exponent) {
  digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size()));
  if (digits.empty()) return 0;
  const int64_t whole_digits = std::max<int64_t>(std::ssize(digits) + exponent, 0);
  if (whole_digits > kMostDigits) return kLargest;
  Nanos value = 0;
  for (int64_t i = 0; i < whole_digits; ++i)
    value = (value * 10) + (i < std::ssize(digits) ? digits[i] - '0' : 0);
  const bool has_remainder = digits.find_first_not_of('0', whole_digits) != std::string_view::npos;
  return has_remainder ? value + 1 : value;
}

int64_t in_units_of(Nanos nanos, Nanos unit) {
  const Nanos rounded = (nanos + (nanos < 0 ? 1 - unit : unit - 1)) / unit;
  return static_cast<int64_t>(std::clamp<Nanos>(rounded, INT64_MIN, INT64_MAX));
}

// The mantissa, and the index of its suffix.
template <class Integer>
std::pair<Integer, size_t> canonical(Integer nanos) {
  size_t suffix = 0;
  for (; nanos % 1000 == 0 && suffix + 1 < kDecimalSuffixes.size(); nanos /= 1000) ++suffix;
  return {nanos, suffix};
}

auto place_of(auto&& entries, std::string_view name) {
  return std::ranges::lower_bound(entries, name, {},
                                  [](const auto& entry) { return std::string_view(entry.first); });
}

}  // namespace

Result<Quantity> Quantity::parse(std::string_view text) {
  std::string_view rest = trim(text);
  const bool negative = take(rest, "-");
  if (!negative) take(rest, "+");
  std::string digits(take_digits(rest));
  const std::string_view fraction = take(rest, ".") ? take_digits(rest) : "";
  digits += fraction;
  const std::optional<Multiplier> multiplier = parse_suffix(rest);
  if (digits.empty() || !multiplier || text.size() > kLongestText) {
    return fail("{} is not a quantity like 250m, 1.5, 2k or 512Mi", quote(text));
  }
  for (int i = 0; i < multiplier->kibis; ++i) multiply_by_1024(digits);
  const Nanos magnitude = scaled(digits, multiplier->tens + kNanoDigits - std::ssize(fraction));
  return Quantity(negative ? -magnitude : magnitude);
}

Quantity Quantity::from_milli(int64_t milli) {
  return Quantity(milli * power_of_ten(6));
}

int64_t Quantity::milli() const {
  return in_units_of(nanos_, power_of_ten(6));
}

int64_t Quantity::whole() const {
  return in_units_of(nanos_, power_of_ten(kNanoDigits));
}

double Quantity::approximate() const {
  static const auto units = [] {
    std::array<double, kDecimalSuffixes.size()> powers{};
    for (size_t i = 0; i < powers.size(); ++i)
      powers[i] = std::pow(10.0, (3 * static_cast<int>(i)) - kNanoDigits);
    return powers;
  }();
  const auto scaled = [](auto nanos) {
    const auto [mantissa, suffix] = canonical(nanos);
    return static_cast<double>(mantissa) * units[suffix];
  };
  // A division of 128 bits is a slow call, and most amounts need none.
  return nanos_ == static_cast<int64_t>(nanos_) ? scaled(static_cast<int64_t>(nanos_)) : scaled(nanos_);
}

std::string Quantity::text() const {
  if (nanos_ == 0) return "0";
  const auto [mantissa, suffix] = canonical(nanos_);
  return fmt::format("{}{}", mantissa, kDecimalSuffixes.at(suffix));
}

std::string Quantity::binary_text() const {
  Nanos mantissa = nanos_ / power_of_ten(kNanoDigits);
  if (mantissa < 1024 || nanos_ % power_of_ten(kNanoDigits) != 0) return text();
  size_t kibis = 0;
  for (; mantissa % 1024 == 0 && kibis < kBinarySuffixes.size(); mantissa /= 1024) ++kibis;
  return fmt::format("{}{}", mantissa, kibis == 0 ? "" : kBinarySuffixes.at(kibis - 1));
}

Quantity& Quantity::operator+=(Quantity other) {
  nanos_ = std::clamp(nanos_ + other.nanos_, -kLargest, kLargest);
  return *this;
}

ResourceList::ResourceList(std::initializer_list<Entry> entries) {
  for (const auto& [name, amount] : entries) emplace(name, amount);
}

ResourceList::Entries::const_iterator ResourceList::find(std::string_view name) const {
  const auto place = place_of(entries_, name);
  return place != end() && place->first == name ? place : end();
}

const Quantity& ResourceList::at(std::string_view name) const {
  const auto found = find(name);
  if (found == end()) throw std::out_of_range(fmt::format("no amount of {}", name));
  return found->second;
}

Quantity& ResourceList::emplace(std::string_view name, Quantity amount) {
  const auto place = place_of(entries_, name);
  if (place != entries_.end() && place->first == name) return place->second;
  return entries_.insert(place, Entry(name, amount))->second;
}

std::optional<Quantity> ResourceList::take(std::string_view name) {
  const auto found = find(name);
  if (found == end()) return std::nullopt;
  const Quantity amount = found->second;
  entries_.erase(found);
  return amount;
}

// New names are sorted in all at once, since a pod may have thousands.
template <class Combine>
void ResourceList::combine_with(const ResourceList& other, Combine combine) {
  const auto known = std::ssize(entries_);
  for (const auto& [name, amount] : other) {
    const std::span own(entries_.data(), known);
    const auto place = place_of(own, name);
    if (place != own.end() && place->first == name) {
      place->second = combine(&place->second, amount);
    } else {
      entries_.emplace_back(name, combine(nullptr, amount));
    }
  }
  std::inplace_merge(entries_.begin(), entries_.begin() + known, entries_.end());
}

void ResourceList::merge(const ResourceList& other) {
  combine_with(other, [](const Quantity* own, Quantity its) { return own == nullptr ? its : *own; });
}

void add_to(ResourceList& total, const ResourceList& more) {
  total.combine_with(
      more, [](const Quantity* own, Quantity its) { return its += own == nullptr ? Quantity() : *own; });
}

void raise_to(ResourceList& highest, const ResourceList& other) {
  highest.combine_with(other, [](const Quantity* own, Quantity its) {
    return std::max(own == nullptr ? Quantity() : *own, its);
  });
}

Quantity decode_quantity(JsonView json) {
  return json.value_or_reject(json.is_string() ? Quantity::parse(json.view()) : Quantity::parse(json.dump()));
}

ResourceList decode_resources(JsonView json) {
  ResourceList resources;
  ResourceList::Entries& entries = resources.entries_;
  for (const auto& [name, amount] : json.fields()) entries.emplace_back(name, decode_quantity(amount));
  // An API server sends the names in order. A file may not, and may repeat one.
  constexpr auto kName = &ResourceList::Entry::first;
  if (!std::ranges::is_sorted(entries, {}, kName)) std::ranges::stable_sort(entries, {}, kName);
  entries.erase(std::ranges::unique(entries, {}, kName).begin(), entries.end());
  return resources;
}

}  // namespace headroom::kube
