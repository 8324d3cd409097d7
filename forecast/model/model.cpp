#include "forecast/model/model.h"

#include "forecast/model/cycle.h"

namespace headroom::forecast {
namespace {

Experts experts_for(const Series& series, const TimeZone& zone) {
  Grid grid(series, step_for(spacing_of(series)), zone);
  const auto cycle = find_cycle(grid);
  return {std::move(grid), cycle};
}

// They thin out with age, which weighs recent errors more. Uneven strides keep clear of any cycle.
std::vector<Experts::Origin> origins_to_learn_from(const Experts& experts) {
  constexpr int kMostTrainingOrigins = 1700;
  const Grid& grid = experts.grid();
  const int day = grid.cells(kDay);
  const int oldest = grid.last() > 4 * day ? grid.last() - day : grid.last();  // The first day had no season.
  const double memory = std::max(4 * day, 200);
  const double growth = std::log1p(oldest / memory) / kMostTrainingOrigins;
  std::vector<Experts::Origin> origins;
  double age = 1;
  while (age <= oldest) {
    const int cell = grid.last() - static_cast<int>(age);
    if (known(grid.values[cell])) origins.push_back(experts.origin_at(cell));
    age += std::max(1.0, (age + memory) * growth);
  }
  std::ranges::reverse(origins);
  return origins;
}

// If the series has settled at a level that it had not come near before, a window that lies wholly
// at that level. A blend cannot learn this case, since its past holds no example of it.
std::optional<Experts::Window> window_since_shift(const Grid& grid, std::span<const Experts::Origin> past,
                                                  const Experts::Origin& present) {
  constexpr int kFewestCases = 30;
  constexpr float kBeyondUsual = 2.5F;  // A steady trend reaches 2.
  constexpr float kSteady = 0.25F;      // As a share of the shift.

  const int day = grid.cells(kDay);
  const auto levels_of = [&](const Experts::Origin& origin) -> const Experts::Levels& {
    return grid.last() > 2 * day ? origin.offsets[Experts::SmoothDay] : origin.levels;
  };
  Values earlier;
  for (const Experts::Origin& origin : past) {
    const float level = levels_of(origin)[Experts::Hour];
    if (origin.cell < grid.last() - std::min(day, grid.last() / 3) && known(level)) earlier.push_back(level);
  }
  if (size_of(earlier) < kFewestCases) return std::nullopt;
  const float usual = quantile_of(earlier, 0.5);
  for (float& level : earlier) level = std::abs(level - usual);

  const Experts::Levels& levels = levels_of(present);
  const float shift = std::abs(levels[Experts::Hour] - usual);
  if (!known(shift) || shift <= kBeyondUsual * quantile_of(earlier, 0.99)) return std::nullopt;
  int window = Experts::Minutes;
  while (window < Experts::Windows && std::abs(levels[window] - levels[Experts::Hour]) < kSteady * shift)
    ++window;
  if (window <= Experts::Hour) return std::nullopt;
  // A window that has only just reached the new level still lags it.
  return static_cast<Experts::Window>(std::max<int>(Experts::Hour, window - 2));
}

// How far points that come faster than the grid stray from their cell's mean, as a standard deviation.
float jitter_of(const Series& series) {
  constexpr int kLatest = 100;
  const double per_cell = 60 / to_seconds(spacing_of(series));
  if (per_cell < 1.5 || series.size() < 3) return 0;
  Values bends;
  for (int i = std::max(2, size_of(series) - kLatest); i < size_of(series); ++i)
    bends.push_back(
        static_cast<float>(std::abs(series[i].value - (2 * series[i - 1].value) + series[i - 2].value)));
  constexpr double kMedianBendOfUnitNoise = 1.65;
  return static_cast<float>(quantile_of(bends, 0.5) / kMedianBendOfUnitNoise * std::sqrt(1 - (1 / per_cell)));
}

struct Weighted {
  float value;
  float weight;
};

float weighted_quantile(const std::vector<Weighted>& sorted, double share) {
  double remaining = 0;
  for (const Weighted& item : sorted) remaining += share * item.weight;
  for (const Weighted& item : sorted) {
    remaining -= item.weight;
    if (remaining < 0) return item.value;
  }
  return sorted.back().value;
}

// Tukey's approximation of the standard normal quantile.
float normal_quantile(double share) {
  return static_cast<float>(4.91 * (std::pow(share, 0.14) - std::pow(1 - share, 0.14)));
}

}  // namespace

// All that a forecast at one lead needs.
struct Model::Lead {
  int cells = 1;
  Values shares;
  float mean_volatility = 0;
  float mean_spread = 0;
  float below = 0;  // The band's reach, in scales.
  float above = 0;

  // Errors are larger while the series is restless, and at times of day when the days differ.
  float scale(float volatility, float spread) const {
    const auto relative = [](float value, float mean) { return mean > 0 ? known_or(value / mean, 1) : 1; };
    return 0.5F + relative(volatility, mean_volatility) + relative(spread, mean_spread);
  }
};

Model::Model(const Series& series, const TimeZone& zone)
    : end_(series.back().time),
      never_negative_(std::ranges::all_of(series, [](const Point& point) { return point.value >= 0; })),
      jitter_(jitter_of(series)),
      experts_(experts_for(series, zone)),
      origins_(origins_to_learn_from(experts_)),
      present_(experts_.origin_at(grid().last())) {
  present_.since_shift = window_since_shift(grid(), origins_, present_);
}

float Model::day_spread(int origin, int target) const {
  return experts_.profiles().day_spread.seen_from(origin, target);
}

std::optional<Model::Lead> Model::fit_lead(int lead, double interval) const {
  auto replay = replay_forecasts(experts_, origins_, lead, &present_);
  if (!replay) return std::nullopt;

  // The first cases were forecast with next to nothing learned.
  const int first = size_of(replay->origins) / 3;
  Values volatilities;
  Values spreads;
  for (const Experts::Origin* origin : std::span(replay->origins).subspan(first)) {
    volatilities.push_back(origin->volatility);
    spreads.push_back(day_spread(origin->cell, origin->cell + lead));
  }
  Lead fit{lead, std::move(replay->shares), mean_of(volatilities), mean_of(spreads)};
  std::vector<Weighted> errors;
  for (size_t i = 0; i < spreads.size(); ++i) {
    // The far quantiles need more cases than the blend does, so they are weighed more evenly.
    errors.push_back({replay->errors[first + i] / fit.scale(volatilities[i], spreads[i]),
                      std::sqrt(replay->weights[first + i])});
  }
  std::ranges::sort(errors, {}, &Weighted::value);
  fit.below = std::max(0.0F, -weighted_quantile(errors, (1 - interval) / 2));
  fit.above = std::max(0.0F, weighted_quantile(errors, (1 + interval) / 2));
  return fit;
}

// Leads double, and those between take a mix of their neighbours.
std::vector<Model::Lead> Model::fit_leads(double farthest, double interval) const {
  std::vector<Lead> leads;
  for (int lead = 1; lead <= std::max(1, grid().last() / 3); lead *= 2) {
    auto fit = fit_lead(lead, interval);
    if (!fit) break;
    leads.push_back(std::move(*fit));
    if (lead >= farthest) break;
  }
  if (!leads.empty()) return leads;

  // With nothing to learn from, a random walk from the last value.
  Lead walk;
  experts_.guess(present_, present_.cell + 1, walk.shares);
  std::ranges::fill(walk.shares, 0.0F);
  walk.shares[Experts::LastValue] = 1;
  walk.below = walk.above = normal_quantile((1 + interval) / 2) * present_.volatility / 2;
  return {walk};
}

std::vector<Band> Model::forecast(Duration step, size_t count, double interval) const {
  const double cells_per_row = to_seconds(step) / to_seconds(grid().step);
  const std::vector<Lead> leads = fit_leads(cells_per_row * static_cast<double>(count), interval);
  const double noise = jitter_ * normal_quantile((1 + interval) / 2);

  std::vector<Band> bands;
  Values guesses;
  size_t next = 0;
  for (size_t row = 1; row <= count; ++row) {
    const Time time = end_ + step * static_cast<int64_t>(row);
    const double ahead = std::max(1.0, cells_per_row * static_cast<double>(row));
    while (next + 1 < leads.size() && leads[next].cells < ahead) ++next;
    const Lead& near = leads[next == 0 ? 0 : next - 1];
    const Lead& far = leads[next];
    const double share = next == 0 ? 1 : std::min(1.0, (ahead - near.cells) / (far.cells - near.cells));

    const double position = std::min(grid().position(time), 1e9);
    const int cell = static_cast<int>(std::floor(position));
    const auto median_at = [&](int target) {
      experts_.guess(present_, target, guesses);
      return std::lerp(dot(near.shares, guesses), dot(far.shares, guesses), share);
    };
    const double median = std::lerp(median_at(cell), median_at(cell + 1), position - cell);

    const float spread = day_spread(present_.cell, cell);
    // Beyond the leads that the history could test, uncertainty grows as in a random walk.
    const double growth = std::sqrt(std::max(1.0, ahead / far.cells));
    const auto reach = [&](float Lead::* side) {
      return std::hypot(noise, growth * std::lerp(near.*side * near.scale(present_.volatility, spread),
                                                  far.*side * far.scale(present_.volatility, spread), share));
    };
    const auto possible = [&](double value) { return never_negative_ ? std::max(0.0, value) : value; };
    bands.push_back({time, possible(median - reach(&Lead::below)), possible(median),
                     possible(median + reach(&Lead::above))});
  }
  return bands;
}

std::optional<ErrorScore> Model::score(Duration lead) const {
  const auto replay = replay_forecasts(experts_, origins_, grid().cells(lead));
  return replay ? std::optional(replay->score) : std::nullopt;
}

std::vector<Duration> Model::seasons() const {
  constexpr int kFewestCases = 8;
  constexpr double kClearGain = 0.9;

  // Each view is set at the level of the last day, so that only its shape is judged.
  const auto flat = [](const Experts::Origin& origin) { return origin.levels[Experts::Day]; };
  const auto shaped = [&](Experts::Shape shape) {
    return [this, shape](const Experts::Origin& origin) {
      return experts_.shapes_at(origin.cell, origin.cell)[shape] + origin.offsets[shape][Experts::Day];
    };
  };
  const auto beats = [&](auto view, auto rival) {
    double error = 0;
    double rival_error = 0;
    int count = 0;
    for (const Experts::Origin& origin : origins_) {
      if (!known(view(origin)) || !known(rival(origin))) continue;
      error += std::abs(grid().values[origin.cell] - view(origin));
      rival_error += std::abs(grid().values[origin.cell] - rival(origin));
      ++count;
    }
    return count >= kFewestCases && error < kClearGain * rival_error;
  };

  const auto day = shaped(Experts::SmoothDay);
  const auto cycle = shaped(Experts::Cycle);
  const bool cycle_alone = beats(cycle, flat) && !beats(day, cycle);
  std::vector<Duration> seasons;
  if (cycle_alone || beats(shaped(Experts::DayAndCycle), day))
    seasons.push_back(experts_.profiles().cycle.period * grid().step);
  if (!cycle_alone && grid().step < kDay && beats(day, flat)) seasons.push_back(kDay);
  if (beats(shaped(Experts::Week), day)) seasons.push_back(kWeek);
  std::ranges::sort(seasons);
  return seasons;
}

}  // namespace headroom::forecast
