#pragma once

#include <list>

#include "kube/store.h"
#include "metrics-adapter/scrape/pod_series.h"
#include "metrics-adapter/scrape/scraper.h"

namespace headroom::metrics {

// Pod metrics from the pods themselves, by their prometheus.io annotations. A pod is scraped only while
// someone asks about it, and only what they ask for is kept.
class ScrapedPods final : public Provider {
 public:
  static constexpr size_t kMostMetricsOfPod = 32;
  static constexpr size_t kMostSeriesOfPod = 20'000;  // Counted once for each metric that reads them.

  ScrapedPods(Loop& loop, Telemetry& telemetry, kube::Store<kube::Pod>& pods, const ScrapeOptions& options);

  void add_offers(std::set<Offer>& offers) const override;
  Claim claim(const Question& question) const override;
  void ask(const Question& question, Callback<Values> done) override;

 private:
  struct Interest {
    PodSeries series;
    Duration asked{};
  };
  using Interests = std::map<std::pair<std::string, kube::Selector>, Interest>;

  // A question that waits for its pods' first scrapes.
  struct Waiter {
    Question question;
    Callback<Values> done;
    std::set<kube::ObjectKey> awaited;
    Handle deadline;
  };

  bool take_interest(const kube::ObjectKey& pod, const Metric& metric);
  Result<> read(const kube::ObjectKey& pod, const std::string& page);
  void on_attempt(const kube::ObjectKey& pod);
  void release(std::list<Waiter>::iterator waiter);
  Result<Values> answer(const Question& question) const;
  void drop(const kube::ObjectKey& pod);

  Loop& loop_;
  const kube::Store<kube::Pod>& pods_;
  ScrapeOptions options_;
  std::map<kube::ObjectKey, Interests> interests_;
  std::list<Waiter> waiters_;
  Scraper scraper_;
};

}  // namespace headroom::metrics
