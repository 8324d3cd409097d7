#include "insight/workloads/wording.h"

#include <cctype>

#include "base/text/text.h"
#include "base/text/wording.h"
#include "base/time/time.h"

namespace headroom::insight {

std::string clock_text(Time time, Time now) {
  using std::chrono::days;
  constexpr size_t kDate = std::string_view("2026-01-31").size();
  const std::string text = format_time(time);
  const std::string clock = text.substr(kDate + 1, text.size() - kDate - 2) + " UTC";
  return std::chrono::floor<days>(time) == std::chrono::floor<days>(now)
             ? clock
             : text.substr(0, kDate) + " " + clock;
}

std::string relative_text(Time time, Time now) {
  const Duration span = std::chrono::round<std::chrono::seconds>(std::chrono::abs(time - now));
  if (span == 0s) return time > now ? "in a moment" : "just now";
  return time > now ? "in " + rough_duration(span) : rough_duration(span) + " ago";
}

std::string sentence(std::string clause) {
  if (clause.empty()) return clause;
  clause.front() = static_cast<char>(std::toupper(static_cast<unsigned char>(clause.front())));
  return clause.ends_with('.') ? clause : clause + ".";
}

std::string some_of(std::vector<std::string> names, size_t all) {
  if (all > names.size()) names.push_back(fmt::format("{} more", all - names.size()));
  if (names.size() < 2) return join(names, "");
  const std::string last = std::move(names.back());
  names.pop_back();
  return join(names, ", ") + " and " + last;
}

std::optional<Paused> describe_pause(const kube::PausePtr& pause, Paused told, Time now) {
  if (!kube::in_force(pause, now)) return std::nullopt;
  told.by = pause->by;
  told.since = pause->since;
  told.until = pause->until;
  told.summary = told.replicas ? "pinned at " + counted(*told.replicas, "replica") : "paused";
  if (!told.by.empty()) told.summary += " by " + told.by;
  if (told.since) told.summary += " since " + clock_text(*told.since, now);
  told.summary += ", until " + (told.until ? clock_text(*told.until, now) : "it is resumed");
  return told;
}

}  // namespace headroom::insight
