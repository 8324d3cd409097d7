#include "insight/anomalies/anomaly.h"

#include <algorithm>

#include "base/formats/json_writer.h"
#include "base/text/text.h"
#include "insight/api.h"

namespace headroom::insight {
namespace {

// A workload has at most one of each kind for a resource.
std::string object_name(const Anomaly& anomaly) {
  std::string kind(kAnomalyKinds[anomaly.kind]);
  std::ranges::replace(kind, '_', '-');
  return fmt::format("{}.{}.{}.{}", lowercase(anomaly.workload.kind), anomaly.workload.name,
                     name_of(anomaly.resource), kind);
}

Json encode(const Anomaly& anomaly) {
  return {{"type", kAnomalyKinds[anomaly.kind]},
          {"workload", {{"kind", anomaly.workload.kind}, {"name", anomaly.workload.name}}},
          {"resource", name_of(anomaly.resource)},
          {"pod", anomaly.pod},
          {"since", format_time(anomaly.since)},
          {"message", anomaly.message}};
}

}  // namespace

ServedResource anomalies_resource(const std::vector<Anomaly>& present) {
  const auto list = [&present](const std::string& ns, const ServedResource::Emit& emit) {
    return deferred([&present, ns, emit]() -> Walk {
      std::vector<Anomaly> shown;  // A copy, since a poll may replace them meanwhile.
      std::ranges::copy_if(present, std::back_inserter(shown),
                           [&](const Anomaly& anomaly) { return ns.empty() || ns == anomaly.ns; });
      return [all = std::move(shown), emit, next = size_t{0}]() mutable {
        if (next == all.size()) return false;
        const Anomaly& anomaly = all[next++];
        emit({anomaly.ns, object_name(anomaly)}, encode(anomaly));
        return true;
      };
    });
  };
  return {.plural = kAnomalies, .kind = "Anomaly", .list = list};
}

std::optional<Anomaly> decode_anomaly(JsonView object) {
  const std::optional<Anomaly::Kind> kind = kAnomalyKinds.find(object["type"].view());
  if (!kind) return std::nullopt;
  return Anomaly{.kind = *kind,
                 .resource = object["resource"].view() == "cpu" ? Resource::Cpu : Resource::Memory,
                 .pod = object["pod"].string(),
                 .since = object["since"].time().value_or(Time()),
                 .message = object["message"].string(),
                 .ns = kube::decode_key(object).ns,
                 .workload = kube::decode_reference(object["workload"])};
}

}  // namespace headroom::insight
