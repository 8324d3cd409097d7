#include "metrics-adapter/scrape/usage_store.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <map>
#include <utility>

#include "kube/objects/requirements.h"
#include "metrics-adapter/name_hash.h"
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

float float_at_least(double value) {
  const auto nearest = static_cast<float>(value);
  return nearest < value ? std::nextafter(nearest, HUGE_VALF) : nearest;
}

}  // namespace

// What a page says of one container, or of the node. Its views are of the page.
struct UsageStore::Reading {
  std::string_view ns;
  std::string_view pod;
  std::string_view container;
  double cpu_seconds = kUnknown;
  double bytes = kUnknown;
  Time started;
  Time time;
  Reading* next = nullptr;  // The one whose line last came after this one's.
};

class UsageStore::Page {
 public:
  void add(const ExposedSample& line, Time now) {
    Reading& reading = line.name.starts_with("node_") ? readings[{}] : of_container(line);
    // Zero is what a kubelet shows for a container that has ended, or whose figures it lacks.
    const double value = line.value > 0 && line.value < kLargestValue ? line.value : kUnknown;
    if (line.name.ends_with("_bytes")) {
      reading.bytes = value;
    } else if (line.name.ends_with("_total")) {
      reading.cpu_seconds = value;
      reading.time = line.time.value_or(now);
    } else if (value > 0 && value < kLatestSecond) {
      reading.started = Time(from_seconds(value));
    }
  }

  std::map<std::pair<uint64_t, std::string_view>, Reading> readings;  // As `Samples` are ordered.

 private:
  // Every family lists the containers in the same order, so only the first needs to search.
  Reading& of_container(const ExposedSample& line) {
    const std::string_view ns = line.label("namespace");
    const std::string_view pod = line.label("pod");
    const std::string_view container = line.label("container");
    Reading* found = last_ == nullptr ? nullptr : last_->next;
    if (found == nullptr || found->pod != pod || found->container != container || found->ns != ns)
      found = &readings.try_emplace({hash_of_name(ns, pod), container}, Reading{ns, pod, container})
                   .first->second;
    if (last_ != nullptr) last_->next = found;
    last_ = found;
    return *found;
  }

  Reading* last_ = nullptr;
};

// It leaves the hash to the caller.
UsageStore::Sample UsageStore::sample_from(const Reading& reading, const Sample* before,
                                           Duration uptime) const {
  Sample sample{.container = before == nullptr ? Shared<std::string>(std::string(reading.container))
                                               : before->container,
                .cpu_seconds = reading.cpu_seconds,
                .time = reading.time,
                .bytes = float_at_least(reading.bytes),
                .started = static_cast<uint32_t>(reading.started.time_since_epoch() / 1s),
                .renewed = std::chrono::ceil<decltype(Sample::renewed)>(uptime)};
  if (sample.cpu_seconds < 0) return sample;
  const auto set_rate = [&](double cpu_seconds, Duration window) {
    sample.window = std::chrono::ceil<decltype(Sample::window)>(window);
    sample.cores = cpu_seconds / to_seconds(window);
  };
  const bool continues = before != nullptr && before->cpu_seconds >= 0 &&
                         before->cpu_seconds <= sample.cpu_seconds &&
                         std::abs(int64_t{sample.started} - before->started) <= 1;
  if (continues && sample.time == before->time) {
    sample = *before;
  } else if (continues && sample.time > before->time && sample.time - before->time <= stale_after_) {
    set_rate(sample.cpu_seconds - before->cpu_seconds, sample.time - before->time);
  } else if (const Duration age = sample.time - reading.started;
             age >= kShortestWindowFromStart && age <= stale_after_) {
    set_rate(sample.cpu_seconds, age);
  }
  return sample;
}

Result<> UsageStore::read(const std::string& node, std::string_view page) {
  Page parsed;
  const Time now = loop_.now();
  Result<> outcome =
      parse_exposition(page, is_wanted, [&](const ExposedSample& line) { parsed.add(line, now); });
  if (!outcome) return outcome;
  if (parsed.readings.empty()) return fail("the page has no resource metrics");

  Samples& known = nodes_[hash_of_name("", node)];
  const auto key_of = [](const Sample& sample) {
    return std::pair(sample.hash, std::string_view(*sample.container));
  };
  const Duration uptime = loop_.uptime();
  Samples samples;
  samples.reserve(parsed.readings.size());
  auto before = known.cbegin();
  for (const auto& [key, reading] : parsed.readings) {
    while (before != known.end() && key_of(*before) < key) ++before;
    const bool is_known = before != known.end() && key_of(*before) == key;
    samples.push_back(sample_from(reading, is_known ? &*before : nullptr, uptime));
    samples.back().hash = key.first;
  }
  known = std::move(samples);
  return {};
}

void UsageStore::forget(const std::string& node) {
  nodes_.erase(hash_of_name("", node));
}

const UsageStore::Samples* UsageStore::samples_of(const std::string& node) const {
  const auto found = nodes_.find(hash_of_name("", node));
  return found == nodes_.end() ? nullptr : &found->second;
}

std::optional<Usage> UsageStore::usage_of(const kube::Node& node) const {
  const Samples* samples = samples_of(node.meta.key.name);
  if (samples == nullptr) return std::nullopt;
  const Sample& sample = samples->front();
  Usage usage{sample.time, sample.window};
  const bool usable = sample.hash == 0 && loop_.uptime() - sample.renewed <= stale_after_ &&
                      !usage.containers.emplace_back(node.meta.key.name, sample.cores, sample.bytes).empty();
  return usable ? std::optional(std::move(usage)) : std::nullopt;
}

Usages UsageStore::usage_of(const std::vector<NodePtr>& nodes) const {
  Usages usages;
  usages.reserve(nodes.size());
  for (const NodePtr& node : nodes) usages.push_back(usage_of(*node));
  return usages;
}

UsageStore::Place UsageStore::place_of(const kube::Pod& pod) const {
  return {samples_of(pod.node_name), hash_of_name(pod.meta.key)};
}

std::optional<Usage> UsageStore::usage_at(Place place, const kube::Pod& pod, Duration uptime) const {
  if (place.of_node == nullptr) return std::nullopt;
  const std::span<const Sample> own = with_hash(*place.of_node, place.hash);
  Usage usage{Time::max()};
  usage.containers.reserve(own.size());
  for (const Sample& sample : own) {
    ContainerUsage container(*sample.container, sample.cores, sample.bytes);
    // An older sample is of another pod that had this name.
    if (container.empty() || uptime - sample.renewed > stale_after_ || sample.time < pod.meta.created) {
      if (kube::has_lasting_container(*pod.shape, container.name)) return std::nullopt;
      continue;
    }
    if (sample.time < usage.time) {
      usage.time = sample.time;
      usage.window = sample.window;
    }
    usage.containers.push_back(std::move(container));
  }
  return usage.containers.empty() ? std::nullopt : std::optional(std::move(usage));
}

std::optional<Usage> UsageStore::usage_of(const kube::Pod& pod) const {
  return usage_at(place_of(pod), pod, loop_.uptime());
}

// Nearly all of the time goes in waiting for memory, so each pass fetches for all pods what the next reads.
Usages UsageStore::usage_of(const std::vector<kube::PodPtr>& pods) const {
  for (const kube::PodPtr& pod : pods) {
    const std::string& node = pod->node_name;
    __builtin_prefetch(node.data());
    __builtin_prefetch(pod->meta.key.name.data());
    __builtin_prefetch(&pod->meta.created);
  }
  std::vector<Place> places;
  places.reserve(pods.size());
  for (const kube::PodPtr& pod : pods) places.push_back(place_of(*pod));
  for (const auto& [samples, hash] : places) {
    if (samples == nullptr) continue;
    constexpr size_t kUsualError = 4;
    const size_t likely = likely_index(hash, samples->size());
    const size_t end = std::min(likely + kUsualError + 1, samples->size());
    for (size_t i = likely - std::min(likely, kUsualError); i < end; ++i) __builtin_prefetch(&(*samples)[i]);
  }
  const Duration uptime = loop_.uptime();
  Usages usages;
  usages.reserve(pods.size());
  for (size_t i = 0; i < pods.size(); ++i) usages.push_back(usage_at(places[i], *pods[i], uptime));
  return usages;
}

}  // namespace headroom::metrics
