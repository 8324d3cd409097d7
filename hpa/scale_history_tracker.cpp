#include "hpa/scale_history_tracker.h"

#include "base/formats/json_writer.h"
#include "base/log.h"

namespace headroom::hpa {
namespace {

constexpr int kVersion = 1;

ScaleChange decode_change(JsonView json) {
  const std::optional<Time> time = json["time"].time();
  if (!time) json.reject("it has no time");
  return {*time, json["from"].int32(), json["to"].int32()};
}

constexpr Duration kClockSkew = 1s;

size_t hash_of(const std::string& journal) {
  return std::hash<std::string>()(journal);
}

}  // namespace

Result<Journal> read_journal(const kube::Autoscaler& autoscaler) {
  const auto annotation = autoscaler.annotations.find(kJournalAnnotation);
  if (annotation == autoscaler.annotations.end()) return Journal{};
  return decode_json(annotation->second, [](JsonView json) {
    if (json["version"].int64() > kVersion) return Journal{.from_newer_version = true};
    if (json["version"].int64() != kVersion) json.reject("it has no version");
    return Journal{json["changes"].each(decode_change)};
  });
}

std::string encode_journal(const std::vector<ScaleChange>& changes) {
  Json json{{"version", kVersion}, {"changes", Json::array()}};
  for (const ScaleChange& change : changes)
    json["changes"].push_back(
        {{"time", format_micro_time(change.time)}, {"from", change.from}, {"to", change.to}});
  return to_text(json);
}

void ScaleHistoryTracker::follow_clock(Time boot) {
  const Duration jump = boot - std::exchange(boot_, boot).value_or(boot);
  if (std::chrono::abs(jump) < kClockSkew) return;
  for (PastProposal& proposal : history_.proposals) proposal.time += jump;
  for (ScaleChange& change : history_.changes) change.time += jump;
  for (ScaleChange& change : inherited_) change.time += jump;
  for (std::optional<Time>* time : {&history_.failing_since, &history_.recovered}) {
    if (*time) **time += jump;
  }
}

void ScaleHistoryTracker::begin_sync(const kube::Autoscaler& autoscaler, int32_t replicas, bool writing,
                                     Time now) {
  // With no past, the present count stands in for it, and so holds for a whole window.
  if (!last_replicas_) record_proposal(history_, replicas, now);
  moved_from_ = !was_writing_ && last_replicas_ != replicas ? last_replicas_ : std::nullopt;
  last_replicas_ = replicas;
  follow_journal(autoscaler, now);
  std::vector<ScaleChange>& changes = history_.changes;
  if (!std::exchange(was_writing_, writing) && writing) {
    for (ScaleChange& change : changes) change.undated = true;  // A standby sees each one late.
  }
  if (writing && !inherited_.empty()) {
    changes = std::exchange(inherited_, {});
    last_change_in_doubt_ = true;  // A journal is written ahead of its last change.
    moved_from_.reset();
  }
  if (std::exchange(last_change_in_doubt_, false) && !changes.empty() && changes.back().from == replicas) {
    changes.pop_back();
  }
}

// The writer's clock may differ from ours. So a journal that we see change is dated by when we saw that, and
// only the first is taken at its word, unless that is in the future.
void ScaleHistoryTracker::follow_journal(const kube::Autoscaler& autoscaler, Time now) {
  const auto annotation = autoscaler.annotations.find(kJournalAnnotation);
  const size_t hash = annotation == autoscaler.annotations.end() ? 0 : hash_of(annotation->second);
  const std::optional<size_t> earlier = std::exchange(seen_journal_, hash);
  if (earlier != hash && hash != own_journal_) {
    Result<Journal> journal = read_journal(autoscaler);
    if (!journal) {
      log::warning(
          fmt::format("the annotation {} is damaged, so policy budgets start afresh", kJournalAnnotation),
          {{"object", autoscaler.meta.key.text()}, {"error", journal.error().message}});
    }
    inherited_ = std::move(journal).value_or(Journal()).changes;
    const Duration age = inherited_.empty() ? 0s : now - inherited_.back().time;
    for (ScaleChange& change : inherited_) {
      change.time = std::min(change.time + (earlier ? std::max<Duration>(age, 0s) : 0s), now);
      change.undated = true;
    }
  }
  if (!inherited_.empty() && inherited_.back().time <= now - longest_policy_period(autoscaler.spec))
    inherited_ = {};
}

void ScaleHistoryTracker::count_foreign_move(int32_t replicas, Time now) {
  if (moved_from_) history_.changes.push_back({now, *moved_from_, replicas, was_writing_});
}

std::optional<std::string> ScaleHistoryTracker::journal_for(const kube::Autoscaler& autoscaler,
                                                            const Settings& settings,
                                                            const ScaleChange& change) {
  // A budget no longer than one sync has run out before anyone could take over.
  if (longest_policy_period(autoscaler.spec) <= settings.sync_period) return std::nullopt;
  if (read_journal(autoscaler).value_or(Journal{}).from_newer_version) return std::nullopt;
  std::vector<ScaleChange> changes = history_.changes;
  changes.push_back(change);
  std::string journal = encode_journal(changes);
  own_journal_ = hash_of(journal);
  return journal;
}

void ScaleHistoryTracker::attempted(const ScaleChange& change, const Result<>& outcome) {
  if (!outcome && outcome.error().is_refusal()) return;
  history_.changes.push_back(change);
  last_change_in_doubt_ = !outcome;
  if (outcome) last_replicas_ = change.to;
}

}  // namespace headroom::hpa
