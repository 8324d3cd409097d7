#include "base/time_zone.h"

#include <algorithm>

#include <absl/time/internal/cctz/include/cctz/zone_info_source.h>
#include <absl/time/time.h>

#include "base/embedded.h"
#include "base/text.h"

namespace headroom {

EmbeddedFiles zone_files();

namespace {

using absl::time_internal::cctz::ZoneInfoSource;

class EmbeddedZone : public ZoneInfoSource {
 public:
  explicit EmbeddedZone(std::string_view content) : rest_(content) {}

  size_t Read(void* out, size_t size) override {
    const size_t copied = rest_.copy(static_cast<char*>(out), size);
    rest_.remove_prefix(copied);
    return copied;
  }

  int Skip(size_t size) override {
    rest_.remove_prefix(std::min(size, rest_.size()));
    return 0;
  }

 private:
  std::string_view rest_;
};

std::unique_ptr<ZoneInfoSource> open_zone(
    const std::string& name,
    const std::function<std::unique_ptr<ZoneInfoSource>(const std::string&)>& /*disk*/) {
  return std::make_unique<EmbeddedZone>(zone_files().content(name));
}

std::string city_of(std::string_view name) {
  std::string city = lowercase(trim(split(name, '/').back()));
  std::ranges::replace(city, ' ', '_');
  return city;
}

std::string advice_for(std::string_view name) {
  const std::string city = city_of(name);
  std::vector<std::string> similar;
  for (const std::string_view known : zone_files().names()) {
    if (city_of(known) == city) similar.emplace_back(known);
  }
  if (similar.empty()) return "use an IANA name such as Europe/Berlin, America/New_York or UTC";
  return fmt::format("did you mean {}?", join(similar, " or "));
}

}  // namespace

struct TimeZone::Rules {
  absl::TimeZone zone;
};

Result<TimeZone> TimeZone::load(const std::string& name) {
  if (name == "UTC") return TimeZone();
  // Abseil gives some names meanings of its own, and remembers each that it is asked for.
  absl::TimeZone zone;
  if (zone_files().content(name).empty() || !absl::LoadTimeZone(name, &zone)) {
    return fail("there is no time zone named {}; {}", quote(name), advice_for(name));
  }
  TimeZone loaded;
  loaded.name_ = name;
  loaded.rules_ = std::make_shared<const Rules>(Rules{zone});
  return loaded;
}

Duration TimeZone::offset_at(Time time) const {
  if (!rules_) return {};
  const int64_t seconds = std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
  return std::chrono::seconds(rules_->zone.At(absl::FromUnixSeconds(seconds)).offset);
}

Time TimeZone::first_reaching(std::chrono::local_seconds local) const {
  if (!rules_) return Time(local.time_since_epoch());
  const auto found = rules_->zone.At(absl::CivilSecond(1970) + local.time_since_epoch().count());
  const bool skipped = found.kind == absl::TimeZone::TimeInfo::SKIPPED;
  return Time(Duration(absl::ToUnixMicros(skipped ? found.trans : found.pre)));
}

}  // namespace headroom

// Abseil's hook for where rules come from. With it, no zone is ever looked for on disk.
absl::time_internal::cctz_extension::ZoneInfoSourceFactory
    absl::time_internal::cctz_extension::zone_info_source_factory = headroom::open_zone;
