#include "history/legacy_colocation.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "base/text/text.h"
#include "kube/cluster/owners.h"
#include "metrics-adapter/usage_poller.h"

namespace headroom::history {
namespace {

using Curve = WorkloadSeries::Curve;

// A ring of quarters of an hour, in which 0 is unknown and the rest run evenly from zero to the top.
Series read_legacy_week(ByteReader& reader, Time now) {
  constexpr int64_t kSlots = 674;
  const int64_t newest = reader.number(4);
  const auto top = std::bit_cast<float>(reader.number(4));
  const std::string_view ring = reader.take(kSlots);
  reader.damaged = reader.damaged || !std::isfinite(top) || top < 0;
  if (reader.damaged || Time(newest * 15min) < now - WorkloadSeries::kSpan) return {};
  Series points;
  for (int64_t slot = std::max<int64_t>(newest - kSlots + 1, 0); slot <= newest; ++slot) {
    const auto code = static_cast<uint8_t>(ring[slot % kSlots]);
    if (code != 0) points.push_back({Time(slot * 15min), (code - 1) * double{top} / 254});
  }
  return points;
}

// Version 0.1 filed all the static pods of a node under the node, and a custom kind under its built-in
// namesake. These are the workloads that such an id stands for today, each with its share of the usage.
std::map<kube::WorkloadId, Resources> successors_of(const kube::WorkloadId& id, const kube::Cluster& cluster,
                                                    const metrics::UsagePoller& poller) {
  std::map<kube::WorkloadId, Resources> shares;
  if (id.kind != kube::kNodes.kind) {
    if (const kube::WorkloadId custom = cluster.by_workload.with_group(id); custom != id)
      shares[custom] = {1, 1};
    return shares;
  }
  Resources total;
  for (const kube::PodPtr& pod : cluster.by_workload.pods_of(id)) {
    if (pod->finished()) continue;
    const metrics::PolledUsage* usage = poller.of(*pod);
    const Resources used = usage == nullptr ? Resources() : usage->total();
    shares[kube::workload_of(cluster, *pod)] = used;
    total += used;
  }
  for (auto& [successor, share] : shares) {
    for (const Resource part : kResources)
      share[part] = total[part] > 0 ? share[part] / total[part] : 1 / static_cast<double>(shares.size());
  }
  return shares;
}

}  // namespace

Result<std::vector<StoredWorkload>> decode_legacy_colocation(std::string_view bytes, Time now) {
  auto workloads =
      read_each(kLegacyColocationEnvelope.open(bytes), [now](ByteReader& reader, auto& workload) {
        const std::vector<std::string_view> id = split(reader.take(reader.rest.find('\0')), '/');
        reader.damaged = reader.take(1).empty() || id.size() != 3;
        if (reader.damaged) return;
        workload.id = {std::string(id[0]), std::string(id[1]), std::string(id[2])};
        for (const Curve curve : {Curve::PeakCpu, Curve::PeakMemory})
          workload.series.fill(curve, read_legacy_week(reader, now), now);
      });
  if (workloads)
    std::erase_if(*workloads, [](const StoredWorkload& each) { return !each.series.has_peaks(); });
  return workloads;
}

bool is_legacy_series(const WorkloadSeries& series) {
  return series.has_peaks() && series.points(Curve::Pods).empty();
}

void move_legacy_peaks(const kube::WorkloadId& id, WorkloadHistory& history, const kube::Cluster& cluster,
                       const metrics::UsagePoller& poller) {
  const auto entry = history.entries().find(id);
  if (entry == history.entries().end() || entry->second.idle == 0s || !is_legacy_series(entry->second.series))
    return;
  const auto successors = successors_of(id, cluster, poller);
  if (successors.empty()) return;
  const auto legacy = history.entries().extract(entry);
  for (const auto& [successor, share] : successors) {
    WorkloadSeries past;
    for (const Resource part : kResources) {
      const Curve curve = part == Resource::Cpu ? Curve::PeakCpu : Curve::PeakMemory;
      Series points = legacy.mapped().series.points(curve);
      for (Point& point : points) point.value *= share[part];
      past.fill(curve, points, history.now());
    }
    history.fill(successor, past);
  }
}

}  // namespace headroom::history
