#include "forecast/model.h"

#include "forecast/blend.h"
#include "forecast/cycle.h"

namespace headroom::forecast {
namespace {

constexpr int kFewestCases = 8;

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

// Tukey's approximation of the standard normal quantile.
float normal_quantile(double share) {
  return static_cast<float>(4.91 * (std::pow(share, 0.14) - std::pow(1 - share, 0.14)));
}

}  // namespace

// Past forecasts at one lead.
struct Model::Trial {
  Cases cases;
  std::vector<const Experts::Origin*> origins;
  Blend blend;
  Score score;
  int best_rule = 0;
};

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
      grid_(series, step_for(spacing_of(series)), zone),
      cycle_(find_cycle(grid_)),
      experts_(grid_, cycle_) {
  // Origins thin out with age, which weighs recent errors more. Uneven strides keep clear of any cycle.
  const int oldest = grid_.last() - (grid_.last() > 4 * grid_.cells(kDay) ? grid_.cells(kDay) : 0);
  const double memory = std::max<double>(4 * grid_.cells(kDay), 200);
  const double growth = std::log1p(oldest / memory) / 1500;
  for (double age = 1; age <= oldest; age += std::max(1.0, (age + memory) * growth)) {
    const int cell = grid_.last() - static_cast<int>(age);
    if (known(grid_.values[cell])) origins_.push_back(experts_.origin_at(cell));
  }
  std::ranges::reverse(origins_);
}

float Model::day_spread(int origin, int target) const {
  return experts_.profiles().day_spread.seen_from(origin, target);
}

Model::Trial Model::try_lead(int lead) const {
  Trial trial;
  std::vector<int> learned;
  Values guesses;
  int complete = 0;
  for (const Experts::Origin& origin : origins_) {
    const int target = origin.cell + lead;
    if (!known(at(grid_.values, target))) continue;
    experts_.guess(origin, target, guesses);
    const auto age = static_cast<float>(grid_.last() - target);
    const auto memory = static_cast<float>(30 * lead + 1 * grid_.cells(kDay));
    trial.cases.add(guesses, grid_.values[target], 1 / (1 + age / memory));
    trial.origins.push_back(&origin);
    while (trial.origins[complete]->cell + lead <= origin.cell) ++complete;
    learned.push_back(complete);
  }
  const Cases& cases = trial.cases;
  if (cases.count() < kFewestCases) return {};
  trial.blend = fit_blend(cases, learned, Experts::kUnblended, Experts::LastValue);

  std::array<double, Experts::Rules> rule_errors{};
  double total = 0;
  for (int i = cases.count() / 2; i < cases.count(); ++i) {
    const double weight = cases.weights[i];
    for (int rule = 0; rule < Experts::Rules; ++rule)
      rule_errors[rule] += weight * std::abs(cases.outcomes[i] - cases.row(i)[rule]);
    trial.score.error += weight * std::abs(trial.blend.errors[i]);
    trial.score.size += weight * std::abs(cases.outcomes[i]);
    total += weight;
  }
  trial.best_rule = static_cast<int>(std::ranges::min_element(rule_errors) - rule_errors.begin());
  trial.score = {trial.score.error / total, rule_errors[trial.best_rule] / total, trial.score.size / total};
  return trial;
}

Model::Lead Model::fit_lead(int lead, double interval) const {
  Trial trial = try_lead(lead);
  const Cases& cases = trial.cases;
  if (cases.count() == 0) return {};
  if (trial.score.best_rule_error < 0.7F * trial.score.error) {
    std::ranges::fill(trial.blend.shares, 0.0F);
    trial.blend.shares[trial.best_rule] = 1;
    for (int i = 0; i < cases.count(); ++i)
      trial.blend.errors[i] = cases.outcomes[i] - cases.row(i)[trial.best_rule];
  }

  // The first cases were forecast with next to nothing learned.
  Values volatilities;
  Values spreads;
  Values errors;
  for (int i = cases.count() / 3; i < cases.count(); ++i) {
    const Experts::Origin& origin = *trial.origins[i];
    volatilities.push_back(origin.volatility);
    spreads.push_back(day_spread(origin.cell, origin.cell + lead));
    errors.push_back(trial.blend.errors[i]);
  }
  Lead fit{lead, std::move(trial.blend.shares), RangeMeans(volatilities).between(0, size_of(errors)),
           RangeMeans(spreads).between(0, size_of(errors))};
  for (size_t i = 0; i < errors.size(); ++i) errors[i] /= fit.scale(volatilities[i], spreads[i]);
  fit.below = std::max(0.0F, -quantile_of(errors, (1 - interval) / 2));
  fit.above = std::max(0.0F, quantile_of(errors, (1 + interval) / 2));
  return fit;
}

// Leads about double, and those between take a mix of their neighbours.
std::vector<Model::Lead> Model::fit_leads(double farthest, double interval) const {
  std::vector<Lead> leads;
  for (int lead = 1; lead <= std::max(1, grid_.last() / 3); lead *= 2) {
    Lead fit = fit_lead(lead, interval);
    if (fit.shares.empty()) break;
    leads.push_back(std::move(fit));
    if (lead >= farthest) break;
  }
  if (!leads.empty()) return leads;

  // With nothing to learn from, a random walk from the last value.
  const Experts::Origin now = experts_.origin_at(grid_.last());
  Lead walk;
  experts_.guess(now, now.cell + 1, walk.shares);
  std::ranges::fill(walk.shares, 0.0F);
  walk.shares[Experts::LastValue] = 1;
  walk.below = walk.above = normal_quantile((1 + interval) / 2) * now.volatility / 2;
  return {walk};
}

std::vector<Band> Model::forecast(Duration step, size_t count, double interval) const {
  const double cells_per_row = to_seconds(step) / to_seconds(grid_.step);
  const std::vector<Lead> leads = fit_leads(cells_per_row * static_cast<double>(count), interval);
  const Experts::Origin now = experts_.origin_at(grid_.last());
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

    const double position = std::min(grid_.position(time), 1e9);
    const int cell = static_cast<int>(std::floor(position));
    const auto median_at = [&](int target) {
      experts_.guess(now, target, guesses);
      return std::lerp(dot(near.shares, guesses), dot(far.shares, guesses), share);
    };
    const double median = std::lerp(median_at(cell), median_at(cell + 1), position - cell);

    const float spread = day_spread(now.cell, cell);
    // Beyond the leads that the history could test, doubt grows as in a random walk.
    const double growth = std::sqrt(std::max(1.0, ahead / far.cells));
    const auto reach = [&](float Lead::* side) {
      return std::hypot(noise, growth * std::lerp(near.*side * near.scale(now.volatility, spread),
                                                  far.*side * far.scale(now.volatility, spread), share));
    };
    const auto possible = [&](double value) { return never_negative_ ? std::max(0.0, value) : value; };
    bands.push_back({time, possible(median - reach(&Lead::below)), possible(median),
                     possible(median + reach(&Lead::above))});
  }
  return bands;
}

std::optional<Model::Score> Model::score(Duration lead) const {
  const Trial trial = try_lead(grid_.cells(lead));
  return trial.cases.count() == 0 ? std::nullopt : std::optional(trial.score);
}

std::vector<Duration> Model::seasons() const {
  std::vector<Duration> seasons;
  if (cycle_) seasons.push_back(*cycle_ * grid_.step);
  // A season counts if it explains the last days clearly better than the shorter view does.
  const Profiles& profiles = experts_.profiles();
  const auto gains = [&](const Profile& profile, auto rival) {
    double with = 0;
    double without = 0;
    int count = 0;
    for (const Experts::Origin& origin : origins_) {
      const float value = grid_.values[origin.cell];
      if (!known(profile.values[origin.cell] + rival(origin))) continue;
      with += std::abs(value - profile.values[origin.cell]);
      without += std::abs(value - rival(origin));
      ++count;
    }
    return count >= kFewestCases && with < 0.85 * without;
  };
  if (grid_.step < kDay &&
      gains(profiles.smooth_day, [](const Experts::Origin& origin) { return origin.levels.back(); }))
    seasons.push_back(kDay);
  if (gains(profiles.week,
            [&](const Experts::Origin& origin) { return profiles.smooth_day.values[origin.cell]; }))
    seasons.push_back(kWeek);
  std::ranges::sort(seasons);
  return seasons;
}

}  // namespace headroom::forecast
