#include "metrics-adapter/forwarding_provider.h"

#include "base/log.h"
#include "base/text/text.h"
#include "metrics-adapter/apis.h"

namespace headroom::metrics {
namespace {

using http::escape;

constexpr Duration kForwardTimeout = 10s;

kube::ClientConfig config_for(const kube::ClientConfig& cluster, const ForwardTarget& target) {
  kube::ClientConfig config{
      .origin = "--forward-metrics", .server = target.url, .authority = cluster.authority};
  config.tls_server_name = target.server_name;
  config.skip_verification = target.skip_verification;
  if (!target.authority_file.empty()) config.authority = {.path = target.authority_file};
  return config;
}

std::string path_of(const std::string& api, const MetricQuery& query) {
  const std::string metric = escape(query.metric.name);
  const std::string root = "/apis/" + api + (query.ns.empty() ? "" : "/namespaces/" + escape(query.ns));
  if (!query.kind)
    return http::with_query(root + "/" + escape(lowercase(query.metric.name)),
                            {{"labelSelector", query.metric.selector.text()}});
  const std::string object = query.name.empty() ? "*" : escape(query.name);
  const bool of_namespace = query.resource() == kube::kNamespaceKind.plural;
  return http::with_query(
      of_namespace ? fmt::format("{}/namespaces/{}/metrics/{}", root, object, metric)
                   : fmt::format("{}/{}/{}/{}", root, escape(query.resource()), object, metric),
      {{"labelSelector", query.selector.text()}, {"metricLabelSelector", query.metric.selector.text()}});
}

// The three lists differ in little but the name of the window. Some adapters cast NaN to the least integer.
MetricValues decode_values(JsonView list) {
  MetricValues values = list["items"].each([](JsonView item) {
    return MetricValue{item["describedObject"]["name"].string(), kube::decode_labels(item["metricLabels"]),
                       kube::decode_quantity(item["value"]), item["timestamp"].time().value_or(Time{}),
                       std::chrono::seconds(item["windowSeconds"].int32(item["window"].int32()))};
  });
  std::erase_if(values, [](const MetricValue& value) { return !to_amount(value.amount.approximate()); });
  return values;
}

std::set<MetricInfo> decode_metric_list(JsonView list) {
  std::set<MetricInfo> available_metrics;
  for (const JsonView entry : list["resources"].items()) {
    const std::string name = entry["name"].string();
    const size_t slash = name.find('/');
    available_metrics.insert({slash == std::string::npos ? "" : name.substr(0, slash), name.substr(slash + 1),
                              entry["namespaced"].boolean()});
  }
  return available_metrics;
}

}  // namespace

Result<ForwardTarget> ForwardTarget::parse(std::string_view text) {
  constexpr std::string_view kMetrics = ",metrics=";  // It comes last, since it may hold commas.
  ForwardTarget target;
  if (const size_t at = text.find(kMetrics); at != std::string_view::npos) {
    const Result<Pattern> pattern =
        Pattern::compile(fmt::format("(?i)^(?:{})$", text.substr(at + kMetrics.size())));
    if (!pattern) return fail(pattern.error());
    target.metrics = *pattern;
    text = text.substr(0, at);
  }
  const std::vector<std::string_view> parts = split(text, ',');
  const Result<http::Url> url = http::parse_url(parts.front(), "https");
  if (!url) return fail(url.error());
  target.url = *url;
  for (size_t i = 1; i < parts.size(); ++i) {
    const std::string value(parts[i].substr(parts[i].find('=') + 1));
    if (parts[i].starts_with("ca=")) {
      target.authority_file = value;
    } else if (parts[i].starts_with("server-name=")) {
      target.server_name = value;
    } else if (parts[i] == "insecure") {
      target.skip_verification = true;
    } else {
      return fail("{} is not one of ca=FILE, server-name=NAME, insecure, metrics=REGEX", quote(parts[i]));
    }
  }
  return target;
}

ForwardingProvider::ForwardingProvider(Loop& loop, Telemetry& telemetry, const kube::ClientConfig& cluster,
                                       kube::CurrentCredentials credentials, ForwardTarget target,
                                       kube::ClientOptions options)
    : loop_(loop),
      credentials_(std::move(credentials)),
      target_(std::move(target)),
      client_(loop, telemetry, config_for(cluster, target_), std::move(options)),
      discovery_(loop, 1s, [this] { discover_if_due(); }) {}

void ForwardingProvider::send(kube::ApiRequest request, Callback<std::string> done) {
  const kube::Credentials* credentials = credentials_();
  if (credentials == nullptr) return done(fail("there are no credentials for it yet"));
  if (target_.url.scheme == "https") request.headers = credentials->headers;
  client_.send(std::move(request), [then = std::move(done)](Result<std::string> body) {
    const int status = body ? 0 : body.error().http_status;
    if (status == http::kUnauthorized || status == http::kForbidden)
      body.error().message +=
          "; " + kube::account_remedy(kForwardAccountFlag, "read custom and external metrics");
    then(std::move(body));
  });
}

void ForwardingProvider::discover_if_due() {
  if (credentials_() == nullptr || loop_.uptime() < discover_at_) return;
  discover_at_ = loop_.uptime() + 30s;
  for (const GroupVersion& api : {kExternalApi, kCustomApi, kOldCustomApi}) discover(api.text());
}

void ForwardingProvider::discover(const std::string& api) {
  send({.path = "/apis/" + api, .timeout = kForwardTimeout}, [this, api](const Result<std::string>& body) {
    if (const Result<std::set<MetricInfo>> available_metrics = decode_reply(body, decode_metric_list)) {
      available_metrics_[api] = *available_metrics;
      not_served_.erase(api);
    } else if (available_metrics.error().http_status == http::kNotFound) {
      available_metrics_.erase(api);
      not_served_.insert(api);
    } else if (api == kExternalApi.text()) {
      log::warning("cannot list another adapter's metrics",
                   {{"adapter", target_.url.text()}, {"error", available_metrics.error().message}});
    }
  });
}

void ForwardingProvider::list_metrics(std::set<MetricInfo>& available_metrics) const {
  for (const auto& [api, listed] : available_metrics_) {
    for (const MetricInfo& info : listed) {
      if (!target_.metrics || target_.metrics->found_in(info.metric)) available_metrics.insert(info);
    }
  }
}

std::optional<std::string> ForwardingProvider::api_for(const MetricQuery& query) const {
  for (const GroupVersion& api :
       query.kind ? std::vector{kCustomApi, kOldCustomApi} : std::vector{kExternalApi}) {
    if (!not_served_.contains(api.text())) return api.text();
  }
  return std::nullopt;
}

// KEDA lists none of its metrics by name, so an adapter may have what it does not list.
Provider::Support ForwardingProvider::support(const MetricQuery& query) const {
  const std::optional<std::string> api = api_for(query);
  if (!api) return Support::None;
  if (target_.metrics) return target_.metrics->found_in(query.metric.name) ? Support::Certain : Support::None;
  const auto listed = available_metrics_.find(*api);
  const MetricInfo wanted{query.resource(), query.metric.name, !query.ns.empty()};
  return listed != available_metrics_.end() && listed->second.contains(wanted) ? Support::Certain
                                                                               : Support::Possible;
}

void ForwardingProvider::ask(const MetricQuery& query, Callback<MetricValues> done) {
  const std::string api = api_for(query).value_or((query.kind ? kCustomApi : kExternalApi).text());
  send({.path = path_of(api, query),
        .lane = kube::Lane::ExternalMetrics,
        .flow = query.metric.name,
        .tenant = query.ns,
        .timeout = kForwardTimeout},
       [this, done](const Result<std::string>& body) {
         Result<MetricValues> values = decode_reply(body, decode_values);
         // Its 401 or 403 is about Headroom, and must not pass for one about the caller.
         const int status = !values && values.error().http_status == http::kNotFound ? http::kNotFound : 0;
         done(values ? std::move(values)
                     : fail(Error{
                           fmt::format("the adapter at {}: {}", target_.url.text(), values.error().message),
                           status}));
       });
}

}  // namespace headroom::metrics
