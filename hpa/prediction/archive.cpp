#include "hpa/prediction/archive.h"

#include <algorithm>

#include "base/http/message.h"
#include "base/log.h"
#include "base/text.h"

namespace headroom::hpa {
namespace {

constexpr Duration kSaveEvery = 15min;
constexpr Duration kKeptUnusedFor = 24h;

}  // namespace

bool is_from_newer_version(const kube::LoadHistory& history) {
  const auto is_newer = [](const auto& series) {
    return forecast::Predictor::is_from_newer_version(series.second);
  };
  return history.version > kube::LoadHistory::kVersion || std::ranges::any_of(history.series, is_newer);
}

kube::ObjectKey Archive::key_for(const kube::Autoscaler& autoscaler) {
  return {autoscaler.meta.key.ns, kube::load_history_name(autoscaler.spec.target)};
}

Learner& Archive::learner_for(const kube::Autoscaler& autoscaler) {
  const kube::ObjectKey key = key_for(autoscaler);
  const auto [found, is_new] = entries_.try_emplace(key);
  Entry& entry = found->second;
  entry.last_used = loop_.now();
  if (!sweep_) sweep_ = loop_.after(1h, [this] { forget_unused(); });
  const auto stored = entry.looked_at_store ? nullptr : stored_.find(key);
  if (is_new && !stored) entry.last_saved = loop_.now();
  if (!stored) return entry.learner;

  entry.looked_at_store = true;
  if (is_from_newer_version(*stored)) {
    log::warning(
        "a LoadHistory is from a newer Headroom, so it is left alone and load is learned in memory only",
        {{"object", key.text()}});
  } else if (entry.damage = join(entry.learner.restore(*stored), "; "); !entry.damage.empty()) {
    log::warning("a LoadHistory is damaged, so its load is learned again",
                 {{"object", key.text()}, {"error", entry.damage}});
  }
  return entry.learner;
}

void Archive::save_if_due(const kube::Autoscaler& autoscaler, const kube::ObjectMeta& workload) {
  const kube::ObjectKey key = key_for(autoscaler);
  Entry& entry = entries_.at(key);
  if (!entry.damage.empty()) {
    events_.record(kube::resource_of(autoscaler.kind), autoscaler.meta,
                   {kube::Event::Type::Warning, "DamagedHistory",
                    fmt::format("the LoadHistory {} is damaged, and is learned again: {}", key.name,
                                std::exchange(entry.damage, ""))});
  }
  const Time now = loop_.now();
  const auto stored = stored_.find(key);
  if (now - entry.last_saved < kSaveEvery) return;
  if (stored && (std::chrono::abs(now - stored->saved) < kSaveEvery || is_from_newer_version(*stored)))
    return;

  kube::LoadHistory history = entry.learner.save(now);
  if (history.series.empty()) return;  // Nothing was measured lately, which is no reason to lose the past.
  entry.last_saved = now;

  history.meta = stored ? stored->meta : kube::ObjectMeta{key};
  actions_.save_history(history, autoscaler.spec.target, workload.uid, [this, key](const Result<>& saved) {
    if (saved && entries_.contains(key)) entries_.at(key).looked_at_store = true;
    // A cluster without the kind was told so once already.
    if (saved || saved.error().http_status == http::kNotFound) return;
    log::warning("cannot save a LoadHistory", {{"object", key.text()}, {"error", saved.error().message}});
  });
}

void Archive::forget_unused() {
  sweep_.reset();
  std::erase_if(entries_,
                [this](const auto& entry) { return loop_.now() - entry.second.last_used > kKeptUnusedFor; });
  if (!entries_.empty()) sweep_ = loop_.after(1h, [this] { forget_unused(); });
}

}  // namespace headroom::hpa
