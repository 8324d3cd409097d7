#include "inputs/traces/reader.h"

#include <cstdint>
#include <map>

#include <iconv.h>

#include "base/files.h"
#include "base/formats/json_view.h"
#include "base/text/text.h"
#include "inputs/traces/cells/cells.h"
#include "inputs/traces/samples.h"

namespace headroom::traces {
namespace {

std::string text_of(JsonView scalar) {
  if (!scalar) return "";
  return scalar.is_string() ? scalar.string() : scalar.dump();
}

// `place` is for errors.
void add_sample(std::vector<TraceSample>& samples, JsonView place, JsonView when, JsonView what,
                double unit = 1) {
  std::optional<Time> time = parse_epoch(text_of(when));
  if (const Result<Time> spelled = parse_time(text_of(when)); !time && spelled) time = *spelled;
  if (!time) place.reject(fmt::format("{} is not a time in seconds since 1970", quote(text_of(when))));
  const std::string text = text_of(what);
  if (is_missing(text)) return;
  const std::optional<double> value = parse_plain_number(text);
  if (!value) place.reject(fmt::format("{} is not a number", quote(text)));
  samples.push_back({{*time, *value / unit}, 1});
}

std::vector<TraceSample> read_pairs(JsonView pairs, double unit = 1) {
  std::vector<TraceSample> samples;
  for (const JsonView item : pairs.items()) {
    const std::vector<JsonView> pair = item.items();
    if (pair.size() != 2) item.reject("expected a time and a value");
    add_sample(samples, item, pair[0], pair[1], unit);
  }
  return samples;
}

NamedSamples from_prometheus(JsonView series) {
  std::vector<std::string> pairs;
  for (const auto& [label, value] : series["metric"].fields()) {
    if (label != "__name__") pairs.push_back(fmt::format("{}={}", label, value.view()));
  }
  return {{.name = fmt::format("{}{{{}}}", series["metric"]["__name__"].view(), join(pairs, ","))},
          read_pairs(series["values"])};
}

// Datadog counts a container's CPU in nanocores.
NamedSamples from_datadog(JsonView series) {
  static const std::map<std::string, double> per_core{
      {"nanocore", 1e9}, {"microcore", 1e6}, {"millicore", 1e3}};
  const std::vector<JsonView> units = series["unit"].items();
  const auto unit = per_core.find(units.empty() ? "" : units.front()["name"].string());
  return {{.name = fmt::format("{}{{{}}}", series["metric"].view(), series["scope"].view())},
          read_pairs(series["pointlist"], unit == per_core.end() ? 1 : unit->second)};
}

// A long series comes in several pages.
std::vector<NamedSamples> from_cloudwatch(JsonView results) {
  std::vector<NamedSamples> all;
  std::map<std::pair<std::string, std::string>, size_t> known;
  for (const JsonView result : results.items()) {
    const std::string label = result[result["Label"] ? "Label" : "Id"].string();
    const auto [entry, is_new] = known.try_emplace({result["Id"].string(), label}, all.size());
    if (is_new) all.push_back({{.name = label}, {}});
    const std::vector<JsonView> times = result["Timestamps"].items();
    const std::vector<JsonView> values = result["Values"].items();
    if (times.size() != values.size()) result.reject("Timestamps and Values differ in length");
    for (size_t i = 0; i < times.size(); ++i)
      add_sample(all[entry->second].samples, times[i], times[i], values[i]);
  }
  return all;
}

std::vector<NamedSamples> series_in(JsonView reply) {
  if (reply.is_object()) {
    if (reply["status"].view() == "error")
      reply.reject(fmt::format("the query failed: {}", quote(reply["error"].view())));
    if (reply["NextToken"]) reply.reject("this is only one page of CloudWatch's reply; fetch all of them");
    if (reply["MetricDataResults"]) return from_cloudwatch(reply["MetricDataResults"]);
    if (reply["series"]) return reply["series"].each(from_datadog);
  }
  const JsonView result = reply.is_object() ? reply["data"]["result"] : reply;
  const std::vector<JsonView> all = result.items();
  if (!result || (!all.empty() && (!all.front().is_object() || !all.front()["values"])))
    reply.reject(
        "this JSON is not a reply from Prometheus's /api/v1/query_range, Datadog's /api/v1/query or "
        "CloudWatch's GetMetricData");
  return result.each(from_prometheus);
}

// The chosen series of a JSON reply: to Prometheus's range query, Datadog's /api/v1/query or CloudWatch's
// GetMetricData. Also a list of Prometheus's series alone, as `promtool query range -o json` prints.
std::vector<NamedSamples> read_reply(std::string_view json, const SeriesOptions& options) {
  JsonParser parser;
  std::vector<NamedSamples> all = series_in(parser.parse(json));
  if (all.empty()) reject("the query matched no series");
  std::vector<SeriesCandidate> candidates;
  for (const NamedSamples& one : all) candidates.push_back({candidates.size(), one.source.name});
  std::vector<NamedSamples> taken;
  for (const SeriesCandidate& one : choose(candidates, options.column, merges_series(options.repeats)))
    taken.push_back({one, std::move(all[one.index].samples)});
  return taken;
}

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// iconv takes the byte order from the mark, and drops that.
std::string from_utf16(std::string bytes) {
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<intptr_t>(converter) == -1) reject("this system cannot read UTF-16; save it as UTF-8");
  std::string text(2 * bytes.size(), '\0');
  char* from = bytes.data();
  char* to = text.data();
  size_t unread = bytes.size();
  size_t room = text.size();
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  if (unread > 0) reject("it is not valid UTF-16 from byte {} on", bytes.size() - unread);
  text.resize(text.size() - room);
  return text;
}

Series series_of(std::string_view text, const SeriesOptions& options, std::vector<std::string>& notes) {
  const std::string_view content = trim(text);
  if (content.empty()) reject("it is empty");
  const bool is_json = content.starts_with('{') || (content.starts_with('[') && content.ends_with(']'));
  auto all = is_json ? read_reply(content, options) : read_delimited(find_layout(text), options);
  drop_outliers(all, notes);
  return merge(std::move(all), options.repeats, notes);
}

}  // namespace

std::string decode_text(std::string bytes) {
  if (bytes.starts_with("PK\x03\x04") || bytes.starts_with("\xD0\xCF\x11\xE0"))
    reject("it is a workbook or an archive; save the sheet as CSV");
  if (bytes.starts_with("\x1F\x8B")) reject("it is compressed; pipe it in with `zcat FILE |` and -");

  const bool is_utf16 = bytes.starts_with("\xFE\xFF") || bytes.starts_with("\xFF\xFE");
  std::string text = is_utf16 ? from_utf16(std::move(bytes)) : std::move(bytes);
  if (text.find('\0') != std::string::npos)
    reject("it is not text in UTF-8, or in UTF-16 with a byte-order mark; save it as UTF-8");
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  return text;
}

Result<Series> parse_series(std::string bytes, const SeriesOptions& options,
                            std::vector<std::string>* notes) {
  std::vector<std::string> unread;
  return try_decode(
      [&] { return series_of(decode_text(std::move(bytes)), options, notes != nullptr ? *notes : unread); });
}

Result<Series> read_series(const std::string& path, const SeriesOptions& options,
                           std::vector<std::string>* notes) {
  Result<std::string> bytes = read_file(path == "-" ? "/dev/stdin" : path);
  if (!bytes) return fail(bytes.error());
  const std::string name = path == "-" ? "standard input" : path;
  std::vector<std::string> remarks;
  Result<Series> series = parse_series(std::move(*bytes), options, &remarks);
  if (!series) return fail("{}: {}", name, series.error().message);
  for (size_t i = 0; notes != nullptr && i < remarks.size(); ++i)
    notes->push_back(fmt::format("{}: {}", name, remarks[i]));
  return series;
}

}  // namespace headroom::traces
