#include "hpa/prediction/history_store.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "base/log.h"
#include "base/text/text.h"
#include "base/time/time.h"

namespace headroom::hpa {
namespace {

constexpr Duration kSpan = 28 * 24h;
constexpr Duration kEnough = 14 * 24h;  // Prometheus keeps 15 days unless told otherwise.
constexpr Duration kAskAgainAfter = 24h;

// A series in another unit, or summed over several clusters, would be learned as a collapse or a surge.
Result<> check_against_present(const Series& past, const DemandForecast& present, Time now) {
  const auto recent = std::ranges::lower_bound(past, now - 15min, {}, &Point::time);
  if (recent == past.end()) return {};
  const auto [lowest, highest] =
      std::ranges::minmax(std::ranges::subrange(recent, past.end()), {}, &Point::value);
  const double slack = present.per_replica / 2;
  if (present.present <= 1.5 * highest.value + slack && present.present >= lowest.value / 1.5 - slack)
    return {};
  return fail("its last quarter of an hour runs from {:.3g} to {:.3g}, and the present reading is {:.3g}",
              lowest.value, highest.value, present.present);
}

}  // namespace

// Reads come from the cache, and a forecast must not wait for them behind other workloads' saves.
LoadHistoryStore::LoadHistoryStore(Loop& loop, kube::Store<kube::LoadHistory>& stored, Actions& actions,
                                   kube::EventRecorder& events, std::function<bool()> leading)
    : stored_(stored),
      actions_(actions),
      events_(events),
      group_{.loop = loop,
             .leading = std::move(leading),
             .kind = kube::kLoadHistories.kind,
             .calls_at_once = std::numeric_limits<int>::max()} {}

LoadHistoryStore::Entry::Entry(LoadHistoryStore& history_store, const kube::ObjectKey& name)
    : Persister(history_store.group_,
                {[&history_store](const kube::ObjectKey& wanted, const auto& done) {
                   const auto cached = history_store.stored_.find(wanted);
                   done(cached ? std::optional(*cached) : std::nullopt);
                 },
                 [&history_store, this](const kube::LoadHistory& history, const Callback<std::string>& done) {
                   history_store.actions_.save_history(history, workload, workload_uid, done);
                 }},
                name) {}

bool LoadHistoryStore::Entry::is_newer(const kube::LoadHistory& stored) const {
  return history::is_from_newer_version(stored);
}

std::string LoadHistoryStore::Entry::merge(const kube::LoadHistory& stored) {
  return damage = join(forecaster.restore(stored), "; ");
}

// If nothing was measured lately, that is no reason to lose the past.
std::optional<kube::LoadHistory> LoadHistoryStore::Entry::snapshot(Time now) {
  kube::LoadHistory history = forecaster.save(now);
  return history.series.empty() ? std::nullopt : std::optional(std::move(history));
}

kube::ObjectKey LoadHistoryStore::key_for(const kube::Autoscaler& autoscaler) {
  return {autoscaler.meta.key.ns, kube::load_history_name(autoscaler.spec.target)};
}

LoadHistoryStore::Entry& LoadHistoryStore::entry_for(const kube::Autoscaler& autoscaler) {
  const kube::ObjectKey key = key_for(autoscaler);
  Entry& entry = entries_.try_emplace(key, *this, key).first->second;
  entry.last_used = group_.loop.uptime();
  if (!sweep_) sweep_ = group_.loop.after(1h, [this] { forget_unused(); });
  entry.load();
  const auto cached = stored_.find(key);
  if (cached && !entry.exists()) entry.reload();
  if (cached && !cached->series.empty() && entry.knows(*cached)) {
    kube::LoadHistory rest = *cached;
    rest.series.clear();
    stored_.put(std::move(rest));
  }
  return entry;
}

void LoadHistoryStore::save_if_due(const kube::Autoscaler& autoscaler, const kube::ObjectMeta& workload) {
  const kube::ObjectKey key = key_for(autoscaler);
  Entry& entry = entries_.at(key);
  if (!entry.damage.empty()) {
    events_.record(kube::resource_of(autoscaler.kind), autoscaler.meta,
                   {kube::Event::Type::Warning, "DamagedHistory",
                    fmt::format("the LoadHistory {} is damaged, and is learned again: {}", key.name,
                                std::exchange(entry.damage, ""))});
  }
  entry.workload = autoscaler.spec.target;
  entry.workload_uid = workload.uid;
  entry.sync();
}

// One stays while its cached object has no series, or the next would start from nothing and overwrite the
// past.
void LoadHistoryStore::forget_unused() {
  constexpr Duration kKeptUnusedFor = 24h;
  sweep_.reset();
  std::erase_if(entries_, [&](const auto& entry) {
    const auto cached = stored_.find(entry.first);
    return group_.loop.uptime() - entry.second.last_used > kKeptUnusedFor &&
           !(cached && cached->series.empty());
  });
  if (!entries_.empty()) sweep_ = group_.loop.after(1h, [this] { forget_unused(); });
}

void LoadHistoryStore::backfill(const LoadPast& load_past,
                                const std::shared_ptr<const kube::Autoscaler>& autoscaler,
                                const Prediction& prediction, const Task& on_learned) {
  const Loop& loop = group_.loop;
  for (const DemandForecast& forecast : prediction.forecasts) {
    if (forecast.reliability.history >= kEnough || !backfill_of(*autoscaler, forecast.series).start(loop))
      continue;
    const auto on_past = [this, &loop, autoscaler, forecast, on_learned,
                          asked = loop.now()](const Result<Series>& past) {
      const std::string subject = forecast.series + " of " + kube::target_of(*autoscaler).text();
      const Result<> usable =
          past.and_then([&](const Series& points) { return check_against_present(points, forecast, asked); });
      history::Backfill& schedule = backfill_of(*autoscaler, forecast.series);
      if (!usable) return schedule.fail(loop, subject, usable.error());
      schedule.again_after(loop, kAskAgainAfter);
      if (!forecaster_for(*autoscaler).adopt(forecast.series, *past)) return;
      log::info("loaded history from Prometheus",
                {{"of", subject}, {"span", rough_duration(past->back().time - past->front().time)}});
      on_learned();
    };
    load_past(kube::target_of(*autoscaler), metrics_to_read(autoscaler->spec).at(forecast.metric).id,
              loop.now() - kSpan, on_past);
  }
}

}  // namespace headroom::hpa
