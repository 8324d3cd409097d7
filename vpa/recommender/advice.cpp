#include "vpa/recommender/advice.h"

#include <algorithm>
#include <cmath>

#include "base/time/time.h"
#include "vpa/recommender/statistics.h"
#include "vpa/recommender/strategies.h"

namespace headroom::vpa {
namespace {

constexpr Resources kFloor{0.01, 16 * kMebibyte};
constexpr Resources kStockPodFloor{0.025, 250 * kMebibyte};

// By then real peaks have been seen, under the raised limit.
constexpr Duration kKillHoldsRequest = 7 * 24h;

constexpr int kEnoughRuns = 3;

double whole(Resource resource, double amount, double (*round)(double)) {
  if (resource == Resource::Memory) return round(amount);
  return round(std::round(amount * 1e9) / 1e6) / 1000;  // 0.587 is not quite 587 millicores.
}

double day_to_day_variation(std::span<const Hour> hours, Resource resource) {
  const std::vector<double> needs = daily_quantiles(hours, resource, resource == Resource::Cpu ? 0.8 : 1);
  const double usual = median(needs);
  double sum = 0;
  for (const double need : needs) sum += std::abs(need - usual) / std::max(need, usual);
  return sum / static_cast<double>(needs.size());
}

ResourceAdvice from_usage(const ResourcePast& past, const Policy& policy) {
  Estimate estimate = estimate_from(past, policy.settings);
  const auto sized = [&](double amount) {
    return policy.settings.strategy == Strategy::Upstream ? whole(past.resource, amount, std::ceil)
                                                          : round_up(past.resource, amount);
  };
  return {.request = sized(estimate.request),
          .lower = sized(estimate.lower),
          .upper = sized(estimate.upper),
          .confidence = past.days / (past.days + 1) * (1 - past.variation),
          .reason = std::move(estimate.reason)};
}

void add_clause(std::string& reason, const std::string& clause) {
  reason += (reason.empty() ? "" : "; ") + clause;
}

void raise(ResourceAdvice& advice, double least, Cause cause, const std::string& clause) {
  advice.lower = std::max(advice.lower, least);
  advice.upper = std::max(advice.upper, least);
  if (least <= advice.request) return;
  advice.request = least;
  advice.cause = cause;
  add_clause(advice.reason, clause);
}

// A container with no limit, or on a node that ran out, died at whatever it had come to.
double size_at(const Kill& kill, const ResourcePast& past) {
  const int64_t age = (std::chrono::floor<std::chrono::hours>(past.usage.span(Resource::Memory).last) -
                       std::chrono::floor<std::chrono::hours>(kill.time)) /
                      1h;
  const auto hours = slice(past.hours, std::max<int64_t>(age, 0), std::clamp<int64_t>(age + 2, 0, 2));
  const double seen = quantile(peaks(hours, Resource::Memory), 1);
  // Peaks are rounded up, and one at the limit says nothing new.
  return seen > 1.001 * kill.bytes ? seen : kill.bytes;
}

void allow_for_kills(ResourceAdvice& advice, const ResourcePast& past) {
  for (const Kill& kill : past.usage.oom_kills()) {
    const Duration age = past.usage.newest() - kill.time;
    if (age > kLongestHistory) continue;
    const double size = size_at(kill, past);
    const double needed = round_up(Resource::Memory, std::max(1.2 * size, size + (100 * kMebibyte)));
    advice.least_limit = std::max(advice.least_limit, needed);
    if (age > kKillHoldsRequest) continue;
    raise(advice, needed, Cause::OomKill,
          fmt::format("raised to {} after an OOM kill{} on {}", amount_text(Resource::Memory, needed),
                      size > 0 ? " at " + amount_text(Resource::Memory, size) : "",
                      format_time(kill.time).substr(0, 10)));
    advice.upper = std::max(advice.upper, round_up(Resource::Memory, needed * tolerated_excess(past)));
  }
}

// The samples have been raised already. What is left is to say so, and to lift the limit.
void allow_for_throttling(ResourceAdvice& advice, const ResourcePast& past, Strategy strategy) {
  double share = 0;
  const std::span<const Hour> day = slice(past.hours, 0, 24);
  for (const Hour& hour : day) share += hour.throttled();
  share /= static_cast<double>(peaks(day, Resource::Cpu).size());
  if (share < 0.01) return;
  const bool counted = strategy != Strategy::Upstream;
  advice.limit = 1.5 * past.usage.throttling_limit();
  if (counted && share >= 0.05) advice.cause = Cause::Throttling;
  add_clause(advice.reason,
             fmt::format("it was throttled in {:.0f}% of the last day's samples, {}", 100 * share,
                         counted ? "which count as more" : "so it needs more than it used"));
}

void apply_bounds(ResourceAdvice& advice, Resource resource, const Policy& policy) {
  const auto apply_floor = [&](double amount, std::string_view name) {
    raise(advice, amount, Cause::Floor,
          fmt::format("raised to {}{} {}", amount_text(resource, amount),
                      name.starts_with("because") ? "," : " by", name));
  };
  const double stock_floor =
      whole(resource, kStockPodFloor[resource] / std::max(policy.containers_in_pod, 1), std::floor);
  const double usual_floor = policy.settings.strategy == Strategy::Upstream ? stock_floor : kFloor[resource];
  const double own_floor = whole(resource, policy.settings.floor[resource].value_or(usual_floor), std::ceil);

  // Only the highest floor and the lowest cap are named.
  const auto& [floors, caps, controlled] = policy.resources[resource];
  advice.uncapped = std::max(advice.request, own_floor);
  if (const auto floor = std::ranges::max_element(floors, {}, &Bound::amount);
      floor != floors.end() && floor->amount >= own_floor)
    apply_floor(whole(resource, floor->amount, std::ceil), floor->name);
  apply_floor(own_floor, "the floor");

  const auto cap = std::ranges::min_element(caps, {}, &Bound::amount);
  if (cap == caps.end()) return;
  const double most = whole(resource, cap->amount, std::floor);
  advice.lower = std::min(advice.lower, most);
  advice.upper = std::min(advice.upper, most);
  if (most >= advice.request) return;
  advice.request = most;
  advice.cause = Cause::Cap;
  add_clause(advice.reason, fmt::format("held to {} by {}", amount_text(resource, most), cap->name));
}

// A node must have room for what every start needs, however seldom the pod starts.
void allow_for_starts(ResourceAdvice& advice, const UsageStats& usage, const Settings& settings) {
  constexpr double kNotable = 1.05;
  const double peak = round_up(Resource::Memory, usage.usual_start_peak(Resource::Memory));
  if (settings.strategy != Strategy::Adaptive || peak <= kNotable * advice.request) return;
  raise(advice, peak, Cause::Usage,
        fmt::format("raised to the {} that it needs as it starts", amount_text(Resource::Memory, peak)));
}

// Throttled samples were stored as up to twice what was used.
double highest_use(const UsageStats& usage, Resource resource) {
  const double peak = usage.peak(resource);
  if (resource == Resource::Memory || usage.throttling_limit() == 0) return peak;
  return std::clamp(usage.throttling_limit(), peak / 2, peak);
}

// A limit is only there to stop a runaway. CPU above the request is free while the node has it to spare.
void set_limits(ResourceAdvice& advice, Resource resource, const UsageStats& usage, const Policy& policy) {
  constexpr double kAbovePeak = 1.3;
  constexpr Resources kLeastRoom{0, 32 * kMebibyte};  // A shell for debugging must fit.
  const double peak = usage.peak(resource);
  const double above_peak = round_up(
      resource, std::max({advice.limit, advice.least_limit, kAbovePeak * peak, peak + kLeastRoom[resource]}));
  if (resource == Resource::Cpu) {
    advice.safe_limit = above_peak;
  } else if (policy.settings.strategy == Strategy::Adaptive) {
    advice.safe_limit = std::max(above_peak, round_up(resource, kAbovePeak * advice.uncapped));
  } else {
    advice.safe_limit = advice.least_limit;  // Their requests have a margin of the user's choosing.
  }
  const double above_request =
      round_up(resource, (resource == Resource::Cpu ? 2 : kAbovePeak) * advice.request);
  advice.limit = std::max({above_peak, advice.safe_limit, above_request});
}

double days_of(const UsageStats& usage, Resource resource, const Policy& policy) {
  const double days = to_seconds(usage.observed(resource)) / to_seconds(24h);
  const int runs = policy.is_job ? usage.runs() : 0;
  return runs >= kEnoughRuns ? std::max<double>(days, runs) : days;
}

std::optional<ResourceAdvice> advise_on(Resource resource, const UsageStats& usage, const Policy& policy) {
  ResourcePast past{usage, resource, usage.hours(resource)};
  ResourceAdvice advice;
  if (!past.hours.empty() && !past.hours.front().has(resource)) past.hours.clear();
  if (!past.hours.empty()) {
    past.days = days_of(usage, resource, policy);
    past.variation = day_to_day_variation(past.hours, resource);
    advice = from_usage(past, policy);
    if (resource == Resource::Cpu) allow_for_throttling(advice, past, policy.settings.strategy);
    if (resource == Resource::Memory) allow_for_starts(advice, usage, policy.settings);
  }
  advice.least_limit = round_up(resource, highest_use(usage, resource));
  if (resource == Resource::Memory) allow_for_kills(advice, past);
  if (advice.reason.empty()) return std::nullopt;
  return advice;
}

std::string caution_for(const UsageStats& usage, const Advice& advice, const Policy& policy) {
  if (!advice.cpu && !advice.memory) return "there is no usage history";
  Duration observed = kLongestHistory;
  bool sampled = true;
  for (const Resource resource : kResources) {
    if (!advice[resource]) continue;
    observed = std::min(observed, usage.observed(resource));
    sampled &= usage.span(resource).samples > 0;
  }
  if (observed >= 23h || (policy.is_job && sampled && usage.runs() >= kEnoughRuns)) return "";
  return fmt::format(
      "too little history: {}, where a day{} is needed before anything is lowered",
      observed < 1h ? "under an hour"
                    : rough_duration(std::chrono::floor<std::chrono::hours>(observed + 30s)),
      policy.is_job ? fmt::format(", or {} runs with idle hours between them,", kEnoughRuns) : "");
}

}  // namespace

Advice advise(const UsageStats& usage, const Policy& policy) {
  return with_bounds(assess(usage, policy), usage, policy);
}

Advice with_bounds(Advice assessed, const UsageStats& usage, const Policy& policy) {
  for (const Resource resource : kResources) {
    std::optional<ResourceAdvice>& advice = assessed[resource];
    if (!advice) continue;
    apply_bounds(*advice, resource, policy);
    set_limits(*advice, resource, usage, policy);
  }
  return assessed;
}

Advice assess(const UsageStats& usage, const Policy& policy) {
  Advice advice;
  std::optional<double> confidence;
  for (const Resource resource : kResources) {
    if (policy.resources[resource].controlled) advice[resource] = advise_on(resource, usage, policy);
    if (advice[resource]) confidence = std::min(confidence.value_or(1), advice[resource]->confidence);
  }
  advice.confidence = confidence.value_or(0);
  advice.caution = caution_for(usage, advice, policy);
  return advice;
}

}  // namespace headroom::vpa
