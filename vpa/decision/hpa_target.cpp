#include "vpa/decision/hpa_target.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text/text.h"
#include "base/time/clock_jumps.h"

namespace headroom::vpa {
namespace {

using kube::DemandHour;

// A plain cast would make 0.4 cores a little more, and so a request of 401m.
double widened(float amount) {
  return parse_double(fmt::format("{}", amount)).value_or(0);
}

// An amount's code is the index of a unit, and then a count of that unit with five digits. The units are such
// that round numbers of cores and of mebibytes stay exact.
constexpr uint32_t kCodesPerUnit = 1U << 17U;
constexpr auto kDemandUnits = [] {
  std::array<double, 22> units{1e-9};
  for (size_t i = 1; i < units.size(); ++i) units[i] = i == 10 ? 1e-5 * kMebibyte : 10 * units[i - 1];
  return units;
}();

float demand_of_code(uint32_t code) {
  return static_cast<float>((code % kCodesPerUnit) * kDemandUnits[code / kCodesPerUnit]);
}

uint32_t code_of_demand(float amount) {
  if (!(amount > 0)) return 0;
  const auto unit = std::upper_bound(kDemandUnits.begin() + 1, kDemandUnits.end(), amount / 1e4) - 1;
  const int64_t count = std::lround(std::min(amount / *unit, kCodesPerUnit - 2.0));
  return static_cast<uint32_t>(((unit - kDemandUnits.begin()) * kCodesPerUnit) + count);
}

// The hour starts empty, unless it is known already.
void open_demand_hour(std::vector<DemandHour>& hours, std::vector<DemandHour>& aside, Time start) {
  constexpr Duration kKeptFor = 8 * 24h;
  aside = joined_by_time(aside, std::vector{DemandHour{start}}, &DemandHour::start);
  set_aside(hours, aside, &DemandHour::start, start - kKeptFor + 1h, start, kKeptFor / 1h);
}

void add_demand(DemandHour& hour, double per_pod, int32_t pods) {
  const auto total = static_cast<float>(per_pod * pods);
  const auto samples = static_cast<float>(++hour.samples);
  hour.peak = std::max(hour.peak, total);
  hour.mean += (total - hour.mean) / samples;
  hour.mean_per_pod += (static_cast<float>(per_pod) - hour.mean_per_pod) / samples;
}

constexpr double kShareOfMaxAtPeak = 0.8;  // The rest of maxReplicas is for a load that was never seen.
constexpr double kWidestSwing = 10;        // Pods do not shrink for a trough deeper than the peak over this.
constexpr double kOversize = 1.15;         // Less is not worth a change.
constexpr size_t kHoursBeforeShrinking = 24;

// An HPA removes a replica only if every metric would be within its target on those that remain.
double share_that_frees_a_replica(int32_t min_replicas) {
  return std::clamp(min_replicas / (min_replicas + 1.0), 0.75, 0.85);
}

double busy_pod(const HourlyDemand& demand) {
  return demand.quantile(&DemandHour::mean_per_pod, 0.9);
}

struct Band {
  double least = 0;  // Smaller pods would run out of replicas at the peak.
  double most = 0;   // Larger ones would idle.
};

Band band_of(const HpaTarget& hpa_target) {
  const HourlyDemand& demand = *hpa_target.demand;
  // The peak that comes about daily. A rarer one must last, or one spike would size pods for a week.
  const double peak = std::max(demand.quantile(&DemandHour::peak, 0.95), demand.sustained());
  const double trough = std::max(demand.quantile(&DemandHour::mean, 0.25), peak / kWidestSwing);
  const double replicas_at_peak =
      std::max<double>(hpa_target.max_replicas * kShareOfMaxAtPeak, hpa_target.min_replicas);
  const double least = peak / replicas_at_peak;
  // The second is the lower one where another metric keeps more replicas than this one needs.
  const double most = std::min(trough / hpa_target.min_replicas,
                               busy_pod(demand) / share_that_frees_a_replica(hpa_target.min_replicas));
  return {least / hpa_target.utilization, std::max(least, most) / hpa_target.utilization};
}

double reported_utilization(const kube::AutoscalerStatus& status, const kube::MetricId& id) {
  for (const std::optional<kube::MetricStatus>& metric : status.metrics) {
    if (metric && metric->id == id) return metric->current.utilization.value_or(0) / 100.0;
  }
  return 0;
}

}  // namespace

void HourlyDemand::add(Time time, double per_pod, int32_t pods) {
  per_pod_now_ = per_pod;
  const Time start = std::chrono::floor<std::chrono::hours>(time);
  if (recent_.empty() || recent_.back().start != start) {
    std::vector<DemandHour> all = hours();
    open_demand_hour(all, aside_, start);
    keep(all);
  }
  add_demand(recent_.back(), per_pod, pods);
}

void HourlyDemand::fill_from(const HourlyDemand& other) {
  std::vector<DemandHour> theirs = other.hours();
  std::ranges::sort(theirs, {}, &DemandHour::start);  // A stored object may have been edited.
  keep(joined_by_time(hours(), theirs, &DemandHour::start));
}

void HourlyDemand::keep(const std::vector<DemandHour>& all) {
  const size_t rows = all.size() - std::min<size_t>(all.size(), 2);
  std::vector<uint32_t> cells(5 * rows);
  for (size_t row = 0; row < rows; ++row) {
    const DemandHour& hour = all[row];
    const uint32_t peak = code_of_demand(hour.peak);
    // Less the row, it is constant where no hour is missing.
    cells[row] = static_cast<uint32_t>((hour.start.time_since_epoch() / 1h) - static_cast<int64_t>(row));
    cells[rows + row] = hour.samples;
    cells[(2 * rows) + row] = demand_of_code(peak) < hour.peak ? peak + 1 : peak;
    cells[(3 * rows) + row] = code_of_demand(hour.mean);
    cells[(4 * rows) + row] = code_of_demand(hour.mean_per_pod);
  }
  older_ = PackedColumns(cells, rows);
  recent_ = std::vector<DemandHour>(all.begin() + static_cast<int64_t>(rows), all.end());
}

std::vector<DemandHour> HourlyDemand::hours() const {
  const std::vector<uint32_t> cells = older_.unpack();
  const size_t rows = older_.rows();
  std::vector<DemandHour> all;
  all.reserve(size());
  for (size_t row = 0; row < rows; ++row) {
    const auto cell = [&](size_t column) { return cells[(column * rows) + row]; };
    all.push_back({Time(std::chrono::hours(static_cast<int32_t>(cell(0) + row))),
                   static_cast<int32_t>(cell(1)), demand_of_code(cell(2)), demand_of_code(cell(3)),
                   demand_of_code(cell(4))});
  }
  all.insert(all.end(), recent_.begin(), recent_.end());
  return all;
}

std::vector<DemandHour> HourlyDemand::hours_to_save() const {
  return joined_by_time(hours(), aside_, &DemandHour::start);
}

double HourlyDemand::sustained() const {
  return recent_.size() < 2 ? 0 : widened(std::min(recent_.back().mean, recent_[recent_.size() - 2].mean));
}

double HourlyDemand::quantile(float DemandHour::* figure, double share) const {
  if (recent_.empty()) return 0;
  std::vector<float> figures;
  figures.reserve(size());
  for (const DemandHour& hour : hours()) figures.push_back(hour.*figure);
  const auto nth = figures.begin() + std::lround(share * static_cast<double>(figures.size() - 1));
  std::ranges::nth_element(figures, nth);
  return widened(*nth);
}

std::string HpaTarget::series() const {
  return std::string(name_of(resource)) + (container.empty() ? "" : "/" + container);
}

double HpaTarget::requested_by(const kube::PodShape& pod) const {
  double total = 0;
  for (const kube::Container* part : kube::lasting_containers(pod))
    total += covers(part->name) ? amount_in(part->requests, resource) : 0;
  return total;
}

std::optional<Diagnostic> HpaTarget::conflict_with(const kube::PodShape& present,
                                                   const kube::PodShape& sized) const {
  const double was = requested_by(present);
  const double request = requested_by(sized);
  if (request >= was || min_replicas >= max_replicas) return std::nullopt;
  const std::optional<double> used = demand->per_pod_now();
  if (used && std::max(*used, reported_utilization * was) <= request * utilization * (1 + tolerance + 1e-9))
    return std::nullopt;
  return Diagnostic{
      "HpaConflict",
      fmt::format("a {} request of {} would make the HPA {} add replicas, so it waits for a lower load",
                  name_of(resource), amount_text(resource, request), autoscaler)};
}

HpaTarget HpaTarget::with_less_tolerance() const {
  HpaTarget stricter = *this;
  stricter.tolerance /= 2;
  return stricter;
}

std::vector<HpaTarget> hpa_targets_of(const kube::Autoscaler& autoscaler, double default_tolerance) {
  const kube::AutoscalerSpec& spec = autoscaler.spec;
  const std::optional<kube::Quantity> tolerance = spec.behavior ? spec.behavior->up.tolerance : std::nullopt;
  std::vector<HpaTarget> hpa_targets;
  for (const auto& [id, type, target] : spec.metrics) {
    // Headroom's own metric is a forecast of CPU utilization.
    const bool predicted = kube::is_own(kube::kPredictedLoad, id, spec.target) && target.value;
    const bool measured = id.is_resource() && target.utilization && (id.name == "cpu" || id.name == "memory");
    if (!predicted && !measured) continue;
    const double percent = predicted ? target.value->approximate() : *target.utilization;
    if (percent <= 0) continue;
    hpa_targets.push_back({autoscaler.meta.key.name, id.name == "memory" ? Resource::Memory : Resource::Cpu,
                           id.container, percent / 100, std::max(spec.min_replicas, 1),
                           std::max(spec.max_replicas, 1), spec.metrics.size() == 1,
                           tolerance ? tolerance->approximate() : default_tolerance,
                           reported_utilization(autoscaler.status, id)});
  }
  std::ranges::stable_sort(hpa_targets, {}, &HpaTarget::container);
  return hpa_targets;
}

HourlyDemand past_demand(const HpaTarget& hpa_target, const PastUsage& past) {
  std::map<Time, Total> totals;
  for (const auto& [container, its] : past) {
    if (!hpa_target.covers(container)) continue;
    for (const Total& part : its.totals[hpa_target.resource]) {
      Total& total = totals[part.time];
      total = {part.time, total.amount + part.amount, std::max({total.replicas, part.replicas, 1})};
    }
  }
  std::vector<DemandHour> hours;
  std::vector<DemandHour> aside;
  for (const auto& [time, total] : totals) {
    const Time start = std::chrono::floor<std::chrono::hours>(time);
    if (hours.empty() || hours.back().start != start) open_demand_hour(hours, aside, start);
    add_demand(hours.back(), total.amount / total.replicas, total.replicas);
  }
  return HourlyDemand(std::move(hours));
}

PairedRequest paired_request(const HpaTarget& hpa_target, double present) {
  const Band band = band_of(hpa_target);
  if (present <= 0) return {band.most, "to suit its range of replicas"};
  if (present * (1 + hpa_target.tolerance) < band.least)
    return {band.least,
            fmt::format("so that the peak fits well within its {} replicas", hpa_target.max_replicas)};
  if (present <= band.most * kOversize)
    return {present, "whose range of replicas covers the load at this size"};
  if (hpa_target.demand->size() <= kHoursBeforeShrinking)
    return {present, "until a day of its load is known"};
  return {band.most, fmt::format("so that its {} replicas do not idle", hpa_target.min_replicas)};
}

PairedRequest unobtrusive_request(const HpaTarget& hpa_target) {
  const HourlyDemand& demand = *hpa_target.demand;
  const double used = std::max(busy_pod(demand) / share_that_frees_a_replica(hpa_target.min_replicas),
                               demand.per_pod_now().value_or(0));
  return {used / hpa_target.utilization,
          fmt::format("so that its {:.0f}% target does not keep replicas that the load does not need",
                      hpa_target.utilization * 100)};
}

}  // namespace headroom::vpa
