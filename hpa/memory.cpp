#include "hpa/memory.h"

#include "base/log.h"
#include "hpa/journal.h"

namespace headroom::hpa {
namespace {

constexpr Duration kClockSkew = 1s;

}  // namespace

void Memory::follow_clock(Time boot) {
  const Duration jump = boot - std::exchange(boot_, boot).value_or(boot);
  if (std::chrono::abs(jump) < kClockSkew) return;
  for (PastProposal& proposal : history_.proposals) proposal.time += jump;
  for (ScaleChange& change : history_.changes) change.time += jump;
  for (std::optional<Time>* time : {&history_.failing_since, &history_.recovered}) {
    if (*time) **time += jump;
  }
}

void Memory::begin_sync(const kube::Autoscaler& autoscaler, int32_t replicas, bool writing, Time now) {
  // With no past, the present count stands in for it, and so holds for a whole window.
  if (!last_replicas_) record_proposal(history_, replicas, now);
  moved_from_ = !was_writing_ && last_replicas_ != replicas ? last_replicas_ : std::nullopt;
  last_replicas_ = replicas;
  if (!std::exchange(was_writing_, writing) && writing) load_journal(autoscaler, now);

  std::vector<ScaleChange>& changes = history_.changes;
  if (std::exchange(last_change_in_doubt_, false) && !changes.empty() && changes.back().from == replicas) {
    changes.pop_back();
  }
}

void Memory::load_journal(const kube::Autoscaler& autoscaler, Time now) {
  Result<Journal> journal = read_journal(autoscaler);
  if (!journal) {
    log::warning(
        fmt::format("the annotation {} is damaged, so policy budgets start afresh", kJournalAnnotation),
        {{"object", autoscaler.meta.key.text()}, {"error", journal.error().message}});
    return;
  }
  const Time oldest = now - longest_policy_period(autoscaler.spec);
  if (journal->changes.empty() || journal->changes.back().time <= oldest) return;
  history_.changes = std::move(journal->changes);
  // A change in the future shows that the writer had another clock, which dated the earlier ones too.
  const bool clocks_differ = history_.changes.back().time > now + kClockSkew;
  for (ScaleChange& change : history_.changes) {
    change.undated = clocks_differ;
    change.time = std::min(change.time, now);
  }
  // It was written ahead of its last change, which may never have been made.
  last_change_in_doubt_ = true;
  moved_from_.reset();
}

void Memory::count_foreign_move(int32_t replicas, Time now) {
  if (moved_from_) history_.changes.push_back({now, *moved_from_, replicas});
}

std::optional<std::string> Memory::journal_for(const kube::Autoscaler& autoscaler, const Settings& settings,
                                               const ScaleChange& change) const {
  // A budget no longer than one sync has run out before anyone could take over.
  if (longest_policy_period(autoscaler.spec) <= settings.sync_period) return std::nullopt;
  if (read_journal(autoscaler).value_or(Journal{}).from_newer_version) return std::nullopt;
  std::vector<ScaleChange> changes = history_.changes;
  changes.push_back(change);
  return encode_journal(changes);
}

void Memory::attempted(const ScaleChange& change, const Result<>& outcome) {
  if (!outcome && outcome.error().is_refusal()) return;
  history_.changes.push_back(change);
  last_change_in_doubt_ = !outcome;
  if (outcome) last_replicas_ = change.to;
}

}  // namespace headroom::hpa
