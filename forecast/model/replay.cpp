#include <Eigen/Core>

#include "forecast/model/model.h"

namespace headroom::forecast {
namespace {

using Eigen::MatrixXf;
using Eigen::VectorXf;

constexpr int kStages = 24;
constexpr int kFinalPasses = 3;
constexpr float kRidge = 0.01F;  // Prefers a spread over guesses that did alike.
constexpr int kFewestTrials = 8;
// The best of several rules in hindsight owes something to luck, so it must win by a margin.
constexpr double kClearWin = 0.7;

// Minimises shares' * products * shares by moving weight from the worst guess in use to the best.
void descend(MatrixXf products, VectorXf& shares, int moves) {
  products = products.selfadjointView<Eigen::Lower>();
  products.diagonal() *= 1 + kRidge;
  VectorXf slopes = products * shares;
  for (int move = 0; move < moves; ++move) {
    Eigen::Index to = 0;
    slopes.minCoeff(&to);
    Eigen::Index from = to;
    float best_gain = 0;
    float best_amount = 0;
    for (Eigen::Index i = 0; i < shares.size(); ++i) {
      if (shares[i] <= 0) continue;
      const float slope = slopes[i] - slopes[to];
      const float curve = products(i, i) + products(to, to) - (2 * products(i, to));
      const float amount = curve > 0 ? std::min(shares[i], slope / curve) : shares[i];
      const float gain = amount * ((2 * slope) - (amount * curve));
      if (gain > best_gain) std::tie(from, best_gain, best_amount) = std::tuple(i, gain, amount);
    }
    if (best_gain <= 1e-6F * slopes[to] || from == to) return;
    shares[from] -= best_amount;
    shares[to] += best_amount;
    slopes += best_amount * (products.col(to) - products.col(from));
  }
}

// Squared misses, each divided by the size of the mix's own, add up to the mix's absolute error.
void add_products(const Eigen::Ref<const MatrixXf>& misses, const Eigen::Ref<const VectorXf>& weights,
                  const VectorXf& shares, MatrixXf& products) {
  const VectorXf sizes = (misses.transpose() * shares).cwiseAbs();
  // Without a floor, one exact hit would outweigh all other cases.
  const float floor = (0.1F * sizes.mean()) + (1e-4F * misses.cwiseAbs().mean()) + 1e-30F;
  const MatrixXf scaled = misses * (weights.array() / sizes.array().max(floor)).sqrt().matrix().asDiagonal();
  products.selfadjointView<Eigen::Lower>().rankUpdate(scaled);
}

// `learned[i]` is how many cases had an outcome at the origin of case i. The last value gets the whole share
// until something is learned.
void fit_blend(const TrainingSet& cases, std::span<const int> learned, Replay& replay) {
  const int count = cases.count();
  const int width = cases.width - Experts::kUnblended;
  const Eigen::Map<const MatrixXf> guesses(cases.inputs.data(), cases.width, count);
  const Eigen::Map<const VectorXf> outcomes(cases.outcomes.data(), count);
  const Eigen::Map<const VectorXf> weights(cases.weights.data(), count);
  const MatrixXf misses = (-guesses.bottomRows(width)).rowwise() + outcomes.transpose();

  // Learn in order, and keep each stage's shares to score the cases that came after it.
  const int stage_size = (count / kStages) + 1;
  VectorXf shares = VectorXf::Unit(width, Experts::LastValue - Experts::kUnblended);
  std::vector<VectorXf> stages{shares};
  MatrixXf products = MatrixXf::Zero(width, width);
  for (int first = 0; first < count; first += stage_size) {
    const int size = std::min(stage_size, count - first);
    add_products(misses.middleCols(first, size), weights.segment(first, size), shares, products);
    descend(products, shares, 30);
    stages.push_back(shares);
  }
  replay.errors.resize(count);
  for (int i = 0; i < count; ++i) replay.errors[i] = misses.col(i).dot(stages[learned[i] / stage_size]);

  // The early stages were weighed by poor mixes, so weigh them again.
  for (int pass = 0; pass < kFinalPasses; ++pass) {
    products.setZero();
    add_products(misses, weights, shares, products);
    descend(products, shares, 100);
  }
  replay.shares.resize(cases.width);
  std::ranges::copy(shares, replay.shares.begin() + Experts::kUnblended);
}

// One situation is like another if the experts disagree in the same way. From 1 down to nearly 0.
float likeness(std::span<const float> a, std::span<const float> b, float sharpness) {
  float distance = 0;
  float size = 0;
  for (size_t i = Experts::kUnblended; i < a.size(); ++i) {
    const float in_a = a[i] - a[Experts::kRecentLevel];
    const float in_b = b[i] - b[Experts::kRecentLevel];
    distance += std::abs(in_a - in_b);
    size += std::abs(in_a) + std::abs(in_b);
  }
  return size > 0 ? std::exp(-sharpness * distance / size) : 1;
}

// Over the later half of the cases, when the blend has had something to learn from.
double mean_size(const TrainingSet& cases, auto of_case) {
  double sum = 0;
  double total = 0;
  for (int i = cases.count() / 2; i < cases.count(); ++i) {
    sum += cases.weights[i] * std::abs(of_case(i));
    total += cases.weights[i];
  }
  return sum / total;
}

void score_beside_rules(const TrainingSet& cases, Replay& replay) {
  const auto miss = [&](int rule, int i) { return cases.outcomes[i] - cases.row(i)[rule]; };
  std::array<double, Experts::Rules> errors{};
  for (int rule = 0; rule < Experts::Rules; ++rule)
    errors[rule] = mean_size(cases, [&](int i) { return miss(rule, i); });
  const auto best = static_cast<int>(std::ranges::min_element(errors) - errors.begin());
  replay.score = {mean_size(cases, [&](int i) { return replay.errors[i]; }), errors[best],
                  mean_size(cases, [&](int i) { return cases.outcomes[i]; })};

  if (replay.score.best_rule_error >= kClearWin * replay.score.error) return;
  std::ranges::fill(replay.shares, 0.0F);
  replay.shares[best] = 1;
  for (int i = 0; i < cases.count(); ++i) replay.errors[i] = miss(best, i);
}

}  // namespace

std::optional<Replay> replay_forecasts(const Experts& experts, std::span<const Experts::Origin> origins,
                                       int lead, const Experts::Origin* present) {
  const Grid& grid = experts.grid();
  // A longer lead has fewer independent cases in a day, so it needs a longer memory.
  const auto memory = static_cast<float>((30 * lead) + grid.cells(kDay));
  // It also leaves less room to be choosy about them.
  const float independent_cases = static_cast<float>(grid.last() + 1) / static_cast<float>(lead);
  const float sharpness = std::clamp(2 * std::log(independent_cases / 10), 0.0F, 9.0F);

  // A blend also serves the leads around its own, so it must not rest on what happens to hold at just one.
  const auto leads =
      std::to_array({lead, lead - (lead / 3), lead + (lead / 2), lead - (lead / 6), lead + (lead / 4)});
  std::array<Values, leads.size()> present_guesses;
  for (size_t i = 0; present != nullptr && i < leads.size(); ++i)
    experts.guess(*present, present->cell + leads[i], present_guesses[i]);

  Replay replay;
  TrainingSet cases;
  std::vector<int> learned;
  Values guesses;
  int complete = 0;
  for (size_t i = 0; i < origins.size(); ++i) {
    const Experts::Origin& origin = origins[i];
    const int target = origin.cell + leads[i % leads.size()];
    if (!known(at(grid.values, target))) continue;
    experts.guess(origin, target, guesses);
    const float recency = memory / (memory + static_cast<float>(grid.last() - target));
    cases.add(
        guesses, grid.values[target],
        recency * (present == nullptr ? 1 : likeness(guesses, present_guesses[i % leads.size()], sharpness)));
    replay.origins.push_back(&origin);
    while (replay.origins[complete]->cell + std::ranges::max(leads) <= origin.cell) ++complete;
    learned.push_back(complete);
  }
  if (cases.count() < kFewestTrials) return std::nullopt;
  fit_blend(cases, learned, replay);
  score_beside_rules(cases, replay);
  replay.weights = std::move(cases.weights);
  return replay;
}

}  // namespace headroom::forecast
