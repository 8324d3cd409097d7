#pragma once

#include "base/lifetime.h"
#include "vpa/context.h"
#include "vpa/learner.h"

namespace headroom::vpa {

// Gives one VPA's Learner its past, and keeps what it learns in a UsageHistory. The past is that object; or
// else upstream's checkpoints; and with either, what Prometheus has.
class Archive {
 public:
  Archive(Context& context, Learner& learner) : context_(context), learner_(learner) {}

  // `done` runs once it has loaded. After a failure, call it again.
  void load(const VpaPtr& vpa, std::vector<std::string> containers, Task done);

  // False again once this replica takes the lead, until it has loaded what the last leader saved.
  bool loaded() const { return has_past_ && (read_as_leader_ || !context_.leading()); }
  const std::string& load_error() const { return load_error_; }

  // Whether the published recommendation rests on history that could not be found.
  bool history_was_lost() const { return context_.loop.now() < floor_until_; }

  // The VPA's last safeguards, which are saved with the history.
  const std::string& safeguards() const { return safeguards_; }
  void keep_safeguards(const std::string& text) { safeguards_ = text; }

  bool save_is_due() const;

  // `done` runs even if it fails, since advice is better published than not.
  void save(const VpaPtr& vpa, const std::optional<Actions::Owner>& workload, Task done);

  // For each reading. It tries again for the past that Prometheus could not give at first.
  void catch_up(const VpaPtr& vpa);

 private:
  void merge(const std::optional<kube::UsageHistory>& stored, const kube::VerticalAutoscaler& vpa);
  void import_checkpoints(const VpaPtr& vpa, const std::vector<std::string>& containers, const Task& done);
  void load_past(const VpaPtr& vpa, const Task& done);
  void fail_to_load(const Error& error);
  void write(const VpaPtr& vpa, const std::vector<Actions::Owner>& owners, int attempts, const Task& done);

  Context& context_;
  Learner& learner_;
  Lifetime lifetime_;
  bool loading_ = false;
  bool has_past_ = false;
  bool read_as_leader_ = false;
  std::string load_error_;
  std::string version_;  // Of the stored object, if there is one.
  std::string safeguards_;
  bool is_from_newer_version_ = false;
  bool has_other_workload_ = false;
  Time saved_;
  Time floor_until_;
  Time next_save_;                // The earliest, after a failure.
  std::optional<Time> past_due_;  // When to ask Prometheus again.
};

}  // namespace headroom::vpa
