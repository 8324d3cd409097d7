#include "history/workload_format.h"

#include <algorithm>
#include <cstdint>

#include "base/text/text.h"
#include "forecast/stored_format.h"

namespace headroom::history {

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
  for (const std::string& field : {id.ns, id.kind, id.name, id.group}) put(std::string(truncate(field, 253)));
  put(std::to_string(idle / 1min));
  for (const WorkloadSeries::Curve curve : WorkloadSeries::kCurves) {
    const Series points = series.points(curve);
    put(points.empty() ? "" : forecast::encode(points, (3 * series.most_points(curve)) + 16));
  }
  return bytes;
}

Result<std::vector<StoredWorkload>> decode_workloads(std::string_view bytes, Time now) {
  return read_each(kWorkloadsEnvelope.open(bytes), [now](ByteReader& reader, StoredWorkload& workload) {
    workload.id = {reader.field(), reader.field(), reader.field(), reader.field()};
    workload.idle = 1min * std::clamp<int64_t>(parse_integer(reader.field()).value_or(0), 0, INT32_MAX);
    for (const WorkloadSeries::Curve curve : WorkloadSeries::kCurves) {
      const std::string field = reader.field();
      const Result<Series> points = field.empty() ? Series() : forecast::decode(field);
      reader.damaged = reader.damaged || !points;
      if (points) workload.series.fill(curve, *points, now);
    }
  });
}

}  // namespace headroom::history
