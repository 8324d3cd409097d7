#include "bench/scale/past.h"

#include <cmath>
#include <numbers>
#include <random>

#include "base/formats/json_writer.h"
#include "base/text/text.h"
#include "forecast/predictor.h"
#include "history/workload_format.h"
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
    const double memory = bytes * noise(random);
    usage.add({time, level * cores, memory}, replica);
    demand.add(time, pod_cores, replicas);
    predictor.observe({time, pod_cores * replicas});
    const double count = static_cast<double>(containers.size()) * replicas;
    series_.record(time, {.used = Resources{pod_cores * replicas, memory * count},
                          .measured = replicas,
                          .requested = Resources{2 * cores * count, count * (1 << 30)},
                          .pods = replicas,
                          .running = replicas,
                          .wants_peaks = true});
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

std::string Past::series_of(const kube::ObjectKey& secret,
                            const std::vector<kube::ObjectKey>& deployments) const {
  std::string content;
  for (const kube::ObjectKey& key : deployments)
    content += history::encode_workload({key.ns, "Deployment", key.name}, {}, series_);
  return to_text({{"apiVersion", "v1"},
                  {"kind", "Secret"},
                  {"metadata", {{"name", secret.name}, {"namespace", secret.ns}}},
                  {"type", "headroom.dev/history"},
                  {"data", {{"workloads", base64_encode(history::kWorkloadsEnvelope.seal(content))}}}});
}

}  // namespace headroom::bench
