#include "hpa/decision/settings.h"

#include "base/text.h"

namespace headroom::hpa {
namespace {

Result<> apply(std::string_view key, std::string_view value, Tuning& tuning) {
  if (key == kGuardsAnnotation) {
    const std::string word = lowercase(value);
    if (word != "on" && word != "true" && word != "off" && word != "false") {
      return fail(R"({} is neither "on" nor "off")", quote(value));
    }
    tuning.guards = word == "on" || word == "true";
  } else if (key == kFallbackAnnotation) {
    const int64_t replicas = parse_integer(value).value_or(-1);
    if (replicas < 0 || replicas > INT32_MAX) return fail("{} is not a number of replicas", quote(value));
    tuning.fallback_replicas = static_cast<int32_t>(replicas);
  } else if (key == kFallbackAfterAnnotation) {
    const Result<Duration> delay = parse_duration(value);
    if (!delay) return fail(delay.error());
    tuning.fallback_after = *delay;
  } else if (key != kJournalAnnotation) {
    return fail("this version knows only {}, {} and {}", kGuardsAnnotation, kFallbackAnnotation,
                kFallbackAfterAnnotation);
  }
  return {};
}

}  // namespace

Tuning read_tuning(const kube::Labels& annotations) {
  Tuning tuning;
  for (const auto& [key, value] : annotations) {
    if (const Result<> applied = apply(key, trim(value), tuning); !applied) {
      tuning.problems.push_back(
          fmt::format("the annotation {} is ignored: {}", key, applied.error().message));
    }
  }
  return tuning;
}

}  // namespace headroom::hpa
