#include "metrics-adapter/adapter.h"

#include <algorithm>
#include <functional>

#include "base/text/text.h"

namespace headroom::metrics {
namespace {

using Support = Provider::Support;
using kube::Quantity;

constexpr const char* kOnlyMetadata =
    "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";

std::string describe(const MetricQuery& query) {
  const std::string place = query.ns.empty() ? "" : " in " + query.ns;
  const std::string& selector = query.metric.selector.text();
  const std::string metric = quote(query.metric.name + (selector.empty() ? "" : "{" + selector + "}"));
  if (!query.kind) return "the external metric " + metric + place;
  return fmt::format("the metric {} of {}{}{}", metric, query.resource(),
                     query.name.empty() ? "" : " " + quote(query.name), place);
}

}  // namespace

// Asks one provider after another, until one has the metric.
struct Adapter::Round : std::enable_shared_from_this<Round> {
  MetricQuery query;
  Answered done;
  std::vector<std::pair<Provider*, Support>> waiting;  // The next is last.
  std::optional<Error> failure;
  std::string absence;

  void ask_next() {
    if (waiting.empty()) return end_without_values(false);
    const auto [provider, support] = waiting.back();
    waiting.pop_back();
    provider->ask(query, std::bind_front(&Round::on_values, shared_from_this(), support));
  }

  // Where a metric's own source fails, another's metric of that name must not stand in for it.
  void on_values(Support support, Result<MetricValues> values) {
    if (values && !values->empty()) return done(std::move(values), true);
    const bool failed = !values && values.error().http_status != http::kNotFound;
    if (failed && !failure) failure = values.error();
    if (!failed && absence.empty())
      absence = values ? "it has no current value there" : values.error().message;
    if (failed && support == Support::Certain) return end_without_values(true);
    ask_next();
  }

  void end_without_values(bool final) const {
    const Error cause =
        failure.value_or(Error{absence.empty() ? "no source has it" : absence, http::kNotFound});
    done(fail(Error{fmt::format("{}: {}", describe(query), cause.message), cause.http_status}), final);
  }
};

std::set<MetricInfo> Adapter::available_metrics() const {
  std::set<MetricInfo> all;
  for (const Provider* provider : providers_) provider->list_metrics(all);
  return all;
}

std::vector<kube::PodPtr> Adapter::pods_of(const PodScope& scope) const {
  std::vector<kube::PodPtr> pods = cluster_.by_label.select(scope.ns, scope.selector);
  std::erase_if(pods, [](const kube::PodPtr& pod) { return pod->finished(); });
  return pods;
}

void Adapter::ask(MetricQuery query, const Callback<MetricValues>& done) {
  look_up(std::move(query), [done](Result<MetricValues> values, bool /*final*/) { done(std::move(values)); });
}

void Adapter::look_up(MetricQuery query, const Answered& done) {
  const bool of_pods = query.resource() == kube::kPods.plural;
  if (!query.name.empty()) {
    query.names = {query.name};
    if (const auto pod = of_pods ? cluster_.pods.find({query.ns, query.name}) : nullptr) query.pods = {pod};
  } else if (of_pods) {
    query.pods = pods_of({query.ns, query.selector});
    if (query.pods.size() > kMostObjects) query.pods.resize(kMostObjects + 1);  // Enough to be refused.
    for (const kube::PodPtr& pod : query.pods) query.names.push_back(pod->meta.key.name);
  } else if (query.kind) {
    return list_names(std::move(query), done);
  }
  start_round(std::move(query), done);
}

void Adapter::list_names(MetricQuery query, const Answered& done) {
  const std::string path = http::with_query(
      query.kind.value().path({query.ns}),
      {{"labelSelector", query.selector.text()}, {"limit", std::to_string(kMostObjects + 1)}});
  auto on_list = [this, asked = std::move(query), done](const Result<std::string>& body) mutable {
    const auto names = decode_reply(body, [](JsonView list) {
      return list["items"].each([](JsonView item) { return kube::decode_key(item).name; });
    });
    if (!names)
      return done(fail("Headroom cannot list {}: {}", asked.resource(), names.error().message), true);
    asked.names = *names;
    start_round(std::move(asked), done);
  };
  client_.send({.path = path, .lane = kube::Lane::CustomMetrics, .timeout = 10s, .accept = kOnlyMetadata},
               std::move(on_list));
}

void Adapter::start_round(MetricQuery query, const Answered& done) {
  if (query.kind && query.names.empty()) return done(MetricValues(), true);
  const auto round = std::make_shared<Round>();
  round->query = std::move(query);
  round->done = done;
  if (round->query.names.size() > kMostObjects) {
    round->failure = {fmt::format("the selector passes the limit of {} objects", kMostObjects),
                      http::kBadRequest};
    return round->end_without_values(true);
  }
  for (Provider* provider : providers_) {
    if (const Support support = provider->support(round->query); support != Support::None)
      round->waiting.emplace(round->waiting.begin(), provider, support);
  }
  std::ranges::stable_sort(round->waiting, {}, &std::pair<Provider*, Support>::second);
  round->ask_next();
}

template <class Answer, class Convert, class Elsewhere>
void Adapter::ask_for_controller(MetricQuery query, Convert convert, const Elsewhere& ask_elsewhere,
                                 Callback<Answer> done) {
  const auto on_values = [convert, ask_elsewhere, done](const Result<MetricValues>& values, bool final) {
    if (values || final) return done(values.map(convert));
    ask_elsewhere([done, ours = values.error()](Result<Answer> answer) {
      const bool ours_says_more =
          !answer && (answer.error().http_status == http::kNotFound || ours.http_status != http::kNotFound);
      done(ours_says_more ? fail(ours) : std::move(answer));
    });
  };
  loop_.post([this, asked = std::move(query), on_values] { look_up(asked, on_values); });
}

void Adapter::pod_usage(const PodScope& pods, Callback<ByPod<Usage>> done) {
  if (usage_ == nullptr) return elsewhere_.pod_usage(pods, std::move(done));
  std::vector<kube::PodPtr> chosen = pods_of(pods);
  Callback<UsagePager::ByName> on_usages = [this, pods, count = chosen.size(),
                                            answer = std::move(done)](Result<UsagePager::ByName> found) {
    const Result<ByPod<Usage>> ours = std::move(found).map([](UsagePager::ByName samples) {
      return std::make_shared<const UsagePager::ByName>(std::move(samples));
    });
    if (usage_->warm() || (ours && (*ours)->size() == count)) return answer(ours);
    // Just after a start, another replica or metrics-server knows more.
    elsewhere_.pod_usage(pods, [ours, answer](const auto& theirs) { answer(theirs ? theirs : ours); });
  };
  pager_.ask(*usage_, std::move(chosen), std::move(on_usages));
}

void Adapter::node_usage(Callback<NodeUsages> done) {
  if (usage_ == nullptr) return elsewhere_.node_usage(std::move(done));
  std::vector<NodePtr> nodes;
  for (const auto& [key, node] : cluster_.nodes.all()) nodes.push_back(node);
  Callback<NodeUsages> on_usages = [this, count = nodes.size(),
                                    answer = std::move(done)](Result<NodeUsages> ours) {
    if (usage_->warm() || (ours && ours->size() == count)) return answer(std::move(ours));
    const auto kept = std::make_shared<Result<NodeUsages>>(std::move(ours));
    elsewhere_.node_usage(
        [kept, answer](Result<NodeUsages> theirs) { answer(std::move(theirs ? theirs : *kept)); });
  };
  pager_.ask(*usage_, std::move(nodes), std::move(on_usages));
}

void Adapter::pod_values(const PodScope& pods, const Metric& metric, Callback<ByPod<Quantity>> done) {
  const auto by_pod = [](const MetricValues& values) -> ByPod<Quantity> {
    auto amounts = std::make_shared<std::unordered_map<std::string, Quantity>>();
    for (const MetricValue& value : values) amounts->emplace(value.object, value.amount);
    return amounts;
  };
  ask_for_controller(
      {pods.ns, metric, kube::kPodKind, "", pods.selector}, by_pod,
      [this, pods, metric](const auto& answer) { elsewhere_.pod_values(pods, metric, answer); },
      std::move(done));
}

void Adapter::object_value(const std::string& ns, const kube::Reference& object, const Metric& metric,
                           Callback<Quantity> done) {
  const kube::Kind* kind = kinds_.find(object);
  const bool of_namespace = kind != nullptr && kind->qualified_name() == kube::kNamespaceKind.plural;
  // Whatever it names, an autoscaler sees only its own namespace.
  if (kind == nullptr || object.name.empty() || (!kind->namespaced && !of_namespace))
    return elsewhere_.object_value(ns, object, metric, std::move(done));
  ask_for_controller(
      {of_namespace ? "" : ns, metric, *kind, of_namespace ? ns : object.name},
      [](const MetricValues& values) { return values.front().amount; },
      [this, ns, object, metric](const auto& answer) { elsewhere_.object_value(ns, object, metric, answer); },
      std::move(done));
}

void Adapter::external_values(const std::string& ns, const Metric& metric,
                              Callback<std::vector<Quantity>> done) {
  const auto amounts_of = [](const MetricValues& values) {
    std::vector<Quantity> amounts;
    std::ranges::transform(values, std::back_inserter(amounts), &MetricValue::amount);
    return amounts;
  };
  ask_for_controller(
      {ns, metric}, amounts_of,
      [this, ns, metric](const auto& answer) { elsewhere_.external_values(ns, metric, answer); },
      std::move(done));
}

}  // namespace headroom::metrics
