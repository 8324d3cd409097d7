// What a Usage does when the clock jumps.

#include <algorithm>

#include "base/time/clock_jumps.h"
#include "vpa/recommender/usage.h"

namespace headroom::vpa {

void UsageStats::follow_clock(Time now) {
  const Duration gap = now - newest();
  const bool went_back = gap < -1h;  // Samples may come that late anyway.
  const bool was_behind =
      aside_ && aside_->newest() > newest() && aside_->newest() <= now + 1h && gap > 30min;
  const bool went_ahead = !empty() && gap > 24h && std::chrono::abs(now - jumped_) > 24h;
  if (!went_back && !was_behind && !went_ahead) {
    if (std::chrono::abs(now - jumped_) > kKeptAsideFor) aside_.reset();
    return;
  }

  const std::shared_ptr<const UsageStats> earlier = std::exchange(aside_, nullptr);
  const auto before = std::make_shared<const UsageStats>(*this);
  drop_after(now);
  if (earlier && (went_back || was_behind)) take_back(*earlier, now);
  keep_memory_peak(*before, now);
  aside_ = earlier && earlier->sampled_hours() > before->sampled_hours() ? earlier : before;
  jumped_ = now;
}

void UsageStats::take_back(UsageStats earlier, Time now) {
  earlier.drop_after(now);
  if (earlier.sampled_hours() >= sampled_hours()) std::swap(*this, earlier);
  fill_from(earlier);
}

// The container did use that much, whatever the time was, so its limit must stay above it.
void UsageStats::keep_memory_peak(const UsageStats& before, Time now) {
  double highest = 0;
  const std::vector<Hour> known = before.hours_.all();
  for (int64_t i = 0; i < std::ssize(known); ++i) {
    if (before.first_hour_ + (i * 1h) > now) highest = std::max(highest, known[i].peak(Resource::Memory));
  }
  Hour* hour = highest > peak(Resource::Memory) ? hour_at(now) : nullptr;
  if (hour == nullptr) return;
  hour->raise_peak(Resource::Memory, highest);
  spans_.memory.include({now, now, 1});
}

int64_t UsageStats::sampled_hours() const {
  return std::ranges::count_if(
      hours_.all(), [](const Hour& hour) { return hour.has(Resource::Cpu) || hour.has(Resource::Memory); });
}

// Kills and starts are rare and cannot be learned again, so they move to the present.
void UsageStats::drop_after(Time now) {
  for (const Kill& kill : std::exchange(kills_, {})) add_oom_kill(std::min(kill.time, now), kill.bytes);
  for (const Start& start : std::exchange(starts_, {})) add_start({std::min(start.time, now), start.peak});
  if (spans_.cpu.last > now) close_cpu_hour();
  std::vector<Hour> kept = hours_.all();
  kept.resize(now < first_hour_ ? 0 : std::min(((now - first_hour_) / 1h) + 1, hours_.size()));
  hours_ = HourSeries(kept);
  for (const Resource resource : kResources) {
    histograms_[resource].set_back_to(now);
    Span& span = spans_[resource];
    if (span.last <= now) continue;
    int64_t count = hours_.size();
    while (count > 0 && !kept[count - 1].has(resource)) --count;
    const Time last = std::min(now, first_hour_ + (count * 1h) - 1s);
    span = count == 0 ? Span() : Span{std::min(span.first, last), last, span.samples};
  }
}

}  // namespace headroom::vpa
