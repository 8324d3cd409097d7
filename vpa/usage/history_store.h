#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/async/lifetime.h"
#include "history/backfill.h"
#include "history/persister.h"
#include "vpa/context.h"
#include "vpa/usage/usage_tracker.h"

namespace headroom::vpa {

// Gives one VPA's UsageTracker its past, and keeps what it learns in a UsageHistory. The past is that object;
// or else upstream's checkpoints; and with either, what Prometheus has.
class UsageHistoryStore final : private history::Persister<kube::UsageHistory> {
 public:
  // A save at a stop comes with no sync, so it calls `find_owners`, which calls set_owners() if it can.
  UsageHistoryStore(Context& context, UsageTracker& usage_tracker, const kube::ObjectKey& vpa,
                    Task find_owners);

  void set_owners(const VpaPtr& vpa, const std::optional<Actions::Owner>& workload);

  // `done` runs once it has loaded. After a failure, call it again.
  void load(const VpaPtr& vpa, const kube::PodPtr& newest, const Task& done);

  bool loaded() const { return has_past_ && Persister::loaded(); }
  const std::string& load_error() const {
    return checkpoint_error_.empty() ? Persister::load_error() : checkpoint_error_;
  }

  // Whether the published recommendation rests on history that could not be found.
  bool history_was_lost() const { return context_.loop.now() < floor_until_; }

  // The VPA's last safeguards, which are saved with the history.
  const std::string& safeguards() const { return safeguards_; }
  void keep_safeguards(const std::string& text) { safeguards_ = text; }

  bool save_is_due() const;

  // `done` runs even if it fails, since advice is better published than not. Wait for it before the next
  // save.
  void save(const VpaPtr& vpa, const std::optional<Actions::Owner>& workload, const Task& done);

  // For each reading. It tries again for the past that Prometheus could not give at first.
  void catch_up(const VpaPtr& vpa);

 private:
  bool is_newer(const kube::UsageHistory& stored) const override;
  std::string merge(const kube::UsageHistory& stored) override;
  std::optional<kube::UsageHistory> snapshot(Time now) override;
  bool is_ready_for_final_save() const override { return has_past_; }

  void store(const kube::UsageHistory& history, const Callback<std::string>& done);
  void import_checkpoints(const kube::PodShape& pod, const Task& done);
  void load_past(const VpaPtr& vpa, const Task& done);

  Context& context_;
  UsageTracker& usage_tracker_;
  Task find_owners_;
  history::Backfill backfill_;
  std::string workload_;                // KIND/NAME
  std::vector<Actions::Owner> owners_;  // While a save is under way.
  std::string checkpoint_error_;
  std::string safeguards_;
  bool loading_past_ = false;
  bool has_past_ = false;
  bool has_other_workload_ = false;
  Time stored_until_;
  Time floor_until_;
  std::optional<Duration> retry_save_at_;  // An uptime.
  Lifetime lifetime_;
};

}  // namespace headroom::vpa
