#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>
#include <type_traits>

#include "base/formats/envelope.h"
#include "base/text/text.h"
#include "vpa/recommender/usage.h"

// UsageStats as it is stored: in Headroom's own bytes, and in the stock VPA's checkpoint.
namespace headroom::vpa {
namespace {

constexpr Envelope kEnvelope{"HRU", 2};
constexpr Envelope kWithoutStarts{"HRU", 1};

// Fields are stored as they lie in memory. To change one of these types takes a new version.
static_assert(std::endian::native == std::endian::little);
static_assert(sizeof(Span) == 24 && sizeof(Hour) == 8 && sizeof(Sketch::Cluster) == 8 && sizeof(Kill) == 16 &&
              sizeof(Start) == 24);

struct Writer {
  std::string bytes;

  template <class T>
  void operator()(const T& field) {
    const auto raw = std::bit_cast<std::array<char, sizeof(T)>>(field);
    bytes.append(raw.data(), raw.size());
  }

  template <class T>
  void operator()(const std::vector<T>& list) {
    (*this)(static_cast<uint16_t>(list.size()));
    bytes.append(reinterpret_cast<const char*>(list.data()), list.size() * sizeof(T));
  }

  void operator()(const HourSeries& hours) { (*this)(hours.all()); }

  void operator()(const Histogram& histogram, Resource /*resource*/) {
    (*this)(histogram.weights().reference);
    (*this)(histogram.weights().first);
    (*this)(histogram.weights().buckets);
  }
};

struct Reader {
  std::string_view rest;
  bool cut_short = false;

  template <class T>
  void read(T* items, size_t count) {
    static_assert(std::is_trivially_copyable_v<T>);
    const size_t taken = rest.copy(reinterpret_cast<char*>(items), count * sizeof(T));
    cut_short |= taken < count * sizeof(T);
    rest.remove_prefix(taken);
  }

  template <class T>
  void operator()(T& field) {
    read(&field, 1);
  }

  template <class T>
  void operator()(std::vector<T>& list) {
    uint16_t size = 0;
    (*this)(size);
    list.resize(size);
    read(list.data(), size);
  }

  void operator()(HourSeries& series) {
    std::vector<Hour> hours;
    (*this)(hours);
    series = HourSeries(std::move(hours));
  }

  void operator()(Histogram& histogram, Resource resource) {
    Histogram::Weights weights;
    (*this)(weights.reference);
    (*this)(weights.first);
    (*this)(weights.buckets);
    histogram = Histogram(resource, std::move(weights));
  }
};

bool is_plausible(Time time) {
  return time >= Time() && time < Time(10'000 * 365 * 24h);
}

bool is_amount(double amount) {
  return amount >= 0 && amount < 1e30;
}

bool is_plausible(const Histogram::Weights& weights) {
  return is_plausible(weights.reference) && weights.first >= 0 &&
         weights.first + std::ssize(weights.buckets) <= Histogram::kBuckets &&
         std::ranges::all_of(weights.buckets, is_amount);
}

bool is_plausible(const Span& span) {
  return is_plausible(span.first) && is_plausible(span.last) && span.first <= span.last &&
         span.samples >= 0 && span.samples < int64_t{1} << 60;
}

// With a half-life of a day, a checkpoint says next to nothing of what is older.
constexpr Duration kLongestImport = 8 * 24h;

double decode_weight(JsonView json) {
  if (!json) return 0;
  const double weight = parse_double(json.dump()).value_or(-1);
  if (!std::isfinite(weight) || weight < 0) json.reject("it is not a weight");
  return weight;
}

Histogram decode_histogram(JsonView json, Resource resource, Time last_sample) {
  std::vector<double> buckets;
  for (const auto& [key, weight] : json["bucketWeights"].fields()) {
    const std::optional<int64_t> index = parse_integer(key);
    if (!index || *index < 0 || *index >= Histogram::kBuckets)
      weight.reject(fmt::format("buckets go from 0 to {}", Histogram::kBuckets - 1));
    buckets.resize(std::max<size_t>(buckets.size(), *index + 1));
    buckets[*index] = decode_weight(weight);
  }
  const double sum = std::accumulate(buckets.begin(), buckets.end(), 0.0);
  if (sum == 0) return Histogram(resource);
  // Its weights may have grown for 100 days since its reference time.
  const Time reference = std::chrono::floor<std::chrono::days>(last_sample);
  const Duration growth = reference - json["referenceTimestamp"].time().value_or(reference);
  const double total = decode_weight(json["totalWeight"]) * std::exp2(-to_seconds(growth) / to_seconds(24h));
  if (!(total < 1e15)) json["totalWeight"].reject("it is too large for its referenceTimestamp");
  for (double& weight : buckets) weight *= total / sum;
  return {resource, {reference, 0, std::move(buckets)}};
}

}  // namespace

template <class Self, class Archive>
void UsageStats::transfer(Self& usage, Archive& archive, uint8_t version) {
  for (const Resource resource : kResources) {
    archive(usage.spans_[resource]);
    archive(usage.histograms_[resource], resource);
  }
  archive(usage.first_hour_);
  archive(usage.hours_);
  archive(usage.open_cpu_.clusters);
  archive(usage.open_throttled_);
  archive(usage.throttling_limit_);
  archive(usage.kills_);
  if (version > kWithoutStarts.version) archive(usage.starts_);
}

bool UsageStats::is_sound() const {
  const auto sound_resource = [&](Resource resource) {
    return is_plausible(spans_[resource]) && is_plausible(histograms_[resource].weights());
  };
  const auto sound_cluster = [](const Sketch::Cluster& cluster) {
    return std::abs(cluster.log_value) < 20 && cluster.count > 0 && cluster.count < 1U << 25U;
  };
  const auto sound_kill = [](const Kill& kill) { return is_plausible(kill.time) && is_amount(kill.bytes); };
  const auto sound_start = [](const Start& start) {
    return is_plausible(start.time) && is_amount(start.peak.cpu) && is_amount(start.peak.memory);
  };
  return std::ranges::all_of(kResources, sound_resource) && is_plausible(first_hour_) &&
         first_hour_.time_since_epoch() % 1h == 0h && hours_.size() <= kLongestHistory / 1h &&
         open_cpu_.clusters.size() <= Sketch::kMostClusters &&
         std::ranges::all_of(open_cpu_.clusters, sound_cluster) && open_throttled_ <= open_cpu_.count() &&
         is_amount(throttling_limit_) && std::ranges::all_of(kills_, sound_kill) &&
         std::ranges::all_of(starts_, sound_start);
}

std::string UsageStats::save() const {
  Writer writer;
  transfer(*this, writer, kEnvelope.version);
  if (aside_) transfer(*aside_, writer, kEnvelope.version);
  return kEnvelope.seal(writer.bytes);
}

Result<UsageStats> UsageStats::restore(std::string_view bytes) {
  const Envelope& envelope = kWithoutStarts.is_older_than(bytes) ? kEnvelope : kWithoutStarts;
  const Result<std::string_view> content = envelope.open(bytes);
  if (!content) return fail(content.error());
  UsageStats usage;
  Reader reader{*content};
  transfer(usage, reader, envelope.version);
  UsageStats aside;
  if (!reader.rest.empty()) {
    transfer(aside, reader, envelope.version);
    usage.aside_ = std::make_shared<const UsageStats>(aside);
    usage.jumped_ = usage.newest();
  }
  if (reader.cut_short || !reader.rest.empty() || !usage.is_sound() || !aside.is_sound())
    return fail("the saved history is damaged: a field is cut short or out of range");
  // Version 1 kept an impossible sample, as the largest amount that there is.
  for (const Resource resource : kResources) {
    if (usage.hours_.peak(resource) < kMostAmount[resource]) continue;
    std::vector<Hour> hours = usage.hours_.all();
    for (Hour& hour : hours) {
      if (hour.peak(resource) >= kMostAmount[resource]) hour.peak_codes[resource] = 0;
    }
    usage.hours_ = HourSeries(std::move(hours));
  }
  return usage;
}

bool UsageStats::has_newer_version(std::string_view bytes) {
  return kEnvelope.is_older_than(bytes);
}

// A checkpoint has no times, so each hour that it covers is given its whole distribution.
UsageStats UsageStats::from_checkpoint(JsonView status) {
  if (status["version"].view() != "v3") status["version"].reject("only version v3 can be imported");
  const Time last = status["lastSampleStart"].time().value_or(Time());
  const Time first = std::min(status["firstSampleStart"].time().value_or(last), last);
  const Span span{std::max(first, Time()), last, status["totalSamplesCount"].int32()};
  UsageStats usage;
  if (span.samples <= 0 || last <= Time() + kLongestImport) return usage;
  usage.histograms_ = {decode_histogram(status["cpuHistogram"], Resource::Cpu, last),
                       decode_histogram(status["memoryHistogram"], Resource::Memory, last)};

  Hour typical;
  if (usage.percentile(Resource::Cpu, 1) > 0) {
    CpuQuantiles quantiles{};
    std::ranges::transform(kCpuShares, quantiles.begin(),
                           [&](double share) { return usage.percentile(Resource::Cpu, share); });
    typical.set_cpu(quantiles, 0);
  }
  if (const double peak = usage.percentile(Resource::Memory, 0.95); peak > 0)
    typical.raise_peak(Resource::Memory, peak);
  if (!typical.has(Resource::Cpu) && !typical.has(Resource::Memory)) return {};

  // It was sampled each minute.
  const Time start = last - std::min({last - first, kLongestImport, Duration(span.samples * 1min)});
  usage.hour_at(start);
  usage.hour_at(last);
  usage.hours_ = HourSeries(std::vector<Hour>(usage.hours_.size(), typical));
  if (typical.has(Resource::Memory))
    usage.hours_.at(0).raise_peak(Resource::Memory, usage.percentile(Resource::Memory, 1));
  for (const Resource resource : kResources) {
    if (typical.has(resource)) usage.spans_[resource] = span;
  }
  return usage;
}

}  // namespace headroom::vpa
