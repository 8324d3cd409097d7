#include "vpa/recommender/usage.h"

#include <algorithm>
#include <cmath>

#include "vpa/recommender/statistics.h"

namespace headroom::vpa {
namespace {

constexpr int64_t kMostHours = kLongestHistory / 1h;
constexpr size_t kMostKills = 8;
constexpr size_t kMostStarts = 5;
constexpr double kStockCpuWeight = 0.1;

Time hour_of(Time time) {
  return std::chrono::floor<std::chrono::hours>(time);
}

bool holds_amount(std::optional<double> amount) {
  return amount && std::isfinite(*amount) && *amount >= 0;
}

// A limit may not be enforced, so only a lone sample counts as a spike. One that was just above a limit,
// which may be out of date, does not vouch for a far larger one.
bool is_possible(double amount, Resource resource, const UsageSample& sample, ReplicaState& replica) {
  constexpr Resources kMeasuringError{1.25, 1.05};
  constexpr double kMostGrowth = 2;
  if (amount > kMostAmount[resource]) return false;
  const bool above =
      sample.ceiling[resource] > 0 && amount > kMeasuringError[resource] * sample.ceiling[resource];
  const double before = std::exchange(replica.above_ceiling[resource], above ? amount : 0);
  return !above || amount <= kMostGrowth * before;
}

// With no ceiling it is from a record, in which one row may be the true peak of an hour. And a memory limit
// that is cut below a real peak gets the container killed the next time.
bool may_be_spike(const UsageSample& sample, Resource resource) {
  return sample.ceiling[resource] > 0 && (resource == Resource::Cpu || !sample.has_memory_limit);
}

double highest_rate(const UsageSample& sample) {
  const double most = sample.ceiling.cpu > 0 ? sample.ceiling.cpu : kMostAmount.cpu;
  return holds_amount(sample.cpu_peak) ? std::max(*sample.cpu, std::min(sample.cpu_peak, most)) : *sample.cpu;
}

// The share of the demand that a limit hid. How much cannot be measured, so this is a step towards it: the
// next samples show whether the raised limit is reached too.
double hidden_share(const UsageSample& sample) {
  constexpr double kHiddenAtLimit = 0.25;
  constexpr double kHarmless = 0.1;  // Most limits cut a few periods short, even when use is low.
  constexpr double kMostHidden = 0.5;
  const double measured = sample.throttled >= kHarmless ? std::min(sample.throttled, kMostHidden) : 0;
  return std::max(measured, sample.is_at_cpu_limit() ? kHiddenAtLimit : 0);
}

}  // namespace

void Span::include(const Span& other) {
  if (other.samples == 0) return;
  first = samples == 0 ? other.first : std::min(first, other.first);
  last = samples == 0 ? other.last : std::max(last, other.last);
  samples += other.samples;
}

PerResource<bool> UsageStats::add(const UsageSample& sample, ReplicaState& replica) {
  PerResource<bool> possible;
  Start start{sample.time};
  for (const Resource resource : kResources) {
    const std::optional<double> amount = resource == Resource::Cpu ? sample.cpu : sample.memory;
    if (!holds_amount(amount)) continue;
    if (sample.time <= replica.newest[resource]) {
      possible[resource] = *amount <= kMostAmount[resource] && replica.above_ceiling[resource] == 0 &&
                           !replica.spiked[resource];
      continue;
    }
    replica.newest[resource] = sample.time;
    possible[resource] = is_possible(*amount, resource, sample, replica);
    replica.spiked[resource] =
        possible[resource] && may_be_spike(sample, resource) && is_spike(*amount, resource, sample.time);
    if (replica.spiked[resource]) possible[resource] = false;
    if (!possible[resource]) continue;
    start.peak[resource] = resource == Resource::Cpu ? highest_rate(sample) : *amount;
    resource == Resource::Cpu ? add_cpu(sample) : add_memory(sample.time, *amount, replica);
  }
  if (sample.starting && start.peak != Resources()) add_start(start);
  return possible;
}

// A peak counts for a month, and a container with no limit has only its node's size for a ceiling.
bool UsageStats::is_spike(double amount, Resource resource, Time time) {
  constexpr double kFarAbove = 100;
  constexpr Resources kHarmless{1, kGibibyte};
  constexpr int64_t kFewestSamples = 5;
  if (amount <= kHarmless[resource] || spans_[resource].samples < kFewestSamples) return false;
  if (!hours_.empty() && amount <= kFarAbove * hours_.back().peak(resource)) return false;  // The quick way.
  return amount > kFarAbove * peak(resource) && spike_filters_[resource].holds_back(time, 0s);
}

void UsageStats::add_start(const Start& start) {
  const auto near = std::ranges::find_if(
      starts_, [&](const Start& known) { return std::chrono::abs(known.time - start.time) <= 2 * kStartUp; });
  if (near == starts_.end()) {
    starts_.insert(std::ranges::upper_bound(starts_, start.time, {}, &Start::time), start);
    if (starts_.size() > kMostStarts) starts_.erase(starts_.begin());
    return;
  }
  for (const Resource resource : kResources)
    near->peak[resource] = std::max(near->peak[resource], start.peak[resource]);
}

void UsageStats::add_cpu(const UsageSample& sample) {
  const bool is_first = spans_.cpu.samples == 0;
  if (!is_first && sample.time < spans_.cpu.last - 1h) return;
  if (hour_of(sample.time) > spans_.cpu.last) close_cpu_hour();
  Hour* hour = hour_at(is_first ? sample.time : std::max(sample.time, spans_.cpu.last));
  if (hour == nullptr) return;
  spans_.cpu.include({sample.time, sample.time, 1});
  histograms_.cpu.add(*sample.cpu, kStockCpuWeight, sample.time);

  const double hidden = hidden_share(sample);
  follow_throttling(sample, hidden > 0);
  const double demand = std::clamp(*sample.cpu / (1 - hidden), kLeastAmount.cpu, kMostAmount.cpu);
  hour->raise_peak(Resource::Cpu, std::max(demand, highest_rate(sample)));
  open_cpu_.add(demand);
  if (hidden > 0) ++open_throttled_;
}

// An hour's peak does not tell real use from a throttled sample that counts as more, so this must.
void UsageStats::follow_throttling(const UsageSample& sample, bool is_throttled) {
  if (!is_throttled) {
    if (throttling_limit_ > 0) throttling_limit_ = std::max(throttling_limit_, highest_rate(sample));
  } else if (!holds_amount(sample.cpu_limit) || sample.cpu_limit == 0) {
    throttling_limit_ = 0;
  } else {
    // Once an hour, so that it ages with the peaks.
    if (open_throttled_ == 0 || throttling_limit_ == 0)
      throttling_limit_ = std::min(most_cpu_used(), peak(Resource::Cpu));
    throttling_limit_ = std::max(throttling_limit_, sample.cpu_limit);
  }
}

double UsageStats::most_cpu_used() const {
  return throttling_limit_ > 0 ? throttling_limit_ : peak(Resource::Cpu);
}

void UsageStats::add_memory(Time time, double bytes, ReplicaState& replica) {
  Hour* hour = hour_at(time);
  if (hour == nullptr) return;
  hour->raise_peak(Resource::Memory, bytes);
  spans_.memory.include({time, time, 1});

  if (time >= replica.day_ends) {
    if (replica.day_ends == Time()) replica.day_ends = time;
    replica.day_ends += ((time - replica.day_ends) / 24h + 1) * 24h;
  } else if (bytes > replica.day_peak) {
    histograms_.memory.add(replica.day_peak, -1, replica.day_ends);
  } else {
    return;
  }
  replica.day_peak = bytes;
  histograms_.memory.add(bytes, 1, replica.day_ends);
}

void UsageStats::add_oom_kill(Time time, double bytes) {
  const Kill kill{time, holds_amount(bytes) ? std::min(bytes, kMostAmount.memory) : 0};
  const auto covers = [](const Kill& a, const Kill& b) { return a.time >= b.time && a.bytes >= b.bytes; };
  if (std::ranges::any_of(kills_, [&](const Kill& known) { return covers(known, kill); })) return;
  std::erase_if(kills_, [&](const Kill& known) { return covers(kill, known); });
  kills_.insert(std::ranges::upper_bound(kills_, time, {}, &Kill::time), kill);
  if (kills_.size() > kMostKills) {
    // The largest stands in for the next, which errs on the safe side.
    kills_[1].bytes = kills_[0].bytes;
    kills_.erase(kills_.begin());
  }
}

void UsageStats::fill_from(const UsageStats& other) {
  for (const Kill& kill : other.kills_) add_oom_kill(kill.time, kill.bytes);
  for (const Start& start : other.starts_) add_start(start);
  if (other.aside_ && (!aside_ || other.aside_->sampled_hours() > aside_->sampled_hours())) {
    aside_ = other.aside_;
    jumped_ = other.jumped_;
  }
  const UsageStats own = *this;
  UsageStats past = other;
  past.close_cpu_hour();
  if (hour_of(past.spans_.cpu.last) > spans_.cpu.last) {
    close_cpu_hour();
    open_cpu_ = other.open_cpu_;
    open_throttled_ = other.open_throttled_;
  }
  bool learned = false;
  const std::vector<Hour> theirs = past.hours_.all();
  for (int64_t i = std::ssize(theirs) - 1; i >= 0; --i) {
    if (Hour* hour = hour_at(past.first_hour_ + (i * 1h))) learned |= hour->fill_from(theirs[i]);
  }
  hours_.pack();
  if (throttling_limit_ > 0 || past.throttling_limit_ > 0)
    throttling_limit_ = std::max(own.most_cpu_used(), past.most_cpu_used());
  if (!learned) return;
  for (const Resource resource : kResources) merge_totals(own, past, resource);
}

// Totals cannot be taken apart by the hour. So the hours that both know are taken off the one that has less
// else, in proportion, which is exact where one knows all that the other does.
void UsageStats::merge_totals(const UsageStats& own, const UsageStats& other, Resource resource) {
  double own_share = own.share_unknown_to(other, resource);
  double other_share = other.share_unknown_to(own, resource);
  (own_share < other_share ? other_share : own_share) = 1;

  histograms_[resource] = Histogram(resource);
  histograms_[resource].merge(own.histograms_[resource], own_share);
  histograms_[resource].merge(other.histograms_[resource], other_share);
  Span& span = spans_[resource];
  span.include(other.spans_[resource]);
  span.samples = std::llround((own_share * static_cast<double>(own.spans_[resource].samples)) +
                              (other_share * static_cast<double>(other.spans_[resource].samples)));
}

double UsageStats::share_unknown_to(const UsageStats& other, Resource resource) const {
  const int64_t shift = (first_hour_ - other.first_hour_) / 1h;
  const std::vector<Hour> own = hours_.all();
  const std::vector<Hour> theirs = other.hours_.all();
  double sampled = 0;
  double unknown = 0;
  for (int64_t i = 0; i < std::ssize(own); ++i) {
    if (!own[i].has(resource)) continue;
    ++sampled;
    if (i + shift < 0 || i + shift >= std::ssize(theirs) || !theirs[i + shift].has(resource)) ++unknown;
  }
  return sampled == 0 ? 1 : unknown / sampled;
}

bool UsageStats::empty() const {
  return hours_.empty() && kills_.empty();
}

Duration UsageStats::observed(Resource resource) const {
  const Duration sampled = 1h * hours_.sampled(resource);
  return std::min(sampled, spans_[resource].last - spans_[resource].first);
}

Time UsageStats::newest() const {
  return std::max({spans_.cpu.last, spans_.memory.last, kills_.empty() ? Time() : kills_.back().time});
}

double UsageStats::peak(Resource resource) const {
  double peak = hours_.peak(resource);
  for (const Start& start : starts_) peak = std::max(peak, start.peak[resource]);
  return peak;
}

double UsageStats::usual_start_peak(Resource resource) const {
  std::vector<double> seen;
  for (const Start& start : starts_) {
    if (start.peak[resource] > 0) seen.push_back(start.peak[resource]);
  }
  return median(std::move(seen));
}

int UsageStats::runs() const {
  int count = 0;
  bool was_running = false;
  for (const Hour& hour : hours_.all()) {
    const bool running = hour.has(Resource::Cpu) || hour.has(Resource::Memory);
    count += running && !was_running ? 1 : 0;
    was_running = running;
  }
  return count;
}

std::vector<Hour> UsageStats::hours(Resource resource) const {
  if (spans_[resource].samples == 0 || spans_[resource].last < first_hour_) return {};
  const int64_t count = std::min(((spans_[resource].last - first_hour_) / 1h) + 1, hours_.size());
  std::vector<Hour> newest_first = hours_.all();
  newest_first.resize(count);
  std::ranges::reverse(newest_first);
  if (resource == Resource::Cpu && count > 0) summarise_cpu(newest_first.front());
  return newest_first;
}

Hour* UsageStats::hour_at(Time time) {
  const Time start = hour_of(time);
  if (hours_.empty()) first_hour_ = start;
  const int64_t index = (start - first_hour_) / 1h;
  if (index < hours_.size() - kMostHours) return nullptr;
  if (index < 0) {
    hours_.prepend(-index);
    first_hour_ = start;
  } else if (index >= hours_.size()) {
    const int64_t dropped = std::max<int64_t>(0, index + 1 - kMostHours);
    hours_.advance(dropped, index + 1 - dropped);
    first_hour_ += dropped * 1h;
  }
  return &hours_.at((start - first_hour_) / 1h);
}

void UsageStats::close_cpu_hour() {
  if (open_cpu_.clusters.empty()) return;
  if (Hour* hour = hour_at(spans_.cpu.last)) summarise_cpu(*hour);
  open_cpu_.clusters.clear();
  open_throttled_ = 0;
}

void UsageStats::summarise_cpu(Hour& hour) const {
  if (open_cpu_.clusters.empty()) return;
  CpuQuantiles quantiles{};  // The hour has its peak already.
  for (size_t i = 0; i + 1 < quantiles.size(); ++i) quantiles[i] = open_cpu_.quantile(kCpuShares[i]);
  hour.set_cpu(quantiles, open_throttled_ / open_cpu_.count());
}

}  // namespace headroom::vpa
