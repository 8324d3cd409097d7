#include "operations/reclaim/reclaim.h"

#include "base/text/text.h"
#include "colocation/api/heartbeat.h"
#include "colocation/api/reclaimer.h"
#include "inputs/cluster/remote_cluster.h"
#include "kube/objects/autoscaling/autoscaler.h"

namespace headroom::operations {
namespace {

using colocation::Heartbeats;

Result<Heartbeats> read_heartbeats(inputs::RemoteCluster& remote) {
  Heartbeats found;
  const auto add = [&](JsonView lease) { found.add(lease); };
  const Result<> listed =
      remote.list(kube::kLeases, "", add, {{"labelSelector", colocation::kHeartbeatLabel}});
  if (!listed) return remote.failure(listed.error());
  return found;
}

Result<std::vector<kube::ObjectKey>> stopped_heartbeats(inputs::RemoteCluster& remote) {
  const Result<Heartbeats> before = read_heartbeats(remote);
  if (!before) return fail(before.error());
  remote.wait_until(before->longest, 100ms, [] { return false; });
  const Result<Heartbeats> after = read_heartbeats(remote);
  if (!after) return fail(after.error());
  std::vector<kube::ObjectKey> keys;
  for (const auto& [key, version] : after->versions) {
    if (const auto seen = before->versions.find(key);
        seen == before->versions.end() || seen->second != version)
      return fail("colocation still runs, and renews the Lease {}; remove the component first", key.text());
    keys.push_back(key);
  }
  return keys;
}

Result<bool> is_deployed(inputs::RemoteCluster& remote, const kube::ObjectKey& deployment) {
  if (deployment.name.empty()) return false;
  const Result<kube::ObjectMeta> meta =
      decode_reply(remote.get(kube::kDeployments.path(deployment)), kube::decode_meta);
  if (meta) return !meta->deleting;
  if (meta.error().http_status == http::kNotFound) return false;
  return remote.failure(meta.error());
}

}  // namespace

Result<> reclaim(const ReclaimOptions& options, std::ostream& out) {
  const auto opened = inputs::RemoteCluster::open(options.cluster);
  if (!opened) return fail(opened.error());
  inputs::RemoteCluster& remote = **opened;
  const Result<bool> deployed = is_deployed(remote, options.unless_deployed);
  if (!deployed) return fail(deployed.error());
  if (*deployed) {
    out << fmt::format("The Deployment {} is still there, so nothing is changed.\n",
                       options.unless_deployed.text());
    return {};
  }
  Result<std::vector<kube::ObjectKey>> heartbeats = stopped_heartbeats(remote);
  if (!heartbeats) return fail(heartbeats.error());

  Telemetry telemetry;
  kube::Cluster unpaused;
  colocation::Reclaimer reclaimer(
      {remote.loop(), telemetry, remote.client(), unpaused, [] { return true; },
       [&](const std::string& step) { out << one_line(step) << '\n'
                                          << std::flush; }},
      std::move(*heartbeats));
  if (!remote.wait_until(options.timeout, 100ms, [&] { return reclaimer.done(); })) {
    std::vector<std::string> obstacles = reclaimer.obstacles();
    obstacles.emplace_back("run `headroom reclaim` again");
    return fail("not done after {}; {}", format_duration(options.timeout), join(obstacles, "; "));
  }
  out << "Nothing is lent, and no pod runs on lent capacity.\n";
  return {};
}

}  // namespace headroom::operations
