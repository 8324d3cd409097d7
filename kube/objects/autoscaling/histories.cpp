#include "kube/objects/autoscaling/histories.h"

#include <cmath>

#include "base/formats/json_writer.h"
#include "base/text/text.h"

namespace headroom::kube {
namespace {

DemandHour decode_hour(JsonView json) {
  constexpr size_t kFields = 5;
  const std::vector<JsonView> fields = json.items();
  if (fields.size() != kFields) json.reject("an hour has five numbers");
  const auto amount = [&](size_t i) {
    return static_cast<float>(static_cast<double>(std::max<int64_t>(fields[i].int64(), 0)) / 1000);
  };
  return {Time(std::chrono::hours(fields[0].int32())), std::clamp(fields[1].int32(), 1, 1'000'000), amount(2),
          amount(3), amount(4)};
}

Json encode_hour(const DemandHour& hour) {
  const auto milli = [](double amount) { return std::llround(std::min(amount, 1e15) * 1000); };
  return {hour.start.time_since_epoch() / 1h, hour.samples, milli(hour.peak), milli(hour.mean),
          milli(hour.mean_per_pod)};
}

std::map<std::string, std::string> decode_blobs(JsonView json) {
  std::map<std::string, std::string> blobs;
  for (const auto& [name, text] : json.fields())
    blobs.emplace(name, text.value_or_reject(base64_decode(text.view())));
  return blobs;
}

Json encode_blobs(const std::map<std::string, std::string>& blobs) {
  Json json = Json::object();
  for (const auto& [name, bytes] : blobs) json[name] = base64_encode(bytes);
  return json;
}

// These two see to what both kinds have: the metadata, the version and the time of saving.
template <class History, class DecodeRest>
History decode_history(JsonView object, DecodeRest decode_rest) {
  History history{.meta = decode_meta(object)};
  const Result<> read = try_decode([&] {
    const JsonView data = object["data"];
    history.version = data["version"].int64();
    if (history.version > History::kVersion) return;
    if (history.version < 1) data.reject("it has no version");
    history.saved = data["savedAt"].time().value_or(Time{});
    decode_rest(data, history);
  });
  if (!read) return {.meta = history.meta, .damage = read.error().message};
  return history;
}

template <class History>
Json encode_history(const ApiResource& kind, const History& history, Json data) {
  data["version"] = history.version;
  data["savedAt"] = format_time(history.saved);
  return {{"apiVersion", kind.api_version()},
          {"kind", kind.kind},
          {"metadata", {{"name", history.meta.key.name}, {"namespace", history.meta.key.ns}}},
          {"data", std::move(data)}};
}

}  // namespace

std::string load_history_name(const Reference& workload) {
  constexpr size_t kLongestStem = 200;
  std::string stem(truncate(lowercase(workload.kind) + "-" + workload.name, kLongestStem));
  const bool plain = workload.group() == "apps" && stem.size() < kLongestStem;
  if (plain) return stem;
  if (stem.ends_with('.')) stem.pop_back();
  return fmt::format("{}-{:08x}", stem, stable_hash(workload.group() + "/" + workload.name));
}

LoadHistory decode_load_history(JsonView object) {
  return decode_history<LoadHistory>(object, [](JsonView data, LoadHistory& history) {
    for (const JsonView seconds : data["startupSeconds"].items())
      history.startups.emplace_back(std::chrono::seconds(seconds.int32()));
    history.series = decode_blobs(data["series"]);
  });
}

Json encode_load_history(const LoadHistory& history) {
  Json data{{"startupSeconds", Json::array()}, {"series", encode_blobs(history.series)}};
  for (const Duration startup : history.startups) data["startupSeconds"].push_back(startup / 1s);
  return encode_history(kLoadHistories, history, std::move(data));
}

UsageHistory decode_usage_history(JsonView object) {
  return decode_history<UsageHistory>(object, [](JsonView data, UsageHistory& history) {
    history.floor_until = data["floorUntil"].time().value_or(Time{});
    history.workload = data["workload"].string();
    history.safeguards = data["safeguards"].string();
    history.containers = decode_blobs(data["containers"]);
    for (const auto& [name, hours] : data["demand"].fields())
      history.demand.emplace(name, hours.each(decode_hour));
  });
}

Json encode_usage_history(const UsageHistory& history) {
  Json data{{"workload", history.workload}, {"containers", encode_blobs(history.containers)}};
  if (!history.safeguards.empty()) data["safeguards"] = history.safeguards;
  if (history.floor_until > history.saved) data["floorUntil"] = format_time(history.floor_until);
  for (const auto& [name, hours] : history.demand) {
    for (const DemandHour& hour : hours) data["demand"][name].push_back(encode_hour(hour));
  }
  return encode_history(kUsageHistories, history, std::move(data));
}

}  // namespace headroom::kube
