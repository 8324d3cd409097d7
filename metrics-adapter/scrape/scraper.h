#pragma once

// metrics-adapter/scrape/ reads metrics with no Prometheus in between: resource usage from the kubelets, and
// custom metrics from the pods themselves.

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>

#include "base/async/pacing.h"
#include "base/http/client.h"
#include "base/telemetry.h"
#include "kube/objects/meta.h"
#include "metrics-adapter/name_hash.h"

namespace headroom::metrics {

struct ScrapeOptions {
  Duration interval = 15s;
  http::Connector connect;

  // One for each node of the largest cluster. Further targets get a new one for each scrape.
  int most_kept_connections = 5000;

  Duration timeout() const { return std::clamp<Duration>(interval * 2 / 3, 2s, 10s); }

  // A rate over a moment would be noise.
  Duration shortest_window() const { return interval / 4; }

  // A sample that has not been renewed for this long is missing. A kubelet may take 20 s to renew its own.
  Duration stale_after() const { return 2 * interval + 30s; }
};

// Fetches a page from each of many targets once an interval, each at its own moment of it.
class Scraper {
 public:
  static constexpr size_t kLargestPage = size_t{16} << 20U;

  static constexpr int kMostRedirects = 3;

  static constexpr Duration kFirstDelay = 1s;  // Time for credentials to arrive.

  // A handshake can take milliseconds. Thousands at once would hold up the loop until all of them timed out.
  static constexpr Duration kBetweenHandshakes = 10ms;

  struct Address {
    http::Endpoint endpoint;
    std::string path;
    http::Headers headers;
    int redirects = 0;  // That led here.
  };

  struct Client {
    std::string kind;  // Of the targets, for logs and metrics.
    std::function<Result<Address>(const kube::ObjectKey&)> locate;
    std::function<Result<>(const kube::ObjectKey&, const std::string& page)> read;
    std::function<void(const kube::ObjectKey&)> on_attempt;  // After each, whatever came of it.
    bool quiet = false;  // A target that fails is logged only for debugging.
  };

  Scraper(Loop& loop, Telemetry& telemetry, ScrapeOptions options, Client client);
  Scraper(const Scraper&) = delete;
  Scraper& operator=(const Scraper&) = delete;

  void add(const kube::ObjectKey& key);
  void add_and_scrape_soon(const kube::ObjectKey& key);
  void remove(const kube::ObjectKey& key) { targets_.erase(key); }

  // Why its last scrape failed; empty if it did not.
  std::string failure_of(const kube::ObjectKey& key) const;

 private:
  struct Connection {
    http::Url url;
    std::optional<http::Url> proxy;
    std::shared_ptr<const http::TlsSettings> tls;
    std::unique_ptr<http::Client> client;

    bool leads_to(const http::Endpoint& endpoint) const {
      return url == endpoint.url && proxy == endpoint.proxy && *tls == endpoint.tls;
    }
  };

  struct Target {
    std::unique_ptr<Connection> connection;
    Handle keeps_connection;
    Handle request;
    Handle timer;
    std::string failure;
    bool has_waited_its_turn = false;
  };

  // One request, which its answer and its deadline share.
  struct Attempt {
    kube::ObjectKey key;
    Address address;
    Duration deadline{};
  };

  struct KeyHash {
    size_t operator()(const kube::ObjectKey& key) const { return hash_of_name(key); }
  };

  void schedule(const kube::ObjectKey& key, Duration no_sooner);
  void scrape(const kube::ObjectKey& key);
  void fetch(Attempt next);
  void on_response(const Attempt& attempt, const Result<http::Response>& response);
  void end(const Attempt& attempt, const Result<>& outcome);
  Duration wait_for_handshake(Target& target, const http::Endpoint& endpoint);
  Result<> connect(Target& target, const http::Endpoint& endpoint);
  void finish(const kube::ObjectKey& key, const Result<>& outcome);

  Loop& loop_;
  ScrapeOptions options_;
  Client client_;
  Telemetry::Counter scrapes_;
  std::unordered_map<kube::ObjectKey, Target, KeyHash> targets_;
  // The latest. Targets share it, as it holds kilobytes of PEM.
  std::shared_ptr<const http::TlsSettings> tls_;
  Handle kept_connections_ = std::make_shared<char>();  // Each target that keeps one holds a copy.
  TokenBucket early_starts_{1ms, 1};
  TokenBucket handshakes_{kBetweenHandshakes, 100};
};

}  // namespace headroom::metrics
