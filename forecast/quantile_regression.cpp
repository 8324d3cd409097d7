#include "forecast/quantile_regression.h"

#include <Eigen/Cholesky>

namespace headroom::forecast {

// Hunter and Lange's majorisation: each pass is a least-squares fit that lowers the quantile loss.
Values fit_quantile(const Cases& cases, double quantile) {
  using Eigen::MatrixXf;
  using Eigen::VectorXf;
  const Eigen::Map<const MatrixXf> inputs(cases.inputs.data(), cases.width, cases.count());
  const Eigen::Map<const VectorXf> outcomes(cases.outcomes.data(), cases.count());
  const Eigen::Map<const VectorXf> weights(cases.weights.data(), cases.count());

  const float size = outcomes.cwiseAbs().mean();
  if (!(size > 0)) return Values(cases.width);
  const auto above = static_cast<float>(quantile);
  VectorXf coefficients = VectorXf::Zero(cases.width);
  MatrixXf scaled(cases.width, cases.count());
  for (int pass = 0; pass < 10; ++pass) {
    const Eigen::ArrayXf misses = outcomes - inputs.transpose() * coefficients;
    const float floor = size * std::max<float>(0.05F, std::ldexp(1.0F, -pass));
    const Eigen::ArrayXf pull =
        weights.array() * (misses > 0).select(above, Eigen::ArrayXf::Constant(misses.size(), 1 - above)) /
        misses.abs().max(floor);
    scaled = inputs * pull.sqrt().matrix().asDiagonal();
    MatrixXf products = MatrixXf::Zero(cases.width, cases.width);
    products.selfadjointView<Eigen::Lower>().rankUpdate(scaled);
    products.diagonal() *= 1 + 0.001F;
    products.diagonal().array() += size * 1;
    coefficients = products.ldlt().solve(inputs * (pull * outcomes.array()).matrix());
  }
  return {coefficients.begin(), coefficients.end()};
}

}  // namespace headroom::forecast
