#include "tests/support/cluster/kubelets.h"

#include "base/json_writer.h"

namespace headroom::test {
namespace {

kube::ResourceList room_taken_by(const kube::Pod& pod) {
  kube::ResourceList room = kube::effective_requests(*pod.shape);
  room["pods"] = kube::Quantity::from_milli(1000);
  return room;
}

Json running_status(const kube::Pod& pod, Time now) {
  Json containers = Json::array();
  for (const kube::Container& container : pod.shape->containers) {
    containers.push_back({{"name", container.name},
                          {"image", "none"},
                          {"ready", true},
                          {"state", {{"running", {{"startedAt", format_time(now)}}}}}});
  }
  return {{"phase", "Running"},
          {"startTime", format_time(now)},
          {"containerStatuses", containers},
          {"conditions", Json::array({kube::encode_condition({"Ready", "True", "", "", now})})}};
}

}  // namespace

Kubelets::Kubelets(Loop& loop, kube::Client& client, kube::Cluster& cluster, Duration startup)
    : loop_(loop), client_(client), cluster_(cluster), startup_(startup) {
  cluster.pods.observe([this](const auto& before, const auto& after) { on_pod(before, after); });
}

void Kubelets::on_pod(const kube::PodPtr& before, const kube::PodPtr& after) {
  const kube::ObjectKey& key = (after ? after : before)->meta.key;
  if (!after || after->finished() || after->meta.deleting) {
    starting_.erase(key);
    admitted_.erase(key);
  }
  if (!after || after->node_name.empty()) return;
  if (after->meta.deleting) {
    const Json options{{"gracePeriodSeconds", 0}, {"preconditions", {{"uid", after->meta.uid}}}};
    persist({"DELETE", kube::kPods.path(key), to_text(options)});
  } else if (after->phase == kube::PodPhase::Pending && !starting_.contains(key)) {
    starting_[key] = loop_.after(startup_, [this, key] { admit(key); });
  }
}

void Kubelets::admit(const kube::ObjectKey& key) {
  const kube::PodPtr pod = cluster_.pods.find(key);
  const auto node = cluster_.nodes.find({"", pod->node_name});
  if (!node) {
    starting_[key] = loop_.after(1s, [this, key] { admit(key); });
    return;
  }
  const std::string lacking = shortage(*pod, *node);
  if (lacking.empty()) admitted_[key] = pod;
  const Json status = lacking.empty() ? running_status(*pod, loop_.now())
                                      : Json{{"phase", "Failed"}, {"reason", "OutOf" + lacking}};
  persist(
      {"PATCH", kube::kPods.path(key, "status"), to_text({{"status", status}}), kube::kStrategicMergePatch});
}

std::string Kubelets::shortage(const kube::Pod& pod, const kube::Node& node) const {
  kube::ResourceList total = room_taken_by(pod);
  for (const auto& [key, other] : admitted_) {
    if (other->node_name == pod.node_name) kube::add_to(total, room_taken_by(*other));
  }
  kube::ResourceList allocatable = *node.allocatable;
  for (const auto& [name, amount] : total) {
    if (amount > allocatable[name]) return name;
  }
  return "";
}

// Through an outage of the API server.
void Kubelets::persist(const kube::ApiRequest& request) {
  client_.send(request, [this, request](const Result<std::string>& written) {
    retries_.erase(request.path);
    if (written || written.error().is_refusal()) return;
    retries_[request.path] = loop_.after(500ms, [this, request] { persist(request); });
  });
}

}  // namespace headroom::test
