#include "history/workload_format.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>

#include "base/text/text.h"
#include "forecast/stored_format.h"

namespace headroom::history {
namespace {

constexpr size_t kLongestName = 253;

size_t most_bytes_of(const WorkloadSeries& series, WorkloadSeries::Curve curve) {
  return (3 * series.most_points(curve)) + 16;
}

// False if the fields cannot be a workload's name and idle time.
bool read_head(ByteReader& reader, StoredWorkload& workload) {
  const auto name = [&] {
    const std::string_view field = reader.field();
    reader.damaged = reader.damaged || field.size() > kLongestName;
    return reader.damaged ? std::string() : std::string(field);
  };
  workload.id = {name(), name(), name(), name()};
  const std::optional<int64_t> minutes = parse_integer(name());
  workload.idle = 1min * std::clamp<int64_t>(minutes.value_or(0), 0, INT32_MAX);
  return minutes && !workload.id.kind.empty() && !workload.id.name.empty();
}

bool read_curve(std::string_view field, WorkloadSeries::Curve curve, WorkloadSeries& series, Time now) {
  const Result<Series> points = forecast::decode(field);
  if (points) series.fill(curve, *points, now);
  return points.has_value();
}

// Gives what follows the last curve that could be read, if any could. A bad curve is passed over, unless its
// length seems to be what is wrong: the next fields would then be taken for other curves.
std::optional<std::string_view> salvage_curves(ByteReader reader, WorkloadSeries& series, Time now) {
  std::optional<std::string_view> rest;
  bool follows_bad = false;
  for (const WorkloadSeries::Curve curve : WorkloadSeries::kCurves) {
    const std::string_view field = reader.field();
    if (field.empty()) continue;
    if (field.size() > most_bytes_of(series, curve)) break;
    const bool good = read_curve(field, curve, series, now);
    if (good) rest = reader.rest;
    if (!good && (follows_bad || field.find(forecast::kSeriesEnvelope.magic, 1) != std::string_view::npos))
      break;
    follows_bad = !good;
  }
  return rest;
}

}  // namespace

std::string_view ByteReader::take(size_t count) {
  damaged = damaged || count > rest.size();
  const std::string_view taken = rest.substr(0, count);
  rest.remove_prefix(taken.size());
  return taken;
}

uint32_t ByteReader::number(size_t size) {
  uint32_t number = 0;
  for (int shift = 0; const char byte : take(size)) {
    number |= uint32_t{static_cast<uint8_t>(byte)} << shift;
    shift += 8;
  }
  return number;
}

Result<std::vector<StoredWorkload>> read_each(const Result<std::string_view>& content,
                                              const std::function<void(ByteReader&, StoredWorkload&)>& read) {
  if (!content) return fail(content.error());
  std::vector<StoredWorkload> workloads;
  ByteReader reader{*content};
  while (!reader.rest.empty() && !reader.damaged) read(reader, workloads.emplace_back());
  if (reader.damaged) return fail("the saved history is damaged: a workload's is cut short or out of range");
  return workloads;
}

std::string encode_workload(const kube::WorkloadId& id, Duration idle, const WorkloadSeries& series) {
  std::string bytes;
  const auto put = [&](const std::string& field) {
    bytes += {static_cast<char>(field.size()), static_cast<char>(field.size() >> 8)};
    bytes += field;
  };
  for (const std::string& field : {id.ns, id.kind, id.name, id.group})
    put(std::string(truncate(field, kLongestName)));
  put(std::to_string(idle / 1min));
  for (const WorkloadSeries::Curve curve : WorkloadSeries::kCurves) {
    const Series points = series.points(curve);
    put(points.empty() ? "" : forecast::encode(points, most_bytes_of(series, curve)));
  }
  return bytes;
}

Result<std::vector<StoredWorkload>> decode_workloads(std::string_view bytes, Time now) {
  return read_each(kWorkloadsEnvelope.open(bytes), [now](ByteReader& reader, StoredWorkload& workload) {
    read_head(reader, workload);
    for (const WorkloadSeries::Curve curve : WorkloadSeries::kCurves) {
      const std::string_view field = reader.field();
      if (!field.empty() && !read_curve(field, curve, workload.series, now)) reader.damaged = true;
    }
  });
}

// No length can be trusted, so a workload is looked for at every byte that follows the last good curve.
std::vector<StoredWorkload> salvage_workloads(std::string_view bytes, Time now) {
  std::vector<StoredWorkload> found;
  StoredWorkload next;
  while (!bytes.empty()) {
    ByteReader reader{bytes};
    const auto rest = read_head(reader, next) ? salvage_curves(reader, next.series, now) : std::nullopt;
    if (rest) found.push_back(std::exchange(next, {}));
    bytes = rest.value_or(bytes.substr(1));
  }
  // Names have no checksum of their own. Of two that are the same, one is damaged.
  std::map<kube::WorkloadId, int> counts;
  for (const StoredWorkload& workload : found) ++counts[workload.id];
  std::erase_if(found, [&](const StoredWorkload& workload) { return counts[workload.id] > 1; });
  return found;
}

bool has_newer_workloads(std::string_view bytes) {
  const Envelope& envelope = kWorkloadsEnvelope;
  if (bytes.size() < envelope.overhead() || !bytes.starts_with(envelope.magic)) return false;
  ByteReader reader{bytes.substr(envelope.magic.size())};
  if (reader.number(1) > envelope.version) {
    // Unless that byte is the damage.
    std::string mended(bytes);
    mended[envelope.magic.size()] = static_cast<char>(envelope.version);
    return !envelope.open(mended);
  }
  while (!reader.rest.empty()) {
    if (forecast::has_newer_version(reader.field())) return true;
  }
  return false;
}

}  // namespace headroom::history
