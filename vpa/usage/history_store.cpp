#include "vpa/usage/history_store.h"

#include <algorithm>
#include <map>
#include <memory>
#include <utility>

#include "base/async/join.h"
#include "base/http/message.h"
#include "base/log.h"
#include "base/text/text.h"

namespace headroom::vpa {
namespace {

constexpr Duration kGapWorthFilling = 1h;
constexpr Duration kFloorLasts = 24h;

std::string workload_name(const kube::VerticalAutoscaler& vpa) {
  return vpa.spec.target.kind + "/" + vpa.spec.target.name;
}

}  // namespace

UsageHistoryStore::UsageHistoryStore(Context& context, UsageTracker& usage_tracker,
                                     const kube::ObjectKey& vpa, Task find_owners)
    : Persister(context.histories,
                {[&context](const kube::ObjectKey& name, const auto& done) {
                   context.actions.get_history(name, done);
                 },
                 [this](const kube::UsageHistory& history, const Callback<std::string>& done) {
                   store(history, done);
                 }},
                vpa),
      context_(context),
      usage_tracker_(usage_tracker),
      find_owners_(std::move(find_owners)) {}

void UsageHistoryStore::load(const VpaPtr& vpa, const kube::PodPtr& newest, const Task& done) {
  if (loaded() || loading_past_) return;
  workload_ = workload_name(*vpa);
  const auto has_nothing = [this] { return usage_tracker_.usage().empty() && !has_other_workload_; };
  const Task finish = [this, vpa, has_nothing, done] {
    if (has_nothing() && !vpa->status.recommendation.empty())
      floor_until_ = context_.loop.now() + kFloorLasts;
    loading_past_ = false;
    has_past_ = true;
    done();
  };
  reload([this, vpa, newest, has_nothing, finish, done] {
    if (has_past_) return done();
    loading_past_ = true;
    const kube::PodShape none;
    import_checkpoints(has_nothing() ? *newest->shape : none, [this, vpa, finish] {
      const bool has_gap = std::chrono::abs(context_.loop.now() - stored_until_) >= kGapWorthFilling;
      if (has_gap && context_.load_past && backfill_.start(context_.loop)) return load_past(vpa, finish);
      finish();
    });
  });
}

bool UsageHistoryStore::is_newer(const kube::UsageHistory& stored) const {
  const auto has_newer = [](const auto& container) {
    return UsageStats::has_newer_version(container.second);
  };
  return stored.version > kube::UsageHistory::kVersion || std::ranges::any_of(stored.containers, has_newer);
}

std::string UsageHistoryStore::merge(const kube::UsageHistory& stored) {
  has_other_workload_ = stored.damage.empty() && stored.workload != workload_;
  if (has_other_workload_) return "";
  stored_until_ = stored.saved;
  if (safeguards_.empty()) safeguards_ = stored.safeguards;
  std::string damage = join(usage_tracker_.restore(stored, context_.loop.now()), "; ");
  floor_until_ = damage.empty() ? stored.floor_until : context_.loop.now() + kFloorLasts;
  return damage;
}

std::optional<kube::UsageHistory> UsageHistoryStore::snapshot(Time /*now*/) {
  if (owners_.empty()) find_owners_();
  if (owners_.empty() || usage_tracker_.usage().empty()) return std::nullopt;
  kube::UsageHistory history{.floor_until = floor_until_, .workload = workload_, .safeguards = safeguards_};
  usage_tracker_.save_into(history);
  return history;
}

// A failed save may have held a peak, below which a successor would set limits. The next visit tries again.
void UsageHistoryStore::store(const kube::UsageHistory& history, const Callback<std::string>& done) {
  const auto on_saved = [this, done](const Result<std::string>& version) {
    retry_save_at_.reset();
    if (!version && version.error().http_status != http::kNotFound)
      retry_save_at_ = context_.loop.uptime() + (context_.period / 2);
    done(version);
  };
  context_.actions.save_history(history, owners_, lifetime_.guard(on_saved));
}

bool UsageHistoryStore::save_is_due() const {
  return loaded() &&
         (Persister::save_is_due() || (retry_save_at_ && context_.loop.uptime() >= *retry_save_at_));
}

void UsageHistoryStore::import_checkpoints(const kube::PodShape& pod, const Task& done) {
  // They are taken all together or not at all, so that a failure leaves the rest to be tried again.
  const auto found = std::make_shared<std::map<std::string, UsageStats>>();
  const Join reads(lifetime_.guard([this, found, done](const Result<>& outcome) {
    checkpoint_error_ = outcome ? "" : outcome.error().message;
    loading_past_ = outcome.has_value();
    if (!outcome) return;
    for (const auto& [name, past] : *found) {
      usage_tracker_.add_past(name, past);
      log::info("imported a checkpoint", {{"vpa", key().text()}, {"container", name}});
    }
    done();
  }));
  for (const kube::Container* container : kube::lasting_containers(pod)) {
    const auto keep = [found, name = container->name](std::optional<UsageStats> usage) {
      if (usage) found->emplace(name, std::move(*usage));
    };
    context_.actions.get_checkpoint(key(), container->name, reads.branch<std::optional<UsageStats>>(keep));
  }
  reads.seal();
}

void UsageHistoryStore::load_past(const VpaPtr& vpa, const Task& done) {
  const auto on_loaded = [this, vpa, done](const Result<PastUsage>& past) {
    if (!past) {
      backfill_.fail(context_.loop, "VerticalPodAutoscaler " + key().text(), past.error());
      return done();
    }
    // Where another metric stands in, the container's own usage is what its owner did not want.
    const auto usage_overrides = parse_usage_metrics(vpa->usage_metrics).value_or(std::vector<UsageMetric>());
    for (const auto& [container, its] : *past) {
      if (std::ranges::count(usage_overrides, container, &UsageMetric::container) == 0)
        usage_tracker_.add_past(container, its.usage);
    }
    for (const HpaTarget& hpa_target : context_.hpa_targets_of(*vpa))
      usage_tracker_.add_past(hpa_target, *past);
    done();
  };
  context_.load_past(vpa->meta.key.ns, vpa->spec.target, lifetime_.guard(on_loaded));
}

void UsageHistoryStore::catch_up(const VpaPtr& vpa) {
  notice_standing_by();
  floor_until_ = std::min(floor_until_, context_.loop.now() + kFloorLasts);  // The clock may have been ahead.
  if (backfill_.has_failed() && backfill_.start(context_.loop)) load_past(vpa, [] {});
}

// With both as owners, it outlives either being deleted and applied again.
void UsageHistoryStore::set_owners(const VpaPtr& vpa, const std::optional<Actions::Owner>& workload) {
  workload_ = workload_name(*vpa);
  owners_ = {{{kube::kVerticalAutoscalers.api_version(), kube::kVerticalAutoscalers.kind, key().name},
              vpa->meta.uid}};
  if (workload) owners_.push_back(*workload);
}

void UsageHistoryStore::save(const VpaPtr& vpa, const std::optional<Actions::Owner>& workload,
                             const Task& done) {
  set_owners(vpa, workload);
  retry_save_at_.reset();
  Persister::save([this, done] {
    owners_ = std::vector<Actions::Owner>();  // Frees the capacity too.
    done();
  });
}

}  // namespace headroom::vpa
