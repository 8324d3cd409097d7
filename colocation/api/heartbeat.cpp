#include "colocation/api/heartbeat.h"

#include <algorithm>

namespace headroom::colocation {

kube::ObjectKey heartbeat_key(const kube::ObjectKey& leader_lease) {
  return {leader_lease.ns, leader_lease.name + "-colocation"};
}

void Heartbeats::add(JsonView lease) {
  const kube::ObjectMeta meta = kube::decode_meta(lease);
  versions[meta.key] = meta.resource_version;
  longest = std::max<Duration>(longest, lease["spec"]["leaseDurationSeconds"].int32() * 1s);
}

Heartbeat::Heartbeat(Loop& loop, Telemetry& telemetry, ApiActions& actions, kube::ObjectKey key,
                     Duration duration, std::function<bool()> leading)
    : loop_(loop),
      actions_(actions),
      key_(std::move(key)),
      duration_(duration),
      leading_(std::move(leading)),
      failures_(loop, telemetry) {}

void Heartbeat::beat() {
  if (!leading_() || std::exchange(in_flight_, true)) return;
  actions_.renew_heartbeat(key_, duration_, lifetime_.guard([this](const Result<>& outcome) {
    in_flight_ = false;
    if (!outcome) failures_.report("heartbeat", outcome.error());
  }));
}

}  // namespace headroom::colocation
