#pragma once

#include <list>
#include <map>
#include <optional>
#include <string>

#include "kube/store.h"
#include "metrics-adapter/provider.h"
#include "metrics-adapter/scrape/exposition.h"
#include "metrics-adapter/scrape/scraper.h"

namespace headroom::metrics {

// One metric of one pod, from page to page: the sum of its series, or of their rates.
class PodSeries {
 public:
  PodSeries(const Metric& metric, Duration shortest_window, Duration stale_after)
      : selector_(metric.selector),
        names_(series_behind(metric.name)),
        shortest_window_(shortest_window),
        stale_after_(stale_after) {}

  bool wants(std::string_view name) const;

  // Each wanted line of a page, between these two.
  void begin_page();
  void add(const ExposedSample& sample, Time now);
  void end_page(Time now, Duration uptime);

  std::optional<MetricValue> value(Duration uptime) const;
  bool awaits_second_page() const { return page_.is_counter() && !has_rate_; }

  // Why the last page's series must not be served.
  std::optional<Error> refusal() const;

 private:
  struct Page {
    size_t rank = SIZE_MAX;  // Of the best name that it has.
    SeriesType type = SeriesType::Unknown;
    std::map<size_t, double> series;  // By the hash of their labels.
    Duration uptime{};
    std::string bound;       // The first series' `le` or `quantile`.
    std::string_view mixes;  // That label, if another series has another value of it.

    bool is_counter() const { return type == SeriesType::Counter; }
  };

  void note_trend(const Page& before);

  kube::Selector selector_;
  std::vector<SeriesName> names_;
  Duration shortest_window_;
  Duration stale_after_;
  Page next_;
  Page page_;
  bool has_rate_ = false;
  int rises_ = 0;  // Pages on which a series was higher than on the one before.
  bool has_fallen_ = false;
  std::optional<MetricValue> value_;
};

// Pod metrics from the pods themselves, by their prometheus.io annotations. A pod is scraped only while
// someone asks about it, and only what they ask for is kept.
class ScrapedPods final : public Provider {
 public:
  static constexpr size_t kMostMetricsOfPod = 32;
  static constexpr size_t kMostSeriesOfPod = 20'000;  // Counted once for each metric that reads them.

  ScrapedPods(Loop& loop, Telemetry& telemetry, kube::Store<kube::Pod>& pods, const ScrapeOptions& options);

  void list_metrics(std::set<MetricInfo>& available_metrics) const override;
  Support support(const MetricQuery& query) const override;
  void ask(const MetricQuery& query, Callback<MetricValues> done) override;

 private:
  struct Subscription {
    PodSeries series;
    Duration asked{};
  };
  using Subscriptions = std::map<std::pair<std::string, kube::Selector>, Subscription>;

  // A question that waits for its pods' first scrapes.
  struct Waiter {
    MetricQuery query;
    Callback<MetricValues> done;
    std::set<kube::ObjectKey> awaited;
    Handle deadline;
  };

  bool subscribe(const kube::ObjectKey& pod, const Metric& metric);
  Result<> read(const kube::ObjectKey& pod, const std::string& page);
  void on_attempt(const kube::ObjectKey& pod);
  void release(std::list<Waiter>::iterator waiter);
  Result<MetricValues> answer(const MetricQuery& query) const;
  void drop(const kube::ObjectKey& pod);

  Loop& loop_;
  const kube::Store<kube::Pod>& pods_;
  ScrapeOptions options_;
  std::map<kube::ObjectKey, Subscriptions> subscriptions_;
  std::list<Waiter> waiters_;
  Scraper scraper_;
};

}  // namespace headroom::metrics
