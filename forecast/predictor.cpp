#include "forecast/predictor.h"

#include "forecast/history.h"
#include "forecast/model.h"
#include "forecast/peak_model.h"
#include "forecast/stored_format.h"

namespace headroom::forecast {
namespace {

constexpr Duration kLeastHistory = 1h;
constexpr int kFewestSteps = 12;
constexpr Duration kScoredLead = 10min;
constexpr size_t kMostPeakModels = 2;

// A young history changes fast, and is cheap to fit.
Duration lifetime_of_fit(const History& history, Duration longest) {
  return std::clamp<Duration>(history.span() / 8, 5min, longest);
}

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
  standing.verdict = standing.skill > 1.5 ? Standing::Verdict::Poor : Standing::Verdict::Good;
  return standing;
}

struct PeakFit {
  Duration lead;
  double quantile;
  Time expires;
  PeakModel model;
};

}  // namespace

struct Predictor::State {
  TimeZone zone;
  History history;
  Standing standing{.history_needed = kLeastHistory};
  Time standing_expires = Time::min();
  std::vector<PeakFit> peaks;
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
    state.standing_expires = point->time + lifetime_of_fit(state.history, 12h);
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
  const auto point = last();
  if (!point) return std::nullopt;
  // A learned lead time moves a little with every pod, which is not worth a fit.
  lead = std::chrono::ceil<std::chrono::minutes>(std::clamp<Duration>(lead, 1min, kWeek));
  quantile = std::clamp(quantile, 0.001, 0.999);

  auto& fits = state_->peaks;
  std::erase_if(fits, [&](const PeakFit& fit) { return point->time >= fit.expires; });
  auto fit =
      std::ranges::find_if(fits, [&](const PeakFit& f) { return f.lead == lead && f.quantile == quantile; });
  if (fit == fits.end()) {
    if (fits.size() == kMostPeakModels) fits.erase(fits.begin());
    const Duration lifetime = lifetime_of_fit(state_->history, 6h);
    fit = fits.insert(fits.end(), {lead, quantile, point->time + lifetime,
                                   PeakModel(state_->history, state_->zone, lead, quantile, lifetime)});
  }
  return fit->model.predict(state_->history);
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

}  // namespace headroom::forecast
