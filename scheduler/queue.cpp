#include "scheduler/queue.h"

#include <algorithm>

#include "base/async/pacing.h"

namespace headroom::scheduler {

void Queue::put(const kube::PodPtr& pod) {
  const auto [found, is_new] = entries_.try_emplace(pod->meta.key);
  Entry& entry = found->second;
  const kube::PodPtr before = std::exchange(entry.pod, pod);
  if (is_new) {
    entry.rank = {-int64_t{pod->shape->priority}, pod->meta.created, arrivals_++, pod->meta.key};
    entry.arrived = loop_.uptime();
  }
  if (is_new || ((before->shape != pod->shape || before->meta.labels != pod->meta.labels) && unpark(entry))) {
    ready_.insert(entry.rank);
  }
}

void Queue::remove(const kube::ObjectKey& key) {
  const auto entry = entries_.extract(key);
  if (!entry) return;
  ready_.erase(entry.mapped().rank);
  unpark(entry.mapped());
}

bool Queue::unpark(const Entry& entry) {
  auto& kinds = parked_[entry.helped_by];
  const auto alike = kinds.find(entry.kind);
  if (alike == kinds.end() || alike->second.erase(entry.rank) == 0) return woken_.erase(entry.rank) > 0;
  if (alike->second.empty()) kinds.erase(alike);
  return true;
}

kube::PodPtr Queue::take() {
  if (ready_.empty()) return nullptr;
  changes_since_take_ = 0;
  const bool woken_outranks = !woken_.empty() && std::get<0>(*woken_.begin()) < std::get<0>(*ready_.begin());
  std::set<Rank>& from = woken_outranks ? woken_ : ready_;
  return entries_.at(std::get<kube::ObjectKey>(from.extract(from.begin()).value())).pod;
}

Queue::Entry* Queue::entry_of(const kube::Pod& pod) {
  const auto found = entries_.find(pod.meta.key);
  return found != entries_.end() && found->second.pod->meta.uid == pod.meta.uid ? &found->second : nullptr;
}

void Queue::park(const kube::Pod& pod, placement::Changes helped_by, bool awaits_turn) {
  // In case a change that helps goes unnoticed.
  constexpr Duration kLongestPark = 5min;
  constexpr int kParksWithoutBackoff = 2;
  Entry* entry = entry_of(pod);
  if (entry == nullptr) return;
  entry->helped_by = helped_by;
  entry->parks = awaits_turn ? 0 : entry->parks + 1;
  const int failures = entry->parks - kParksWithoutBackoff;
  entry->not_before =
      loop_.uptime() + (failures > 0 ? doubling_delay(failures, first_backoff_, longest_backoff_) : 0s);
  entry->kind = {&*entry->pod->shape, pod.meta.key.ns};
  parked_[helped_by][entry->kind].emplace(entry->rank, entry);
  if (sweep_) return;
  sweep_ = loop_.after(kLongestPark, [this] {
    sweep_.reset();
    wake(placement::kAnyChange);
  });
}

size_t Queue::parked() const {
  size_t count = woken_.size();
  for (const auto& [helped_by, kinds] : parked_) {
    for (const auto& [kind, pods] : kinds) count += pods.size();
  }
  return count;
}

size_t Queue::backing_off() const {
  return std::ranges::count_if(entries_, [](const auto& one) { return one.second.backoff != nullptr; });
}

bool Queue::back_off(const kube::Pod& pod) {
  Entry* entry = entry_of(pod);
  if (entry == nullptr) return false;
  make_ready_after(doubling_delay(++entry->failures, first_backoff_, longest_backoff_), *entry);
  return true;
}

void Queue::make_ready_after(Duration delay, Entry& entry) {
  entry.backoff = loop_.after(delay, [this, &entry] {
    entry.backoff.reset();
    ready_.insert(entry.rank);
    on_ready_();
  });
}

void Queue::back_off_if_parked(const kube::Pod& pod) {
  if (const Entry* entry = entry_of(pod); entry != nullptr && unpark(*entry)) back_off(pod);
}

void Queue::wake_one(Entry& entry) {
  if (const Duration left = entry.not_before - loop_.uptime(); left > 0s) {
    make_ready_after(left, entry);
  } else {
    woken_.insert(entry.rank);
  }
}

void Queue::wake(placement::Changes changes, const std::function<bool(const kube::Pod&)>& cares) {
  changes_since_take_ |= changes;
  for (auto& [helped_by, kinds] : parked_) {
    if ((helped_by & changes) == 0) continue;
    std::erase_if(kinds, [&](const auto& alike) {
      if (cares && !cares(*alike.second.begin()->second->pod)) return false;
      for (const auto& parked : alike.second) wake_one(*parked.second);
      return true;
    });
  }
  if (woken_.empty() || release_woken_) return;
  release_woken_ = loop_.after(next_release_ - loop_.uptime(), [this] {
    // A busy cluster changes all the time, and must not have every parked pod tried for each change.
    constexpr Duration kRetryParkedAtMostEvery = 1s;
    release_woken_.reset();
    next_release_ = loop_.uptime() + kRetryParkedAtMostEvery;
    ready_.merge(woken_);
    on_ready_();
  });
}

}  // namespace headroom::scheduler
