#pragma once

#include "hpa/controller.h"
#include "metrics-adapter/provider.h"

namespace headroom::hpa {

// Serves the controller's forecasts as external metrics, so that the stock controller can scale on them.
class ForecastProvider final : public metrics::Provider {
 public:
  ForecastProvider(const Loop& loop, const Controller& controller) : loop_(loop), controller_(controller) {}

  void list_metrics(std::set<metrics::MetricInfo>& available_metrics) const override;
  Support support(const metrics::MetricQuery& query) const override;
  void ask(const metrics::MetricQuery& query, Callback<metrics::MetricValues> done) override {
    done(answer(query));
  }

 private:
  Result<metrics::MetricValues> answer(const metrics::MetricQuery& query) const;

  const Loop& loop_;
  const Controller& controller_;
};

}  // namespace headroom::hpa
