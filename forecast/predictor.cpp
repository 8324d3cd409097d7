#include "forecast/predictor.h"

#include "forecast/history.h"
#include "forecast/model.h"
#include "forecast/peak_tracker.h"
#include "forecast/stored_format.h"

namespace headroom::forecast {
namespace {

constexpr Duration kLeastHistory = 1h;
constexpr int kFewestSteps = 12;
constexpr Duration kScoredLead = 10min;
constexpr double kPoorSkill = 2;
constexpr double kPoorError = 1;  // Forecasting zero would do as well.
constexpr size_t kMostPeakTrackers = 2;

Standing assess(const History& history, const TimeZone& zone) {
  const Series series = history.all();
  Standing standing{.history_needed = std::max(kLeastHistory, kFewestSteps * step_for(spacing_of(series)))};
  const Model model(series, zone);
  const auto score = model.score(kScoredLead);
  if (!score) return standing;
  // Below a thousandth of the values, an error is as good as none.
  const double negligible = (score->size / 1000) + std::numeric_limits<double>::min();
  standing.error = score->error / std::max(score->size, negligible);
  standing.skill = (score->error + negligible) / (score->best_rule_error + negligible);
  standing.seasons = model.seasons();
  // On a load that repeats exactly, a simple rule is perfect, and being many times worse than that is
  // harmless.
  constexpr double kHarmlessError = 0.1;
  const bool poor = standing.error > (standing.skill > kPoorSkill ? kHarmlessError : kPoorError);
  standing.verdict = poor ? Standing::Verdict::Poor : Standing::Verdict::Good;
  return standing;
}

}  // namespace

struct Predictor::State {
  TimeZone zone;
  History history;
  Standing standing{.history_needed = kLeastHistory};
  Time standing_expires = Time::min();
  std::vector<PeakTracker> peaks;
};

Predictor::Predictor(TimeZone zone) : state_(std::make_unique<State>()) {
  state_->zone = std::move(zone);
}

Predictor::Predictor(const Predictor& other) : state_(std::make_unique<State>(*other.state_)) {}

Predictor& Predictor::operator=(const Predictor& other) {
  if (this != &other) state_ = std::make_unique<State>(*other.state_);
  return *this;
}

Predictor::Predictor(Predictor&&) noexcept = default;
Predictor& Predictor::operator=(Predictor&&) noexcept = default;
Predictor::~Predictor() = default;

void Predictor::observe(Point point) {
  state_->history.add(point);
}

void Predictor::observe(const Series& series) {
  for (const Point& point : series) observe(point);
}

void Predictor::set_zone(TimeZone zone) {
  if (zone == state_->zone) return;
  state_->zone = std::move(zone);
  state_->standing_expires = Time::min();
  state_->peaks.clear();
}

std::optional<Point> Predictor::last() const {
  return state_->history.last();
}

Standing Predictor::standing() {
  State& state = *state_;
  if (const auto point = last(); point && point->time >= state.standing_expires) {
    state.standing = assess(state.history, state.zone);
    const bool good = state.standing.verdict == Standing::Verdict::Good;
    state.standing_expires = point->time + lifetime_of_fit(state.history, good ? 12h : 2h);
  }
  Standing standing = state.standing;
  standing.history = state.history.span();
  if (standing.history < standing.history_needed) standing.verdict = Standing::Verdict::ShortHistory;
  return standing;
}

std::vector<Band> Predictor::forecast(Duration step, size_t count, double interval) const {
  if (!last() || step <= 0s) return {};
  return Model(state_->history.all(), state_->zone).forecast(step, count, std::clamp(interval, 0.0, 1.0));
}

std::optional<Peak> Predictor::peak(Duration lead, double quantile) {
  if (!last()) return std::nullopt;
  // A learned lead time moves a little with every pod, which is not worth a fit.
  lead = std::chrono::ceil<std::chrono::minutes>(std::clamp<Duration>(lead, 1min, kWeek));
  quantile = std::clamp(quantile, 0.001, 0.999);

  auto& trackers = state_->peaks;
  auto tracker =
      std::ranges::find_if(trackers, [&](const PeakTracker& t) { return t.answers(lead, quantile); });
  if (tracker == trackers.end()) {
    if (trackers.size() == kMostPeakTrackers) trackers.erase(trackers.begin());
    tracker = trackers.emplace(trackers.end(), lead, quantile);
  }
  return tracker->peak(state_->history, state_->zone);
}

std::string Predictor::save(size_t most_bytes) const {
  return encode(state_->history.all(), most_bytes);
}

Result<Predictor> Predictor::restore(std::string_view saved, TimeZone zone) {
  const auto series = decode(saved);
  if (!series) return fail(series.error());
  Predictor predictor(std::move(zone));
  predictor.observe(*series);
  return predictor;
}

bool Predictor::is_from_newer_version(std::string_view saved) {
  return has_newer_version(saved);
}

}  // namespace headroom::forecast
