#include "metrics-adapter/serving/server.h"

#include "base/formats/json_writer.h"
#include "base/text/text.h"
#include "metrics-adapter/apis.h"

namespace headroom::metrics {
namespace {

Json encode_resources(const Adapter& adapter, const GroupVersion& api) {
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
  for (const MetricInfo& info : adapter.available_metrics()) {
    if (info.resource.empty() != (api == kExternalApi)) continue;
    if (info.resource.empty()) {
      add(info.metric, true, "ExternalMetricValueList", Json::array({"get"}));
    } else {
      add(info.resource + "/" + info.metric, namespaced.emplace(info.resource, info.namespaced).first->second,
          "MetricValueList", Json::array({"get"}));
    }
  }
  return resources;
}

std::string encode_discovery(const Adapter& adapter, const GroupVersion& api) {
  return to_text({{"kind", "APIResourceList"},
                  {"apiVersion", "v1"},
                  {"groupVersion", api.text()},
                  {"resources", encode_resources(adapter, api)}});
}

std::string encode_list(const char* kind, const std::string& api_version, Json items) {
  return to_text({{"kind", kind},
                  {"apiVersion", api_version},
                  {"metadata", Json::object()},
                  {"items", std::move(items)}});
}

Json encode_value(const MetricValue& value, const char* window_field) {
  Json item{{"timestamp", format_time(value.time)}, {"value", value.amount.text()}};
  if (value.window > 0s) item[window_field] = std::chrono::ceil<std::chrono::seconds>(value.window).count();
  return item;
}

std::string encode_custom(const MetricQuery& query, const GroupVersion& api, const MetricValues& values) {
  const Metric& metric = query.metric;
  const kube::Kind& kind = query.kind.value();
  const Json selector = metric.selector.empty() ? Json() : kube::encode_label_selector(metric.selector);
  Json items = Json::array();
  for (const MetricValue& value : values) {
    Json& item = items.emplace_back(encode_value(value, api == kCustomApi ? "windowSeconds" : "window"));
    item["describedObject"] = {{"kind", kind.kind},
                               {"apiVersion", kind.api_version()},
                               {"namespace", query.ns},
                               {"name", value.object}};
    if (api == kCustomApi) {
      item["metric"] = {{"name", metric.name}, {"selector", selector}};
    } else {
      item.update({{"metricName", metric.name}, {"selector", selector}});
    }
  }
  return encode_list("MetricValueList", api.text(), std::move(items));
}

std::string encode_external(const std::string& metric, const MetricValues& values) {
  Json items = Json::array();
  for (const MetricValue& value : values)
    items.emplace_back(encode_value(value, "window"))
        .update({{"metricName", metric}, {"metricLabels", value.labels}});
  return encode_list("ExternalMetricValueList", kExternalApi.text(), std::move(items));
}

Result<MetricQuery> custom_query(const kube::ApiCall& call, const kube::Kinds& kinds) {
  const kube::Access& access = call.access;
  const Result<kube::Selector> series = call.selector("metricLabelSelector");
  const Result<kube::Selector> objects = call.selector("labelSelector");
  if (!series || !objects) return fail(series ? objects.error() : series.error());
  if (access.resource == "metrics" && !access.ns.empty() && !access.name.empty() &&
      access.subresource.empty()) {
    return MetricQuery{"", {access.name, *series}, kube::kNamespaceKind, access.ns};
  }
  if (access.subresource.empty()) return kube::not_found();
  const kube::Kind* kind = kinds.find(access.resource);
  if (kind == nullptr) return kube::not_found("the cluster has no resource " + quote(access.resource));
  // Otherwise the right to one namespace's metrics would reach beyond it.
  if (kind->namespaced == access.ns.empty()) {
    return kube::not_found(
        fmt::format("{} are {}in a namespace", kind->qualified_name(), kind->namespaced ? "" : "not "));
  }
  return MetricQuery{
      access.ns, {access.subresource, *series}, *kind, access.name == "*" ? "" : access.name, *objects};
}

void serve_custom_metrics(Adapter& adapter, const kube::ApiCall& call, const Callback<http::Part>& done) {
  const Result<MetricQuery> query = custom_query(call, adapter.kinds());
  if (!query) return done(fail(query.error()));
  const GroupVersion api = call.access.version == kCustomApi.version ? kCustomApi : kOldCustomApi;
  adapter.ask(*query, [asked = *query, api, done](const Result<MetricValues>& values) {
    done(values.map([&](const MetricValues& found) { return encode_custom(asked, api, found); }));
  });
}

void serve_external_metrics(Adapter& adapter, const kube::ApiCall& call, const Callback<http::Part>& done) {
  const Result<kube::Selector> selector = call.selector("labelSelector");
  if (!selector) return done(fail(selector.error()));
  if (call.access.ns.empty() || !call.access.name.empty())
    return done(kube::not_found("an external metric is at namespaces/NAMESPACE/METRIC"));
  adapter.ask({call.access.ns, {call.access.resource, *selector}},
              [metric = call.access.resource, done](const Result<MetricValues>& values) {
                done(values.map([&](const MetricValues& found) { return encode_external(metric, found); }));
              });
}

}  // namespace

Server::Server(Loop& loop, Telemetry& telemetry, Adapter& adapter, kube::AggregatedApis& apis)
    : loop_(loop), adapter_(adapter), discovery_(loop) {
  const Telemetry::Counter requests =
      telemetry.counter("headroom_adapter_requests_total", "Requests to the metrics APIs, by status code.");
  for (const GroupVersion& api : kApis) {
    apis.add({std::string(api.group), std::string(api.version),
              [this](const kube::ApiCall& call, const Callback<http::Part>& done) { route(call, done); },
              [requests](int status) { requests({{"code", std::to_string(status)}}); }});
  }
}

void Server::route(const kube::ApiCall& call, const Callback<http::Part>& done) {
  const GroupVersion api{call.access.group, call.access.version};
  if (call.access.resource.empty()) {
    discovery_.get(api.text(), [&](const auto& answer) { answer(encode_discovery(adapter_, api)); }, done);
  } else if (api == kResourceApi) {
    serve_resource_metrics(call, done);
  } else if (api == kExternalApi) {
    serve_external_metrics(adapter_, call, done);
  } else {
    serve_custom_metrics(adapter_, call, done);
  }
}

}  // namespace headroom::metrics
