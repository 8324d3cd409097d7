#include "metrics-adapter/scrape/pods.h"

#include <algorithm>

#include "base/text/text.h"

namespace headroom::metrics {
namespace {

constexpr Duration kOldestSample = 5min;  // For a line that states its time, as in Prometheus.
constexpr int kRisesOfCounter = 20;

constexpr Duration kSubscriptionLasts = 5min;
constexpr Duration kLongestWait = 2s;

bool can_be_scraped(const kube::PodPtr& pod) {
  return pod->phase == kube::PodPhase::Running && !pod->ip.empty() && !pod->metrics_endpoint->port.empty();
}

// No credentials go there, and no authority would vouch for a pod's address.
Result<Scraper::Address> locate(const kube::Pod& pod) {
  const kube::MetricsEndpoint& endpoint = *pod.metrics_endpoint;
  const std::string scheme = endpoint.scheme.empty() ? "http" : lowercase(endpoint.scheme);
  if (scheme != "http" && scheme != "https")
    return fail("prometheus.io/scheme is {}, not http or https", quote(scheme));
  const int64_t port = parse_integer(endpoint.port).value_or(0);
  if (port < 1 || port > UINT16_MAX)
    return fail("prometheus.io/port is {}, which is no port of the pod", quote(endpoint.port));
  const std::string path = endpoint.path.empty() ? "/metrics" : endpoint.path;
  if (path.starts_with("//") || !std::ranges::all_of(path, [](char c) { return c > ' ' && c <= '~'; })) {
    return fail("prometheus.io/path is {}, which is not a path", quote(path));
  }
  return Scraper::Address{{.url = {.scheme = scheme, .host = pod.ip, .port = static_cast<int>(port)},
                           .tls = {.skip_verification = true}},
                          path.starts_with('/') ? path : "/" + path};
}

}  // namespace

bool PodSeries::wants(std::string_view name) const {
  return std::ranges::count(names_, name, &SeriesName::name) > 0;
}

void PodSeries::begin_page() {
  next_ = {};
}

void PodSeries::add(const ExposedSample& sample, Time now) {
  const auto name = std::ranges::find(names_, sample.name, &SeriesName::name);
  const auto rank = static_cast<size_t>(name - names_.begin());
  if (name == names_.end() || rank > next_.rank || (name->as_rate && sample.type == SeriesType::Gauge))
    return;
  if (sample.time.value_or(now) < now - kOldestSample) return;
  kube::Labels labels;
  for (const auto& [label, value] : sample.labels) {
    if (!value.empty()) labels.emplace(label, unescape_label(value));
  }
  if (!selector_.matches(labels)) return;
  std::string identity;
  for (const auto& [label, value] : labels) identity += fmt::format("{}={}:{}", label, value.size(), value);
  if (rank < next_.rank) next_ = {rank, name->as_rate ? SeriesType::Counter : sample.type};
  const std::string_view bound_label = sample.name.ends_with("_bucket") ? "le" : "quantile";
  if (next_.series.empty()) next_.bound = sample.label(bound_label);
  if (next_.bound != sample.label(bound_label)) next_.mixes = bound_label;
  next_.series[std::hash<std::string>()(identity)] = sample.value;
}

void PodSeries::end_page(Time now, Duration uptime) {
  if (next_.is_counter() && next_.rank == page_.rank && uptime - page_.uptime < shortest_window_) return;
  next_.uptime = uptime;
  const Page before = std::exchange(page_, std::exchange(next_, {}));
  const Duration window = page_.is_counter() ? uptime - before.uptime : 0s;
  has_rate_ = before.rank == page_.rank && window > 0s && window <= stale_after_;
  value_.reset();
  note_trend(before);
  if (page_.series.empty() || awaits_second_page() || refusal()) return;
  double sum = 0;
  for (const auto& [identity, value] : page_.series) {
    // A counter that is new, or has gone down, has started from zero.
    const auto earlier = before.series.find(identity);
    const bool continues = page_.is_counter() && earlier != before.series.end() && !(value < earlier->second);
    sum += continues ? value - earlier->second : value;
  }
  if (const auto amount = to_amount(page_.is_counter() ? sum / to_seconds(window) : sum)) {
    value_ = MetricValue{.amount = *amount, .time = now, .window = window};
  }
}

void PodSeries::note_trend(const Page& before) {
  bool has_risen = false;
  for (const auto& [identity, value] : page_.series) {
    const auto earlier = before.series.find(identity);
    if (earlier == before.series.end()) continue;
    has_risen = has_risen || value > earlier->second;
    has_fallen_ = has_fallen_ || value < earlier->second;
  }
  if (has_risen && rises_ < kRisesOfCounter) ++rises_;
}

std::optional<Error> PodSeries::refusal() const {
  if (page_.series.empty()) return std::nullopt;
  const std::string& name = names_[page_.rank].name;
  if (!page_.mixes.empty()) return needs_one_of(page_.mixes, name);
  if (page_.type == SeriesType::Disputed) return disputed_type(name);
  if (page_.type == SeriesType::Unknown && rises_ == kRisesOfCounter && !has_fallen_) return only_rises(name);
  return std::nullopt;
}

std::optional<MetricValue> PodSeries::value(Duration uptime) const {
  return uptime - page_.uptime <= stale_after_ ? value_ : std::nullopt;
}

ScrapedPods::ScrapedPods(Loop& loop, Telemetry& telemetry, kube::Store<kube::Pod>& pods,
                         const ScrapeOptions& options)
    : loop_(loop),
      pods_(pods),
      options_(options),
      scraper_(loop, telemetry, options,
               {"pod", [&pods](const kube::ObjectKey& key) { return locate(*pods.find(key)); },
                [this](const kube::ObjectKey& key, const std::string& page) { return read(key, page); },
                [this](const kube::ObjectKey& key) { on_attempt(key); }}) {
  pods.observe_changes([this](const kube::PodPtr& before, const kube::PodPtr& after) {
    if (before && (!after || !can_be_scraped(after))) drop(before->meta.key);
  });
}

void ScrapedPods::drop(const kube::ObjectKey& pod) {
  if (subscriptions_.erase(pod) > 0) scraper_.remove(pod);
}

void ScrapedPods::list_metrics(std::set<MetricInfo>& available_metrics) const {
  for (const auto& [pod, subscriptions] : subscriptions_) {
    for (const auto& [metric, subscription] : subscriptions) {
      if (subscription.series.value(loop_.uptime()))
        available_metrics.insert({kube::kPods.plural, metric.first});
    }
  }
}

Provider::Support ScrapedPods::support(const MetricQuery& query) const {
  return std::ranges::any_of(query.pods, can_be_scraped) ? Support::Possible : Support::None;
}

// True if it is new.
bool ScrapedPods::subscribe(const kube::ObjectKey& pod, const Metric& metric) {
  Subscriptions& subscriptions = subscriptions_[pod];
  auto key = std::pair(metric.name, metric.selector);
  if (const auto known = subscriptions.find(key); known != subscriptions.end()) {
    known->second.asked = loop_.uptime();
    return false;
  }
  if (subscriptions.size() == kMostMetricsOfPod) return false;
  subscriptions.emplace(
      std::move(key),
      Subscription{PodSeries(metric, options_.shortest_window(), options_.stale_after()), loop_.uptime()});
  return true;
}

void ScrapedPods::ask(const MetricQuery& query, Callback<MetricValues> done) {
  const auto waiter = waiters_.insert(waiters_.end(), {query, std::move(done)});
  for (const kube::PodPtr& pod : query.pods) {
    // The question may have waited for another provider, and its pod be gone.
    const kube::PodPtr present = pods_.find(pod->meta.key);
    if (!present || !can_be_scraped(present) || !subscribe(pod->meta.key, query.metric)) continue;
    scraper_.add_and_scrape_soon(pod->meta.key);
    waiter->awaited.insert(pod->meta.key);
  }
  waiter->deadline =
      loop_.after(waiter->awaited.empty() ? 0s : kLongestWait, [this, waiter] { release(waiter); });
}

Result<> ScrapedPods::read(const kube::ObjectKey& pod, const std::string& page) {
  Subscriptions& subscriptions = subscriptions_.at(pod);
  size_t series = 0;
  const auto wanted = [&](std::string_view name) {
    const auto readers = std::ranges::count_if(
        subscriptions, [&](const auto& entry) { return entry.second.series.wants(name); });
    series += readers;
    return readers > 0 && series <= kMostSeriesOfPod;
  };
  const Time now = loop_.now();
  for (auto& [metric, subscription] : subscriptions) subscription.series.begin_page();
  Result<> parsed = parse_exposition(page, wanted, [&](const ExposedSample& sample) {
    for (auto& [metric, subscription] : subscriptions) subscription.series.add(sample, now);
  });
  if (!parsed) return parsed;
  if (series > kMostSeriesOfPod)
    return fail("the metrics that are asked for pass the limit of {} series", kMostSeriesOfPod);
  for (auto& [metric, subscription] : subscriptions) subscription.series.end_page(now, loop_.uptime());
  return {};
}

void ScrapedPods::on_attempt(const kube::ObjectKey& pod) {
  for (auto waiter = waiters_.begin(); waiter != waiters_.end(); ++waiter) {
    if (waiter->awaited.erase(pod) > 0 && waiter->awaited.empty())
      waiter->deadline = loop_.after(0s, [this, waiter] { release(waiter); });
  }
  Subscriptions& subscriptions = subscriptions_.at(pod);
  std::erase_if(subscriptions, [this](const auto& entry) {
    return loop_.uptime() - entry.second.asked > kSubscriptionLasts;
  });
  if (subscriptions.empty()) drop(pod);
}

void ScrapedPods::release(std::list<Waiter>::iterator waiter) {
  const Waiter released = std::move(*waiter);
  waiters_.erase(waiter);
  released.done(answer(released.query));
}

Result<MetricValues> ScrapedPods::answer(const MetricQuery& query) const {
  MetricValues values;
  std::string trouble;
  for (const kube::PodPtr& pod : query.pods) {
    const kube::ObjectKey& key = pod->meta.key;
    const auto subscriptions = subscriptions_.find(key);
    if (subscriptions == subscriptions_.end()) continue;
    const auto subscription = subscriptions->second.find({query.metric.name, query.metric.selector});
    if (subscription == subscriptions->second.end()) {
      trouble = fmt::format("{} is already scraped for the limit of {} metrics", key.name, kMostMetricsOfPod);
    } else if (std::optional<MetricValue> value = subscription->second.series.value(loop_.uptime())) {
      values.emplace_back(std::move(*value)).object = key.name;
    } else if (const std::string failure = scraper_.failure_of(key); !failure.empty()) {
      trouble = fmt::format("cannot scrape {}: {}", key.name, failure);
    } else if (const std::optional<Error> refusal = subscription->second.series.refusal()) {
      trouble = refusal->message;
    } else if (subscription->second.series.awaits_second_page()) {
      trouble = "it is a counter, whose rate needs a second scrape";
    }
  }
  if (values.empty() && !trouble.empty()) return fail(Error{trouble});
  return values;
}

}  // namespace headroom::metrics
