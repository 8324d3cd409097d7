#include "simulator/cluster/in_memory_client.h"

#include <cmath>

#include "base/http/message.h"
#include "hpa/decision/settings.h"
#include "kube/objects/lending.h"
#include "kube/objects/storage.h"
#include "simulator/cluster/workload_controller.h"

namespace headroom::simulator {
namespace {

tl::unexpected<Error> conflict() {
  return fail(Error{"the object has been modified", http::kConflict});
}

tl::unexpected<Error> not_found(const kube::ObjectKey& key) {
  return fail(Error{key.name + " not found", http::kNotFound});
}

template <class Key, class T>
std::optional<T> value_in(const std::map<Key, T>& values, const Key& key) {
  return values.contains(key) ? std::optional(values.at(key)) : std::nullopt;
}

template <class T>
Result<std::string> create_or_replace(InMemoryCluster& cluster, std::map<kube::ObjectKey, T>& objects,
                                      const T& object) {
  T& stored = objects.try_emplace(object.meta.key, object).first->second;
  if (stored.meta.resource_version != object.meta.resource_version) return conflict();
  stored = object;
  return stored.meta.resource_version = cluster.next_version();
}

kube::Node with_lent(kube::Node node, std::optional<Resources> lent) {
  kube::ResourceList amounts = *node.allocatable;
  const auto list = [&](std::string_view resource, double amount) {
    amounts.erase(std::string(resource));
    if (lent) amounts.emplace(resource, kube::Quantity::from_milli(std::llround(amount) * 1000));
  };
  list(kube::kLentCpu, lent.value_or(Resources()).cpu * 1000);
  list(kube::kLentMemory, lent.value_or(Resources()).memory);
  node.allocatable = std::move(amounts);
  return node;
}

}  // namespace

template <class T, class Change>
void InMemoryClient::patch(const Request& request, kube::Store<T>& store, const std::string& version,
                           const Callback<std::string>& done, Change change) {
  call(request, done,
       [this, &store, key = request.object, version, change = std::move(change)]() -> Result<std::string> {
         const auto present = store.find(key);
         if (!present) return not_found(key);
         if (present->meta.resource_version != version) return conflict();
         T changed = *present;
         change(changed);
         return cluster_.store(store, std::move(changed));
       });
}

void InMemoryClient::on_pod(const Request& request, const kube::Pod& seen, Same same, const Callback<>& done,
                            const std::function<Result<>(const kube::Pod&)>& act) {
  call(request, done, [this, meta = seen.meta, same, act]() -> Result<> {
    const kube::PodPtr pod = cluster_.objects.pods.find(meta.key);
    if (!pod) return not_found(meta.key);
    if (pod->meta.uid != meta.uid) return conflict();
    if (same == Same::Version && pod->meta.resource_version != meta.resource_version) return conflict();
    return act(*pod);
  });
}

void InMemoryClient::get_scale(const std::string& ns, const kube::Reference& target,
                               Callback<kube::Scale> done) {
  call({.name = "get_scale", .object = {ns, target.name}, .target = target}, done,
       [=, this]() -> Result<kube::Scale> {
         const WorkloadController* workload = cluster_.find(ns, target);
         if (workload != nullptr && workload->kind().group == target.group()) return workload->scale();
         const auto stored = cluster_.objects.scale_of(ns, target);
         return stored ? Result<kube::Scale>(*stored) : not_found({ns, target.name});
       });
}

void InMemoryClient::set_scale(const kube::Reference& target, const kube::Scale& seen, int32_t replicas,
                               Callback<> done) {
  call({"set_scale", seen.meta.key, "", replicas}, done, [=, this]() -> Result<> {
    WorkloadController* workload = cluster_.find(seen.meta.key.ns, target);
    if (workload == nullptr) return not_found(seen.meta.key);
    if (workload->scale().replicas != seen.replicas) return conflict();
    workload->set_replicas(replicas);
    return {};
  });
}

void InMemoryClient::set_status(const kube::Autoscaler& autoscaler, const std::string& version,
                                const kube::AutoscalerStatus& status, Callback<std::string> done) {
  if (!keeps_records) return done(version);
  patch({"set_hpa_status", autoscaler.meta.key}, cluster_.objects.store_of(autoscaler.kind), version, done,
        [status](kube::Autoscaler& object) { object.status = status; });
}

void InMemoryClient::set_journal(const kube::Autoscaler& autoscaler, const std::string& version,
                                 const std::string& journal, Callback<std::string> done) {
  if (!keeps_records) return done(version);
  patch({"set_journal", autoscaler.meta.key}, cluster_.objects.store_of(autoscaler.kind), version, done,
        [journal](kube::Autoscaler& object) {
          object.annotations[std::string(hpa::kJournalAnnotation)] = journal;
        });
}

void InMemoryClient::save_history(const kube::LoadHistory& history, const kube::Reference& /*workload*/,
                                  const std::string& /*workload_uid*/, Callback<std::string> done) {
  if (!keeps_records) return done("");
  call({"save_history", history.meta.key}, done, [=, this]() -> Result<std::string> {
    const auto present = cluster_.objects.load_histories.find(history.meta.key);
    if (present && present->meta.resource_version != history.meta.resource_version) return conflict();
    return cluster_.store(cluster_.objects.load_histories, history);
  });
}

void InMemoryClient::set_status(const kube::ObjectKey& vpa, const std::string& version,
                                const kube::VerticalStatus& status, Callback<std::string> done) {
  patch({"set_vpa_status", vpa}, cluster_.objects.vpas, version, done,
        [status](kube::VerticalAutoscaler& object) { object.status = status; });
}

void InMemoryClient::set_annotations(const kube::ObjectKey& vpa, const std::string& version,
                                     const kube::Rationale& rationale, const std::string& safeguards,
                                     Callback<std::string> done) {
  patch({"set_annotations", vpa}, cluster_.objects.vpas, version, done,
        [=](kube::VerticalAutoscaler& object) {
          object.rationale = kube::PackedRationale(rationale);
          object.safeguards = safeguards;
        });
}

void InMemoryClient::resize(const kube::Pod& pod, const kube::PodShape& size, Callback<> done) {
  on_pod({"resize", pod.meta.key, "", 0, size}, pod, Same::Version, done,
         [this, size](const kube::Pod& present) { return cluster_.resize(present, size); });
}

Result<> InMemoryClient::evict_within_budgets(const kube::Pod& pod) {
  for (const auto& budget : cluster_.objects.disruption_budgets.all_in(pod.meta.key.ns)) {
    if (pod.serving() && budget->covers(pod.meta) && budget->disruptions_allowed <= 0)
      return fail(Error{"it would violate the pod's disruption budget", http::kTooManyRequests});
  }
  cluster_.remove(pod, pod.shape->grace);
  return {};
}

void InMemoryClient::evict(const kube::Pod& pod, Callback<> done) {
  on_pod({"evict", pod.meta.key}, pod, Same::Version, done, [this](const kube::Pod& present) {
    WorkloadController* workload = cluster_.find(present.meta.key.ns, *present.meta.controller);
    return evict_within_budgets(present).map([&] {
      if (workload != nullptr) workload->count_eviction();
    });
  });
}

void InMemoryClient::get_history(const kube::ObjectKey& vpa,
                                 Callback<std::optional<kube::UsageHistory>> done) {
  call({"get_history", vpa}, done, [=, this] { return value_in(cluster_.usage_histories, vpa); });
}

void InMemoryClient::get_checkpoint(const kube::ObjectKey& vpa, const std::string& container,
                                    Callback<std::optional<vpa::UsageStats>> done) {
  call({"get_checkpoint", vpa}, done, [=, this] { return value_in(cluster_.checkpoints, container); });
}

void InMemoryClient::get_lease_renewal(const kube::ObjectKey& lease, Callback<std::optional<Time>> done) {
  call({"get_lease_renewal", lease}, done,
       [=, this] { return value_in(cluster_.lease_renewals, lease.name); });
}

void InMemoryClient::save_history(const kube::UsageHistory& history, const std::vector<Owner>& /*owners*/,
                                  Callback<std::string> done) {
  if (!keeps_records) return done("1");
  call({"save_history", history.meta.key}, done,
       [=, this] { return create_or_replace(cluster_, cluster_.usage_histories, history); });
}

void InMemoryClient::bind(const kube::Pod& pod, const std::string& node, Callback<> done) {
  on_pod({"bind", pod.meta.key, node}, pod, Same::Pod, done, [=, this](const kube::Pod& present) -> Result<> {
    if (!present.node_name.empty() || present.meta.deleting) return conflict();
    cluster_.bind(present, node);
    return {};
  });
}

void InMemoryClient::set_unschedulable(const kube::Pod& pod, const kube::Condition& condition,
                                       const std::string& nominated_node, Callback<> done) {
  if (!keeps_records) return done({});
  on_pod({"set_unschedulable", pod.meta.key, nominated_node}, pod, Same::Version, done,
         [=, this](kube::Pod present) {
           present.unscheduled = condition;
           present.trouble_if_any = kube::PodTrouble{.nominated_node = nominated_node};
           cluster_.store(cluster_.objects.pods, std::move(present));
           return Result<>();
         });
}

void InMemoryClient::preempt(const kube::Pod& victim, const kube::Condition& condition, Callback<> done) {
  on_pod({"preempt", victim.meta.key}, victim, Same::Pod, done, [=, this](const kube::Pod& present) {
    if (keeps_records) {
      kube::PodTrouble trouble = present.trouble();
      trouble.disruption_reason = condition.reason;
      cluster_.edit(present, [&](kube::Pod& pod) { pod.trouble_if_any = trouble; });
    }
    cluster_.remove(present);
    return Result<>();
  });
}

void InMemoryClient::prebind(const kube::Volume& volume, const kube::VolumeClaim& claim, Callback<> done) {
  call({"prebind", claim.meta.key, volume.meta.key.name}, done,
       [] { return Result<>(fail("the simulator has no volumes")); });
}

void InMemoryClient::provision(const kube::VolumeClaim& claim, const std::string& node, Callback<> done) {
  call({"provision", claim.meta.key, node}, done,
       [] { return Result<>(fail("the simulator has no volumes")); });
}

void InMemoryClient::Lending::publish(const kube::Node& node, std::optional<Resources> lent,
                                      Callback<> done) {
  client.call({"publish", node.meta.key}, done,
              [&cluster = client.cluster_, key = node.meta.key, lent]() -> Result<> {
                const auto present = cluster.objects.nodes.find(key);
                if (!present) return not_found(key);
                cluster.store(cluster.objects.nodes, with_lent(*present, lent));
                return {};
              });
}

void InMemoryClient::Lending::evict(const kube::Pod& pod, Callback<> done) {
  client.on_pod({"reclaim", pod.meta.key}, pod, Same::Pod, done,
                [&whole = client](const kube::Pod& present) { return whole.evict_within_budgets(present); });
}

history::Storage<history::Blob> InMemoryClient::secret_storage() {
  const auto read = [this](const kube::ObjectKey& key, const auto& done) {
    call({"get_history", key}, done, [=, this] { return value_in(cluster_.secrets, key); });
  };
  const auto write = [this](const history::Blob& blob, const auto& done) {
    call({"save_history", blob.meta.key}, done,
         [=, this] { return create_or_replace(cluster_, cluster_.secrets, blob); });
  };
  return {read, write};
}

}  // namespace headroom::simulator
