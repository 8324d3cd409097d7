#include "base/time/time_zone.h"

#include <algorithm>
#include <cstdlib>
#include <set>

#include <absl/time/time.h>

#include "base/files.h"
#include "base/text/text.h"

namespace headroom {

namespace {

// Abseil looks in the same place.
std::string zone_folder() {
  const char* folder = std::getenv("TZDIR");  // NOLINT(concurrency-mt-unsafe): nothing sets any.
  return folder != nullptr && *folder != '\0' ? folder : "/usr/share/zoneinfo";
}

// From the lines "Z NAME ..." and "L TARGET NAME" of tzdata's index. Empty if tzdata is missing.
std::set<std::string> read_zone_names() {
  const std::string index = read_file(zone_folder() + "/tzdata.zi").value_or("");
  std::set<std::string> names;
  for (const std::string_view line : split(index, '\n')) {
    if (line.starts_with("Z ")) names.emplace(split(line, ' ')[1]);
    if (line.starts_with("L ")) names.emplace(split(line, ' ').back());
  }
  return names;
}

std::string city_of(std::string_view name) {
  std::string city = lowercase(trim(split(name, '/').back()));
  std::ranges::replace(city, ' ', '_');
  return city;
}

std::string advice_for(std::string_view name, const std::set<std::string>& names) {
  const std::string city = city_of(name);
  std::vector<std::string> similar;
  for (const std::string& known : names) {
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
  // Abseil takes paths for names too, gives some names meanings of its own, and remembers each that it is
  // asked for. So it is asked only for those that tzdata lists.
  static const std::set<std::string> names = read_zone_names();
  if (!names.empty() && !names.contains(name))
    return fail("there is no time zone named {}; {}", quote(name), advice_for(name, names));
  absl::TimeZone zone;
  if (names.empty() || !absl::LoadTimeZone(name, &zone)) {
    return fail("{} has no data on the time zone {}; install the package {}", zone_folder(), quote(name),
                names.empty() ? "tzdata" : "tzdata-legacy");
  }
  TimeZone loaded;
  loaded.name_ = name;
  loaded.rules_ = std::make_shared<const Rules>(Rules{zone});
  return loaded;
}

Duration TimeZone::offset_at(Time time) const {
  if (!rules_) return {};
  return std::chrono::seconds(rules_->zone.At(absl::FromUnixSeconds(unix_seconds(time))).offset);
}

Time TimeZone::first_reaching(std::chrono::local_seconds local) const {
  if (!rules_) return Time(local.time_since_epoch());
  const auto found = rules_->zone.At(absl::CivilSecond(1970) + local.time_since_epoch().count());
  const bool skipped = found.kind == absl::TimeZone::TimeInfo::SKIPPED;
  return Time(Duration(absl::ToUnixMicros(skipped ? found.trans : found.pre)));
}

}  // namespace headroom
