#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

namespace headroom {

// An immutable value of which the process keeps one copy, however many hold it. Equal values have the
// same address, so comparing two is comparing pointers. It is half the size of a shared_ptr, and every pod
// has seven.
template <class T>
class Shared {
 public:
  Shared() : Shared(empty()) {}
  Shared(T value) : entry_(intern(std::move(value))) {}  // NOLINT(google-explicit-constructor)
  Shared(const Shared& other) noexcept : entry_(other.entry_) {
    if (entry_ != Entry()) ++entry_->second;
  }
  Shared(Shared&& other) noexcept : entry_(std::exchange(other.entry_, Entry())) {}
  Shared& operator=(Shared other) noexcept {
    std::swap(entry_, other.entry_);
    return *this;
  }
  ~Shared() {
    if (entry_ != Entry()) release(entry_);
  }

  const T& operator*() const { return entry_->first; }
  const T* operator->() const { return &entry_->first; }
  bool operator==(const Shared&) const = default;

 private:
  using Values = std::map<T, std::atomic<size_t>>;  // With how many hold each.
  using Entry = Values::iterator;

  struct Pool {
    std::mutex mutex;
    Values values;
  };

  static Pool& pool() {
    static auto* kept = new Pool;  // Never freed, since static objects hold values too.
    return *kept;
  }

  static const Shared& empty() {
    static const Shared value{T{}};
    return value;
  }

  static Entry intern(T value) {
    const std::scoped_lock lock(pool().mutex);
    const auto entry = pool().values.try_emplace(std::move(value), 0).first;
    ++entry->second;
    return entry;
  }

  // A count reaches zero only under the lock, so intern() never finds a value that is going.
  static void release(Entry entry) {
    for (size_t holders = entry->second; holders > 1;) {
      if (entry->second.compare_exchange_weak(holders, holders - 1)) return;
    }
    const std::scoped_lock lock(pool().mutex);
    if (--entry->second == 0) pool().values.erase(entry);
  }

  Entry entry_;
};

}  // namespace headroom
