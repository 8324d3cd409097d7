#include "base/json_writer.h"
#include "metrics-adapter/apis.h"
#include "metrics-adapter/serving/call.h"

namespace headroom::metrics {
namespace {

Json encode_group(std::string_view group) {
  Json versions = Json::array();
  for (const Api& api : kApis) {
    if (api.group == group) versions.push_back({{"groupVersion", api.text()}, {"version", api.version}});
  }
  if (versions.empty()) return nullptr;
  return {{"kind", "APIGroup"},
          {"apiVersion", "v1"},
          {"name", group},
          {"versions", versions},
          {"preferredVersion", versions.front()}};
}

Json encode_resources(const Adapter& adapter, const Api& api) {
  Json resources = Json::array();
  const auto add = [&](const std::string& name, bool namespaced, const char* kind, const Json& verbs) {
    resources.push_back(
        {{"name", name}, {"singularName", ""}, {"namespaced", namespaced}, {"kind", kind}, {"verbs", verbs}});
  };
  if (api == kResourceApi) {
    add("nodes", false, "NodeMetrics", {"get", "list"});
    add("pods", true, "PodMetrics", {"get", "list"});
    return resources;
  }
  // The API server drops the whole list if two entries of one resource disagree on this.
  std::map<std::string, bool> namespaced;
  for (const Offer& offer : adapter.offers()) {
    if (offer.resource.empty() != (api == kExternalApi)) continue;
    if (offer.resource.empty()) {
      add(offer.metric, true, "ExternalMetricValueList", Json::array({"get"}));
    } else {
      add(offer.resource + "/" + offer.metric,
          namespaced.emplace(offer.resource, offer.namespaced).first->second, "MetricValueList",
          Json::array({"get"}));
    }
  }
  return resources;
}

}  // namespace

// The API server asks /apis for the aggregated form, and falls back to these lists when it gets this one.
Result<std::string> serve_discovery(const Adapter& adapter, const Call& call) {
  const Api api{call.access.group, call.access.version};
  if (api.group.empty()) {
    const Json groups{encode_group(kResourceApi.group), encode_group(kCustomApi.group),
                      encode_group(kExternalApi.group)};
    return to_text({{"kind", "APIGroupList"}, {"apiVersion", "v1"}, {"groups", groups}});
  }
  if (const Json group = encode_group(api.group); api.version.empty() && !group.is_null())
    return to_text(group);
  if (std::ranges::count(kApis, api) == 0) return not_found();
  return to_text({{"kind", "APIResourceList"},
                  {"apiVersion", "v1"},
                  {"groupVersion", api.text()},
                  {"resources", encode_resources(adapter, api)}});
}

}  // namespace headroom::metrics
