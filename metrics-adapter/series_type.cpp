#include "metrics-adapter/series_type.h"

#include <algorithm>
#include <array>

namespace headroom::metrics {
namespace {

constexpr std::string_view kTotal = "_total";

bool is_part_of_histogram(std::string_view name, const std::function<bool(const std::string&)>& exists) {
  const std::span<const std::string_view> parts = counter_suffixes("histogram");
  const size_t cut = std::min(name.rfind('_'), name.size());
  const std::string_view own = name.substr(cut);
  return std::ranges::count(parts, own) > 0 && std::ranges::any_of(parts, [&](std::string_view part) {
           return part != own && exists(fmt::format("{}{}", name.substr(0, cut), part));
         });
}

}  // namespace

std::span<const std::string_view> counter_suffixes(std::string_view type) {
  static constexpr std::array<std::string_view, 4> kSuffixes{"", "_count", "_sum", "_bucket"};
  if (type == "counter") return std::span(kSuffixes).first(1);
  return type == "histogram" || type == "summary" ? std::span(kSuffixes).subspan(1)
                                                  : std::span<const std::string_view>();
}

SeriesType type_of(std::string_view name, Declared declared,
                   const std::function<bool(const std::string&)>& exists) {
  if (declared.gauge && !declared.counter)
    return name.ends_with(kTotal) ? SeriesType::Disputed : SeriesType::Gauge;
  const bool counts =
      (declared.counter && !declared.gauge) || name.ends_with(kTotal) || is_part_of_histogram(name, exists);
  return counts ? SeriesType::Counter : SeriesType::Unknown;
}

std::vector<SeriesName> series_behind(const std::string& metric) {
  constexpr std::string_view kRate = "_per_second";
  std::vector<SeriesName> names{{metric}, {metric + "_total"}};
  if (!metric.ends_with(kRate)) return names;
  const std::string stem = metric.substr(0, metric.size() - kRate.size());
  names.insert(names.end(), {{stem + "_total", true}, {stem, true}});
  return names;
}

Error disputed_type(std::string_view name) {
  return {
      fmt::format("{} is named as a counter but declared a gauge; ask for {}_per_second if it counts up, "
                  "or else rename it or give it a rule",
                  name, name.substr(0, name.size() - kTotal.size()))};
}

Error only_rises(std::string_view name) {
  return {
      fmt::format("{0} has no declared type and only rises, as a counter does; ask for {0}_per_second, or "
                  "declare it a gauge or give it a rule",
                  name)};
}

Error needs_one_of(std::string_view label, std::string_view name) {
  return {
      fmt::format("{1} has a series for each {0}, whose sum means nothing; choose one {0} with the "
                  "metric's selector",
                  label, name)};
}

}  // namespace headroom::metrics
