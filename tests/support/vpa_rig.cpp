#include "tests/support/vpa_rig.h"

#include "base/formats/json_writer.h"
#include "base/http/message.h"
#include "base/log.h"
#include "tests/support/mirror.h"

namespace headroom::test {

kube::VerticalAutoscaler make_vpa(const std::string& name, const std::string& spec,
                                  const std::string& status) {
  return from_yaml(fmt::format(R"(
metadata: {{name: {0}, uid: {0}, namespace: shop}}
spec: {{<<: {{targetRef: {{apiVersion: apps/v1, kind: Deployment, name: {0}}}}}, {1}}}
status: {{recommendation: {{containerRecommendations: [{2}]}}}})",
                               name, spec, status),
                   kube::decode_vertical_autoscaler);
}

std::string recommends(const std::string& target, const std::string& lower, const std::string& upper,
                       const std::string& container) {
  return fmt::format("{{containerName: {}, target: {{{}}}, lowerBound: {{{}}}, upperBound: {{{}}}}},",
                     container, target, lower.empty() ? target : lower, upper.empty() ? target : upper);
}

std::string sizes(const kube::PodShape& shape) {
  const auto pair = [](const kube::ResourceList& amounts) {
    const auto text = [&](const char* resource) {
      const auto amount = kube::amount_of(amounts, resource);
      return amount ? kube::amount_text(resource, *amount) : "-";
    };
    return " " + text("cpu") + "/" + text("memory");
  };
  std::vector<std::string> parts;
  for (const kube::Container* container : kube::lasting_containers(shape))
    parts.push_back(container->name + pair(container->requests) +
                    (container->limits.empty() ? "" : pair(container->limits)));
  return join(parts, ", ");
}

vpa::UsageStats steady_days(int days, double cpu, double memory) {
  vpa::UsageStats usage;
  vpa::ReplicaState replica;
  for (Time time = kNow - (days * 24h); time < kNow; time += 5min) usage.add({time, cpu, memory}, replica);
  return usage;
}

VpaRig::VpaRig() {
  log::configure(log::Level::Error, log::Format::Text);
  server.kubelet_answer = [this](const kube::Pod& /*pod*/) { return kubelet_answer; };
  server.mutate = [this](kube::Pod& pod) {
    if (process->controller && has_webhook && webhook_answers) process->controller->size_new_pod(pod);
  };
  start_process();
  cluster.nodes.put(make_node("a", "cpu: 64, memory: 256Gi"));
}

void VpaRig::deploy(const std::string& name, int replicas, const std::string& pod_spec) {
  kube::Pod& pod = templates_[name] = make_pod(name, pod_spec, "pod-template-hash: abc, app: " + name);
  pod.meta.controller = kube::Reference{"apps/v1", "ReplicaSet", name + "-abc"};
  pod.node_name = "a";
  cluster.scales_of({"apps/v1", "Deployment"})
      ->put({{{"shop", name}, name}, replicas, replicas, selector("app=" + name)});
  for (const kube::PodPtr& old : pods(name)) cluster.pods.erase(old->meta.key);
  for (int i = 0; i < replicas; ++i) make_ready(*create_pod(name));
}

void VpaRig::apply(kube::VerticalAutoscaler vpa) {
  const auto old = cluster.vpas.find(vpa.meta.key);
  if (old && vpa.status.recommendation.empty())
    std::tie(vpa.status, vpa.rationale) = std::tie(old->status, old->rationale);
  if (old) vpa.safeguards = old->safeguards;
  vpa.meta.generation = old ? old->meta.generation + 1 : 1;
  server.store(cluster.vpas, std::move(vpa));
}

void VpaRig::start_process() {
  process = std::make_shared<Process>();
  mirror(cluster, process->caches, process, [this](Task show) { server.after(cache_lag_, std::move(show)); });
}

void VpaRig::restart() {
  start_process();
  vpa::World world{loop,
                   process->caches,
                   process->planner,
                   *this,
                   client_,
                   events,
                   process->telemetry,
                   [this] { return leading; },
                   [this] { return has_webhook; }};
  if (past) world.load_past = [this](const auto&, const auto&, const auto& done) { done(*past); };
  process->controller.emplace(std::move(world), options);
}

void VpaRig::run_for(Duration span) {
  if (!process->controller) restart();
  loop.run_for(span);
}

kube::PodPtr VpaRig::create_pod(const std::string& app) {
  kube::Pod pod = templates_.at(app);
  pod.meta.key.name = pod.meta.uid = fmt::format("{}-{:0>6}", app, server.next_version());
  pod.meta.created = loop.now();
  pod.meta.generation = 1;
  server.create(pod, *this);
  return cluster.pods.find(pod.meta.key);
}

void VpaRig::make_ready(const kube::Pod& pod) {
  change(pod, [this](kube::Pod& started) {
    started.phase = kube::PodPhase::Running;
    started.ready = kube::Readiness::True;
    started.started = loop.now();
    server.grant(started);
  });
}

void VpaRig::remove(const kube::Pod& pod, Duration /*grace*/) {
  server.after(1s, [this, app = pod.meta.labels->at("app")] {
    server.after(startup, [this, made = create_pod(app)] { make_ready(*made); });
  });
  cluster.pods.erase(pod.meta.key);
}

void VpaRig::change(const kube::Pod& pod, const std::function<void(kube::Pod&)>& edit) {
  server.edit(pod, edit);
}

void VpaRig::kill_for_memory(const kube::Pod& pod) {
  change(pod, [&](kube::Pod& killed) { killed.trouble_if_any = kube::PodTrouble{{{"main", loop.now()}}}; });
}

void VpaRig::backdate_resizes(Duration span) {
  for (const kube::PodPtr& pod : pods()) {
    if (pod->allocation->resize == kube::Resize::None) continue;
    kube::PodTrouble trouble = pod->trouble();
    trouble.resize_since -= span;
    change(*pod, [&](kube::Pod& older) { older.trouble_if_any = trouble; });
  }
}

std::vector<kube::PodPtr> VpaRig::pods(const std::string& app) const {
  std::vector<kube::PodPtr> found;
  const auto& all = cluster.pods.all();
  for (auto it = all.lower_bound({"shop", app + "-"});
       it != all.end() && it->first.name.starts_with(app + "-"); ++it)
    found.push_back(it->second);
  return found;
}

std::vector<std::string> VpaRig::running_sizes() const {
  std::vector<std::string> found;
  for (const kube::PodPtr& pod : pods()) found.push_back(sizes(kube::running_shape(*pod)));
  if (found.empty()) throw std::runtime_error("there are no pods");
  return found;
}

const kube::VerticalAutoscaler& VpaRig::vpa(const std::string& name) const {
  return *cluster.vpas.all().at({"shop", name});
}

double VpaRig::target(Resource resource, const std::string& container) const {
  const kube::Recommendation& recommendation = vpa().status.recommendation;
  return recommendation.contains(container) ? vpa::amount_in(recommendation.at(container).target, resource)
                                            : 0;
}

std::string VpaRig::condition(const std::string& type, const std::string& name) const {
  const kube::Condition* found = vpa(name).status.condition(type);
  return found == nullptr ? "absent" : fmt::format("{} {}: {}", found->status, found->reason, found->message);
}

void VpaRig::pod_usage(const metrics::PodScope& pods, Callback<metrics::ByPod<metrics::Usage>> done) {
  if (failing.contains("pod_usage")) return done(fail(failing.at("pod_usage")));
  const auto answer = std::make_shared<std::unordered_map<std::string, metrics::Usage>>();
  for (const auto& [key, pod] : cluster.pods.all()) {
    if (!pods.selector.matches(*pod->meta.labels) || !pod->serving()) continue;
    metrics::Usage& sample = (*answer)[key.name] = {loop.now()};
    for (const auto& [container, amounts] : usage) sample.containers.push_back({container, amounts});
  }
  done(answer);
}

void VpaRig::pod_values(const metrics::PodScope& /*pods*/, const metrics::Metric& metric,
                        Callback<metrics::ByPod<kube::Quantity>> done) {
  object_value("", {}, metric, [&](const Result<kube::Quantity>& value) {
    done(value.map([&](kube::Quantity each) -> metrics::ByPod<kube::Quantity> {
      const auto answer = std::make_shared<std::unordered_map<std::string, kube::Quantity>>();
      for (const auto& [key, pod] : cluster.pods.all()) answer->emplace(key.name, each);
      return answer;
    }));
  });
}

void VpaRig::object_value(const std::string& /*ns*/, const kube::Reference& /*object*/,
                          const metrics::Metric& metric, Callback<kube::Quantity> done) {
  if (other_metrics.contains(metric.name)) {
    done(quantity(other_metrics.at(metric.name)));
  } else {
    done(fail("no such metric"));
  }
}

void VpaRig::external_values(const std::string& ns, const metrics::Metric& metric,
                             Callback<std::vector<kube::Quantity>> done) {
  object_value(ns, {}, metric, [&](const Result<kube::Quantity>& value) {
    done(value.map([](kube::Quantity only) { return std::vector{only}; }));
  });
}

void VpaRig::encode_and_decode(kube::UsageHistory& history) const {
  const kube::ObjectMeta meta = history.meta;
  history = must(decode_json(to_text(kube::encode_usage_history(history)), kube::decode_usage_history));
  history.meta = meta;
}

// The answer comes before the cache shows the write, as it mostly does.
void VpaRig::carry(const simulator::Request& request, const Task& serve, const simulator::Answer& answer) {
  const std::string name(request.name);
  ++calls[name];
  if (failing.contains(name)) return answer(failing.at(name));
  if (name == "save_history" && !has_history_kind) return answer(Error{"not found", http::kNotFound});
  server.after(name.starts_with("set_") ? 10ms : 0ms, [=, this] {
    const auto version_of_history = [&] {
      return histories.contains(request.object) ? histories.at(request.object).meta.resource_version : "";
    };
    const std::string earlier = version_of_history();
    cache_lag_ = 5ms;
    serve();
    cache_lag_ = {};
    if (version_of_history() != earlier) encode_and_decode(histories.at(request.object));
    answer(std::nullopt);
  });
}

}  // namespace headroom::test
