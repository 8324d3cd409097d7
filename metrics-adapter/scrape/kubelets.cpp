#include "metrics-adapter/scrape/kubelets.h"

#include <algorithm>
#include <map>

#include "base/files.h"
#include "base/text/text.h"
#include "base/text/wording.h"
#include "kube/objects/requirements.h"
#include "metrics-adapter/scrape/exposition.h"

namespace headroom::metrics {
namespace {

constexpr Duration kShortestWindowFromStart = 10s;  // A start time is only good to the second.
constexpr double kLargestValue = 1e18;
constexpr double kLatestSecond = 1e11;

bool is_wanted(std::string_view name) {
  return name == "container_cpu_usage_seconds_total" || name == "container_memory_working_set_bytes" ||
         name == "container_start_time_seconds" || name == "node_cpu_usage_seconds_total" ||
         name == "node_memory_working_set_bytes";
}

constexpr int kUsualPort = 10250;

std::optional<std::string> address_of(const kube::Node& node, const std::vector<std::string>& types) {
  for (const std::string& type : types) {
    const auto found = std::ranges::find(node.addresses, type, &kube::NodeAddress::type);
    if (found != node.addresses.end()) return found->address;
  }
  return std::nullopt;
}

}  // namespace

Result<UsageStore::Samples> UsageStore::parse(std::string_view page) const {
  std::map<std::pair<size_t, std::string_view>, Sample> by_key;
  const Time now = loop_.now();
  const Result<> parsed = parse_exposition(page, is_wanted, [&](const ExposedSample& line) {
    Sample& sample =
        line.name.starts_with("node_")
            ? by_key[{}]
            : by_key[{hash_of_pod(line.label("namespace"), line.label("pod")), line.label("container")}];
    // Zero is what a kubelet shows for a container that has ended, or whose figures it lacks.
    const double value = line.value > 0 && line.value < kLargestValue ? line.value : kUnknown;
    if (line.name.ends_with("_bytes")) {
      sample.bytes = value;
    } else if (line.name.ends_with("_total")) {
      sample.cpu_seconds = value;
      sample.time = line.time.value_or(now);
    } else if (value > 0 && value < kLatestSecond) {
      sample.started = Time(from_seconds(value));
    }
  });
  if (!parsed) return fail(parsed.error());
  if (by_key.empty()) return fail("the page has no resource metrics");
  Samples samples;
  samples.reserve(by_key.size());
  for (auto& [key, sample] : by_key) {
    std::tie(sample.pod, sample.container) = key;
    samples.push_back(std::move(sample));
  }
  return samples;
}

void UsageStore::work_out_rate(Sample& sample, const Sample* before) const {
  sample.renewed = loop_.uptime();
  if (sample.cpu_seconds < 0) return;
  const bool continues = before != nullptr && before->cpu_seconds >= 0 &&
                         before->cpu_seconds <= sample.cpu_seconds &&
                         std::chrono::abs(sample.started - before->started) <= 1s;
  if (continues && sample.time == before->time) {
    sample = *before;
  } else if (continues && sample.time > before->time && sample.time - before->time <= stale_after_) {
    sample.window = sample.time - before->time;
    sample.cores = (sample.cpu_seconds - before->cpu_seconds) / to_seconds(sample.window);
  } else if (const Duration age = sample.time - sample.started;
             age >= kShortestWindowFromStart && age <= stale_after_) {
    sample.window = age;
    sample.cores = sample.cpu_seconds / to_seconds(age);
  }
}

Result<> UsageStore::read(const std::string& node, std::string_view page) {
  Result<Samples> samples = parse(page);
  if (!samples) return fail(samples.error());
  Samples& known = nodes_[node];
  for (Sample& sample : *samples) {
    const auto before = std::ranges::lower_bound(known, sample.key(), {}, &Sample::key);
    work_out_rate(sample, before != known.end() && before->key() == sample.key() ? &*before : nullptr);
  }
  known = std::move(*samples);
  return {};
}

bool UsageStore::usable(const Sample& sample) const {
  return !ContainerUsage("", sample.cores, sample.bytes).empty() &&
         loop_.uptime() - sample.renewed <= stale_after_;
}

std::optional<Usage> UsageStore::usage_of(const kube::Node& node) const {
  const auto samples = nodes_.find(node.meta.key.name);
  if (samples == nodes_.end()) return std::nullopt;
  const Sample& sample = samples->second.front();
  if (sample.pod != 0 || !usable(sample)) return std::nullopt;
  return Usage{sample.time, sample.window, {{node.meta.key.name, sample.cores, sample.bytes}}};
}

std::optional<Usage> UsageStore::usage_of(const kube::Pod& pod) const {
  const auto samples = nodes_.find(pod.node_name);
  if (samples == nodes_.end()) return std::nullopt;
  const size_t hash = hash_of_pod(pod.meta.key.ns, pod.meta.key.name);
  const auto own = std::ranges::equal_range(samples->second, hash, {}, &Sample::pod);
  Usage usage{Time::max()};
  usage.containers.reserve(own.size());
  for (const Sample& sample : own) {
    // An older sample is of another pod that had this name.
    if (!usable(sample) || sample.time < pod.meta.created) {
      if (kube::has_lasting_container(*pod.shape, sample.container)) return std::nullopt;
      continue;
    }
    if (sample.time < usage.time) std::tie(usage.time, usage.window) = std::pair(sample.time, sample.window);
    usage.containers.push_back({sample.container, sample.cores, sample.bytes});
  }
  return usage.containers.empty() ? std::nullopt : std::optional(std::move(usage));
}

// The file is read once a second, so that a replaced one is followed.
Result<std::string> KubeletLocator::authorities(const kube::Credentials& credentials) {
  if (options_.authority_file.empty()) return credentials.endpoint.tls.authorities;
  if (loop_.uptime() >= read_again_) {
    authority_file_ = read_file(options_.authority_file);
    read_again_ = loop_.uptime() + 1s;
  }
  return authority_file_;
}

Result<Scraper::Address> KubeletLocator::locate(const kube::Node& node, const kube::Credentials* credentials,
                                                const std::string& path) {
  if (credentials == nullptr) return fail("there are no credentials yet");
  const std::optional<std::string> address = address_of(node, options_.address_types);
  if (!address) return fail("it has no address of type {}", join(options_.address_types, ", "));
  Result<std::string> trusted = authorities(*credentials);
  if (!trusted) return fail(trusted.error());

  const http::Url url{
      .scheme = "https", .host = *address, .port = node.kubelet_port > 0 ? node.kubelet_port : kUsualPort};
  return Scraper::Address{
      {.url = url,
       .tls = {.authorities = std::move(*trusted), .skip_verification = options_.skip_verification}},
      path,
      credentials->headers};
}

std::string with_kubelet_remedy(const std::string& failure, std::string_view resource) {
  if (failure.find("certificate is not trusted") != std::string::npos)
    return fmt::format("{}; set {} or {}", failure, setting("--kubelet-insecure-tls"),
                       setting("--kubelet-certificate-authority"));
  if (!failure.ends_with("401") && !failure.ends_with("403")) return failure;
  return fmt::format("{}; {}", failure,
                     kube::account_remedy(kKubeletAccountFlag, fmt::format("get {}", resource)));
}

Kubelets::Kubelets(Loop& loop, Telemetry& telemetry, kube::Store<kube::Node>& nodes,
                   kube::CurrentCredentials credentials, const ScrapeOptions& scraping,
                   KubeletOptions options)
    : loop_(loop),
      nodes_(nodes),
      interval_(scraping.interval),
      started_(loop.uptime()),
      store_(loop, scraping.stale_after()),
      scraper_(loop, telemetry, scraping,
               {"kubelet",
                [&nodes, current = std::move(credentials),
                 locator = KubeletLocator(loop, std::move(options))](const kube::ObjectKey& key) mutable {
                  return locator.locate(*nodes.find(key), current(), "/metrics/resource");
                },
                [this](const kube::ObjectKey& key, const std::string& page) {
                  return store_.read(key.name, page);
                }}) {
  nodes.observe([this](const NodePtr& before, const NodePtr& after) {
    if (after) {
      scraper_.add(after->meta.key);
    } else {
      scraper_.remove(before->meta.key);
      store_.forget(before->meta.key.name);
    }
  });
}

bool Kubelets::warm() const {
  const Duration first_round = std::max(interval_, std::ssize(nodes_.all()) * Scraper::kBetweenHandshakes);
  return loop_.uptime() >= started_ + Scraper::kFirstDelay + first_round + interval_;
}

template <class Object, class NodeOf>
Result<Usages> Kubelets::look_up(const std::vector<Object>& objects, NodeOf node_of) const {
  Usages usages;
  usages.reserve(objects.size());
  for (const Object& object : objects) usages.push_back(store_.usage_of(*object));
  if (std::ranges::any_of(usages, &std::optional<Usage>::has_value)) return usages;
  for (const Object& object : objects) {
    const std::string& node = node_of(*object);
    const std::string failure = scraper_.failure_of({"", node});
    if (!failure.empty())
      return fail("cannot scrape the kubelet of {}: {}", node, with_kubelet_remedy(failure, "nodes/metrics"));
  }
  return usages;
}

void Kubelets::usage_of(const std::vector<kube::PodPtr>& pods, Callback<Usages> done) {
  done(look_up(pods, [](const kube::Pod& pod) { return pod.node_name; }));
}

void Kubelets::usage_of(const std::vector<NodePtr>& nodes, Callback<Usages> done) {
  done(look_up(nodes, [](const kube::Node& node) { return node.meta.key.name; }));
}

}  // namespace headroom::metrics
