#include "metrics-adapter/scrape/summaries.h"

#include <algorithm>
#include <cmath>

#include "base/log.h"
#include "base/text/wording.h"

namespace headroom::metrics {
namespace {

constexpr double kReadsPerSecond = 20;  // A cluster that would need more is read once in several periods.
constexpr size_t kMostFailuresInARow = 20;
constexpr int kMostPeriodsOfRest = 20;
constexpr int kKeptConnections = 100;

// The kubelet's figures are unsigned, and one that has wrapped around must not spoil the page.
std::optional<double> amount(JsonView json) {
  const int64_t value = try_decode([&] { return json.int64(-1); }).value_or(-1);
  return value < 0 ? std::nullopt : std::optional(static_cast<double>(value));
}

std::optional<NodeFilesystem> decode_disk(JsonView file_system) {
  const auto used = amount(file_system["usedBytes"]);
  const auto capacity = amount(file_system["capacityBytes"]);
  return used && capacity ? std::optional(NodeFilesystem{*used, *capacity}) : std::nullopt;
}

// The figures of eth0 stand at the top. Without one, a sum could count the same bytes at several interfaces.
std::optional<Traffic> decode_traffic(JsonView network) {
  if (!network["rxBytes"] && network["interfaces"].items().size() == 1)
    network = network["interfaces"].items().front();
  const auto received = amount(network["rxBytes"]);
  const auto sent = amount(network["txBytes"]);
  return received && sent ? std::optional(Traffic{*received, *sent}) : std::nullopt;
}

size_t hash_of(std::string_view uid) {
  return std::hash<std::string_view>()(uid);
}

}  // namespace

KubeletSummaries::KubeletSummaries(Loop& loop, Telemetry& telemetry, kube::Store<kube::Node>& nodes,
                                   kube::CurrentCredentials credentials, std::function<bool()> wanted,
                                   SummaryOptions options)
    : loop_(loop),
      telemetry_(telemetry),
      nodes_(nodes),
      credentials_(std::move(credentials)),
      wanted_(std::move(wanted)),
      options_(std::move(options)) {
  nodes.observe([this](const NodePtr& before, const NodePtr& after) {
    if (!after) {
      summaries_.erase(before->meta.key.name);
      if (scraper_) scraper_->remove(before->meta.key);
    } else if (scraper_) {
      scraper_->add(after->meta.key);
    }
  });
}

const KubeletSummaries::Summary* KubeletSummaries::fresh(const std::string& node) const {
  const auto found = summaries_.find(node);
  return found != summaries_.end() && loop_.uptime() <= found->second.expires ? &found->second : nullptr;
}

const NodeFilesystem* KubeletSummaries::disk_of(const std::string& node) const {
  const Summary* summary = fresh(node);
  return summary != nullptr && summary->disk ? &*summary->disk : nullptr;
}

const Traffic* KubeletSummaries::traffic_of(const kube::Pod& pod) const {
  const Summary* summary = fresh(pod.node_name);
  if (summary == nullptr) return nullptr;
  const auto found =
      std::ranges::find(summary->pods, hash_of(pod.meta.uid), &std::pair<size_t, Traffic>::first);
  return found == summary->pods.end() ? nullptr : &found->second;
}

void KubeletSummaries::adjust() {
  if (!wanted_() || loop_.uptime() < paused_until_) {
    scraper_.reset();
    return;
  }
  const double periods =
      static_cast<double>(nodes_.all().size()) / (kReadsPerSecond * to_seconds(options_.period));
  const Duration interval = options_.period * std::max<int64_t>(std::llround(std::ceil(periods)), 1);
  if (scraper_ && interval == interval_) return;
  interval_ = interval;
  failures_in_a_row_ = 0;
  scraper_.emplace(loop_, telemetry_, ScrapeOptions{interval, options_.connect, kKeptConnections},
                   Scraper::Client{.kind = "summary",
                                   .locate = [this](const kube::ObjectKey& node) { return locate(node); },
                                   .read = [this](const kube::ObjectKey& node,
                                                  const std::string& page) { return read(node.name, page); },
                                   .on_attempt = [this](const kube::ObjectKey& node) { on_attempt(node); },
                                   .quiet = true});
  for (const auto& [key, node] : nodes_.all()) scraper_->add(key);
}

Result<Scraper::Address> KubeletSummaries::locate(const kube::ObjectKey& node) {
  Result<Scraper::Address> address = locator_.locate(*nodes_.find(node), credentials_(), "/stats/summary");
  if (address) address->headers["accept"] = "application/json";
  return address;
}

Result<> KubeletSummaries::read(const std::string& node, const std::string& page) {
  return decode_json(page, [&](JsonView json) {
    if (!json["node"]) json.reject("it is not a kubelet's summary");
    Summary summary{.disk = decode_disk(json["node"]["fs"]),
                    .expires = loop_.uptime() + ScrapeOptions{interval_}.stale_after()};
    for (const JsonView pod : json["pods"].items()) {
      if (const std::optional<Traffic> traffic = decode_traffic(pod["network"]))
        summary.pods.emplace_back(hash_of(pod["podRef"]["uid"].view()), *traffic);
    }
    summary.pods.shrink_to_fit();
    summaries_[node] = std::move(summary);
  });
}

void KubeletSummaries::on_attempt(const kube::ObjectKey& node) {
  const std::string failure = scraper_.value().failure_of(node);
  if (failure.empty()) {
    failures_in_a_row_ = 0;
    pauses_in_a_row_ = 0;
    if (std::exchange(told_of_failure_, false)) log::info("the kubelets' summaries can be read again");
    return;
  }
  // The first rests are short, since in a large cluster a moment's outage fails many reads.
  if (++failures_in_a_row_ == kMostFailuresInARow) {
    paused_until_ = loop_.uptime() +
                    doubling_delay(++pauses_in_a_row_, options_.period, kMostPeriodsOfRest * options_.period);
    stopping_ = loop_.after(0s, [this] { adjust(); });  // The scraper is still at work here.
  }
  const bool is_lasting = failures_in_a_row_ >= std::min(3 * nodes_.all().size(), kMostFailuresInARow);
  if (!is_lasting || std::exchange(told_of_failure_, true)) return;
  log::warning(
      fmt::format("the kubelets' summaries cannot be read, so there are no disk and network metrics. "
                  "They are tried again, unless {} is set",
                  setting("--kubelet-summary=off")),
      {{"node", node.name}, {"error", with_kubelet_remedy(failure, "nodes/stats")}});
}

}  // namespace headroom::metrics
