#include "bench/scale/past.h"

#include <cmath>
#include <numbers>
#include <random>

#include "base/formats/json_writer.h"
#include "forecast/predictor.h"
#include "vpa/decision/hpa_target.h"
#include "vpa/recommender/usage.h"

namespace headroom::bench {

Past::Past(const std::vector<std::string>& containers, int replicas, double cores, double bytes, Time now)
    : usage_{.saved = now}, load_{.saved = now} {
  std::mt19937 random(1);
  std::uniform_real_distribution noise(0.94, 1.0);
  vpa::UsageStats usage;
  vpa::ReplicaState replica;
  vpa::HourlyDemand demand;
  forecast::Predictor predictor;
  for (Time time = now - (90 * 24h); time < now; time += 1min) {
    const double days_ago = to_seconds(now - time) / to_seconds(24h);
    const double level = (0.7 + (0.3 * std::cos(2 * std::numbers::pi * days_ago))) * noise(random);
    const double pod_cores = level * cores * static_cast<double>(containers.size());
    usage.add({time, level * cores, bytes * noise(random)}, replica);
    demand.add(time, pod_cores, replicas);
    predictor.observe({time, pod_cores * replicas});
  }
  for (const std::string& name : containers) usage_.containers[name] = usage.save();
  usage_.demand["cpu"] = demand.hours();
  load_.series["cpu"] = predictor.save();
}

std::string Past::usage_of(const kube::ObjectKey& deployment, Duration saved_ago) const {
  kube::UsageHistory history = usage_;
  history.meta.key = deployment;
  history.workload = "Deployment/" + deployment.name;
  history.saved -= saved_ago;
  return to_text(kube::encode_usage_history(history));
}

std::string Past::load_of(const kube::ObjectKey& deployment) const {
  kube::LoadHistory history = load_;
  history.meta.key = {deployment.ns, kube::load_history_name({"apps/v1", "Deployment", deployment.name})};
  return to_text(kube::encode_load_history(history));
}

}  // namespace headroom::bench
