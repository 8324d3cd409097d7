#include "metrics-adapter/scrape/scraper.h"

#include "base/log.h"
#include "base/text/text.h"

namespace headroom::metrics {
namespace {

// A target chooses where it redirects to, so it may name only its own address, and never with our
// credentials.
Result<Scraper::Address> redirected(Scraper::Address address, const http::Response& response) {
  const auto header = response.headers.find("location");
  if (response.status / 100 != 3 || header == response.headers.end() ||
      address.headers.contains("authorization"))
    return fail("the answer was {}", response.status);
  if (++address.redirects > Scraper::kMostRedirects)
    return fail("it redirects more than {} times", Scraper::kMostRedirects);

  http::Url& url = address.endpoint.url;
  std::string location = header->second.substr(0, header->second.find('#'));
  if (location.starts_with("//")) location = url.scheme + ":" + location;
  if (const size_t scheme_end = location.find("://"); scheme_end < location.find_first_of("/?")) {
    const size_t path = std::min(location.find_first_of("/?", scheme_end + 3), location.size());
    const Result<http::Url> named = http::parse_url(location.substr(0, path), url.scheme);
    if (!named || named->host != url.host || (named->scheme != "http" && named->scheme != "https"))
      return fail("it redirects to another address, which is not followed");
    url = {.scheme = named->scheme, .host = named->host, .port = named->port};
    address.path = "/";
    location.erase(0, path);
  }
  std::string base(http::path_of(address.path));
  if (!location.starts_with('?')) base.erase(base.rfind('/') + 1);
  address.path = location.starts_with('/') ? location : base + location;
  return address;
}

}  // namespace

Scraper::Scraper(Loop& loop, Telemetry& telemetry, ScrapeOptions options, Client client)
    : loop_(loop),
      options_(std::move(options)),
      client_(std::move(client)),
      scrapes_(
          telemetry.counter("headroom_adapter_scrapes_total", "Scrapes, by kind of target and outcome.")) {}

void Scraper::add(const kube::ObjectKey& key) {
  if (targets_.try_emplace(key).second) schedule(key, kFirstDelay);
}

void Scraper::add_and_scrape_soon(const kube::ObjectKey& key) {
  Target& target = targets_[key];
  if (target.request) return;
  target.timer = loop_.after(early_starts_.reserve(loop_.uptime()), [this, key] { scrape(key); });
}

std::string Scraper::failure_of(const kube::ObjectKey& key) const {
  const auto target = targets_.find(key);
  return target == targets_.end() ? "" : target->second.failure;
}

void Scraper::schedule(const kube::ObjectKey& key, Duration no_sooner) {
  const Duration interval = options_.interval;
  // With the kind, or a kubelet's two pages would be due together, and need two connections.
  const Duration phase(std::hash<std::string>()(client_.kind + key.text()) %
                       static_cast<size_t>(interval.count()));
  const Duration wait = no_sooner + (phase + interval - (loop_.uptime() + no_sooner) % interval) % interval;
  targets_.at(key).timer = loop_.after(wait, [this, key] { scrape(key); });
}

Duration Scraper::wait_for_handshake(Target& target, const http::Endpoint& endpoint) {
  const bool is_open = target.connection && target.connection->leads_to(endpoint) && target.failure.empty();
  if (std::exchange(target.has_waited_its_turn, false) || is_open || endpoint.url.scheme != "https")
    return 0s;
  const Duration wait = handshakes_.reserve(loop_.uptime());
  target.has_waited_its_turn = wait > 0s;
  return wait;
}

Result<> Scraper::connect(Target& target, const http::Endpoint& endpoint) {
  if (target.connection && target.connection->leads_to(endpoint)) return {};
  if (kept_connections_.use_count() <= options_.most_kept_connections)
    target.keeps_connection = kept_connections_;
  if (!tls_ || *tls_ != endpoint.tls) tls_ = std::make_shared<const http::TlsSettings>(endpoint.tls);
  return options_.connect(loop_, endpoint).map([&](std::unique_ptr<http::Client> client) {
    target.connection =
        std::make_unique<Connection>(Connection{endpoint.url, endpoint.proxy, tls_, std::move(client)});
  });
}

void Scraper::scrape(const kube::ObjectKey& key) {
  Target& target = targets_.at(key);
  Result<Address> address = client_.locate(key);
  if (!address) return finish(key, fail(address.error()));
  if (const Duration wait = wait_for_handshake(target, address->endpoint); wait > 0s) {
    target.timer = loop_.after(wait, [this, key] { scrape(key); });
  } else {
    fetch({key, std::move(*address), loop_.uptime() + options_.timeout()});
  }
}

void Scraper::fetch(Attempt next) {
  const auto attempt = std::make_shared<const Attempt>(std::move(next));
  const Address& address = attempt->address;
  Target& target = targets_.at(attempt->key);
  if (const Result<> connected = connect(target, address.endpoint); !connected)
    return finish(attempt->key, connected);
  http::Request request{.target = address.path, .headers = address.headers, .largest_reply = kLargestPage};
  request.headers.try_emplace("accept", "text/plain;version=0.0.4");
  const auto on_answer = [this, attempt](const Result<http::Response>& response) {
    on_response(*attempt, response);
  };
  target.request = target.connection->client->send(std::move(request), nullptr, on_answer);
  target.timer = loop_.after(std::max<Duration>(attempt->deadline - loop_.uptime(), 1ms), [this, attempt] {
    end(*attempt, fail("no answer within {}", format_duration(options_.timeout())));
  });
}

void Scraper::on_response(const Attempt& attempt, const Result<http::Response>& response) {
  if (response && response->succeeded()) return end(attempt, client_.read(attempt.key, response->body));
  const Result<Address> to = response ? redirected(attempt.address, *response) : fail(response.error());
  if (!to) return end(attempt, fail(to.error()));
  targets_.at(attempt.key).timer =
      loop_.after(0s, [this, next = Attempt{attempt.key, *to, attempt.deadline}] { fetch(next); });
}

void Scraper::end(const Attempt& attempt, const Result<>& outcome) {
  if (outcome) return finish(attempt.key, outcome);
  const std::string url = attempt.address.endpoint.url.text() + attempt.address.path;
  finish(attempt.key, fail("{}: {}", one_line(url), outcome.error().message));
}

void Scraper::finish(const kube::ObjectKey& key, const Result<>& outcome) {
  Target& target = targets_.at(key);
  target.request.reset();
  if (!target.keeps_connection) target.connection.reset();
  scrapes_({{"target", client_.kind}, {"outcome", outcome ? "success" : "failure"}});
  const bool was_failing = !std::exchange(target.failure, outcome ? "" : outcome.error().message).empty();
  if (!outcome && !was_failing)
    log::write(client_.quiet ? log::Level::Debug : log::Level::Warning, "cannot scrape a " + client_.kind,
               {{"name", key.text()}, {"error", target.failure}});
  if (outcome && was_failing && !client_.quiet)
    log::info("a " + client_.kind + " can be scraped again", {{"name", key.text()}});
  schedule(key, options_.shortest_window());
  if (client_.on_attempt) client_.on_attempt(key);
}

}  // namespace headroom::metrics
