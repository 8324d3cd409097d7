#pragma once

#include <string>

#include <gtest/gtest.h>

#include "forecast/predictor.h"
#include "tests/support/hpa_rig.h"

namespace headroom::test {

constexpr const char* kEnabled = "headroom.dev/predictive: enabled, headroom.dev/lead-time: 10m";

// Two cores, and ten from 10:00 to 12:00. The tests begin at 09:00.
inline double daily_rush(Time time) {
  const Duration of_day = time.time_since_epoch() % 24h;
  return of_day >= 10h && of_day < 12h ? 10 : 2;
}

inline kube::LoadHistory past_of(Duration span) {
  forecast::Predictor predictor;
  for (Time time = kNow - span; time < kNow; time += 1min) predictor.observe({time, daily_rush(time)});
  return {.meta = {{"shop", "deployment-web"}}, .saved = kNow, .series = {{"cpu", predictor.save()}}};
}

class Prediction : public testing::Test, public HpaRig {
 protected:
  void start(const std::string& annotations, const std::string& spec = "") {
    set_replicas("web", 4);
    apply(make_hpa("web", "metrics: [" + cpu_metric(50) + "], " + spec, annotations));
    restart();
  }

  void run_until(Duration since_start) {
    while (loop.uptime() < since_start) {
      cores = daily_rush(loop.now());
      loop.run_for(15s);
    }
  }

  std::string state() const { return condition(hpa(), "PredictiveScaling"); }
  const kube::LoadHistory& stored() const { return *cluster.load_histories.find({"shop", "deployment-web"}); }
};

}  // namespace headroom::test
