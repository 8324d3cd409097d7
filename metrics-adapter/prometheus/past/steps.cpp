#include "metrics-adapter/prometheus/past/steps.h"

#include <algorithm>
#include <span>

namespace headroom::metrics {
namespace {

using Sum = StepTotals::Sum;

constexpr int64_t kStepsInBlock = 256;
constexpr double kWhole = 0.999;
constexpr Duration kEdge = 3min;
constexpr Duration kLongStretch = 30min;  // A shorter one is a Job's run, whose edges are real.

std::span<const Sum> without_partial_edges(std::span<const Sum> stretch, Duration step) {
  const auto edge = static_cast<size_t>(std::max<int64_t>(kEdge / step, 1));
  if (stretch.size() <= 2 * edge || stretch.back().end - stretch.front().end < kLongStretch) return stretch;
  size_t first = edge;
  while (first > 0 && !stretch[first - 1].is_partial) --first;
  size_t end = stretch.size() - edge;
  while (end < stretch.size() && !stretch[end].is_partial) ++end;
  return stretch.subspan(first, end - first);
}

}  // namespace

void Bins::Integral::add(double level, Duration span) {
  sum += level * to_seconds(span);
  seconds += to_seconds(span);
}

Bins::Bin* Bins::at(Time time) {
  return time < from_ || time >= to_ ? nullptr : &bins_[(time - from_) / step_];
}

void Bins::cover(const Segment& segment) {
  Time from = segment.from;
  auto next = covered_.upper_bound(from);
  if (next != covered_.begin()) from = std::max(from, std::prev(next)->second);
  while (from < segment.to) {
    const Time to = next == covered_.end() ? segment.to : std::min(segment.to, next->first);
    if (from < to) {
      spread({from, to, segment.level});
      const bool joins = next != covered_.begin() && std::prev(next)->second == from;
      (joins ? std::prev(next)->second : covered_[from]) = to;
    }
    if (next == covered_.end()) break;
    from = next++->second;
  }
}

void Bins::spread(const Segment& segment) {
  if (Bin* bin = at(segment.from + ((segment.to - segment.from) / 2))) {
    bin->centred.add(segment.level, segment.to - segment.from);
    bin->highest_level = std::max(bin->highest_level, segment.level);
  }
  const Time last = std::min(segment.to, to_);
  for (Time time = std::max(segment.from, from_); time < last;) {
    const int64_t index = (time - from_) / step_;
    const Time end = std::min(last, from_ + ((index + 1) * step_));
    bins_[index].lived.add(segment.level, end - time);
    time = end;
  }
}

void Bins::observe(const Point& scrape) {
  if (Bin* bin = at(scrape.time - 1us)) bin->highest_scrape = std::max(bin->highest_scrape, scrape.value);
}

Step Bins::step_of(size_t index, double sample, double peak) const {
  const Integral& lived = bins_[index].lived;
  const double width = to_seconds(step_);
  return {from_ + (static_cast<int64_t>(index + 1) * step_), lived.seconds / width, lived.sum / width, sample,
          std::max(sample, peak)};
}

std::vector<Step> Bins::rates() const {
  std::vector<Step> steps;
  for (size_t i = 0; i < bins_.size(); ++i) {
    const Bin& bin = bins_[i];
    if (bin.lived.seconds == 0) continue;
    steps.push_back(
        step_of(i, (bin.centred.seconds > 0 ? bin.centred : bin.lived).mean(), bin.highest_level));
  }
  return steps;
}

std::vector<Step> Bins::levels() const {
  std::vector<Step> steps;
  for (size_t i = 0; i < bins_.size(); ++i) {
    const Bin& bin = bins_[i];
    if (bin.lived.seconds == 0 && bin.highest_scrape < 0) continue;
    steps.push_back(step_of(i, bin.highest_scrape < 0 ? bin.lived.mean() : bin.highest_scrape, 0));
  }
  return steps;
}

void StepTotals::add(const std::vector<Step>& steps) {
  for (const Step& step : steps) {
    const int64_t index = step.end.time_since_epoch() / step_;
    std::vector<Sum>& block = blocks_[index / kStepsInBlock];
    block.resize(kStepsInBlock);
    Sum& sum = block[index % kStepsInBlock];
    sum = {step.end, sum.amount + step.amount, sum.instances + step.share,
           sum.is_partial || step.share < kWhole};
  }
}

std::vector<Sum> StepTotals::sums(Time until) const {
  std::vector<Sum> all;
  std::vector<Sum> stretch;
  const auto close_stretch = [&] {
    std::ranges::copy(without_partial_edges(stretch, step_), std::back_inserter(all));
    stretch.clear();
  };
  for (const auto& [number, block] : blocks_) {
    for (const Sum& sum : block) {
      if (sum.instances == 0) continue;
      if (!stretch.empty() && sum.end - stretch.back().end > kLongestGap) close_stretch();
      stretch.push_back(sum);
    }
  }
  close_stretch();
  std::erase_if(all, [&](const Sum& sum) { return sum.end > until; });
  return all;
}

}  // namespace headroom::metrics
