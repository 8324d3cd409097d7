#include "hpa/decision/settings.h"

#include "base/text/text.h"
#include "kube/objects/autoscaling/pause.h"

namespace headroom::hpa {
namespace {

Result<bool> parse_switch(const std::string& text) {
  const std::string word = lowercase(text);
  if (word == "on" || word == "true") return true;
  if (word == "off" || word == "false") return false;
  return fail(R"({} is neither "on" nor "off")", quote(text));
}

Result<Predictive> parse_predictive(const std::string& text) {
  const std::string word = lowercase(text);
  if (word == "observe") return Predictive::Observe;
  if (word == "enabled" || parse_switch(word) == true) return Predictive::Enabled;
  if (word == "disabled" || parse_switch(word) == false) return Predictive::Disabled;
  return fail("{} is not one of enabled, observe, disabled", quote(text));
}

Result<Duration> parse_lead_time(const std::string& text) {
  Result<Duration> lead = parse_duration(text);
  if (lead && *lead > 24h) return fail("it must be at most 24h");
  return lead;
}

Result<double> parse_quantile(const std::string& text) {
  if (const std::optional<double> quantile = parse_double(text); quantile >= 0.5 && quantile <= 0.999)
    return *quantile;
  return fail("{} is not a number from 0.5 to 0.999", quote(text));
}

Result<> apply(std::string_view name, const std::string& value, Tuning& tuning) {
  const auto set = [&](auto& field, auto parse) {
    return parse(value).map([&](const auto& parsed) { field = parsed; });
  };
  if (name == "guards") return set(tuning.guards, parse_switch);
  if (name == "fallback-replicas") return set(tuning.fallback_replicas, parse_count);
  if (name == "fallback-after") return set(tuning.fallback_after, parse_duration);
  if (name == "predictive") return set(tuning.predictive, parse_predictive);
  if (name == "lead-time") return set(tuning.lead_time, parse_lead_time);
  if (name == "quantile") return set(tuning.quantile, parse_quantile);
  if (name == "time-zone") return set(tuning.zone, TimeZone::load);
  if (name == "schedule") return set(tuning.schedule, parse_schedule);
  return fail(
      "this version knows only guards, fallback-replicas, fallback-after, predictive, lead-time, quantile, "
      "time-zone, schedule, paused, paused-replicas and paused-until");
}

std::vector<std::pair<std::string_view, std::string_view>> without_journal(const kube::Labels& annotations) {
  std::vector<std::pair<std::string_view, std::string_view>> rest;
  for (const auto& [key, value] : annotations) {
    if (key != kJournalAnnotation) rest.emplace_back(key, value);
  }
  return rest;
}

}  // namespace

Result<int32_t> parse_count(const std::string& text) {
  const int64_t count = parse_integer(text).value_or(-1);
  if (count < 0 || count > INT32_MAX) return fail("{} is not a number of replicas", quote(text));
  return static_cast<int32_t>(count);
}

Tuning read_tuning(const kube::Labels& annotations) {
  Tuning tuning;
  for (const auto& [key, value] : annotations) {
    if (key == kJournalAnnotation || kube::is_pause_annotation(key)) continue;
    const Result<> applied = apply(key.substr(key.find('/') + 1), std::string(trim(value)), tuning);
    if (!applied)
      tuning.problems.push_back(
          fmt::format("the annotation {} is ignored: {}", key, applied.error().message));
  }
  std::erase_if(tuning.schedule, [&](const ScheduledWindow& window) {
    const Result<> checked = check_opens_and_closes(window);
    if (!checked) {
      tuning.problems.push_back(fmt::format("the window {} of headroom.dev/schedule is ignored: {}",
                                            quote(window.name), checked.error().message));
    }
    return !checked;
  });
  // In the wrong zone a window would open at the wrong hour.
  const auto zone = annotations.find(kTimeZoneAnnotation);
  if (zone != annotations.end() && !TimeZone::load(std::string(trim(zone->second))) &&
      std::erase_if(tuning.schedule, [](const ScheduledWindow& window) { return !window.zone; }) > 0) {
    tuning.problems.emplace_back("the scheduled windows that have no timeZone of their own are ignored too");
  }
  return tuning;
}

bool have_same_tuning(const kube::Labels& a, const kube::Labels& b) {
  return without_journal(a) == without_journal(b) || read_tuning(a) == read_tuning(b);
}

}  // namespace headroom::hpa
