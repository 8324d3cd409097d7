#pragma once

#include <map>
#include <memory>
#include <mutex>

namespace headroom {

// An immutable value of which the process keeps one copy, however many hold it. Equal values have the
// same address, so comparing two is comparing pointers.
template <class T>
class Shared {
 public:
  Shared() : Shared(empty()) {}
  Shared(T value) : value_(intern(std::move(value))) {}  // NOLINT(google-explicit-constructor)

  const T& operator*() const { return *value_; }
  const T* operator->() const { return value_.get(); }
  bool operator==(const Shared&) const = default;

 private:
  struct ByValue {
    bool operator()(const T* a, const T* b) const { return *a < *b; }
  };

  struct Pool {
    std::mutex mutex;
    std::map<const T*, std::weak_ptr<const T>, ByValue> values;
  };

  static const Shared& empty() {
    static const Shared value{T{}};
    return value;
  }

  static std::shared_ptr<const T> intern(T value) {
    static const auto pool = std::make_shared<Pool>();
    const std::scoped_lock lock(pool->mutex);
    if (const auto found = pool->values.find(&value); found != pool->values.end()) {
      if (auto existing = found->second.lock()) return existing;
      pool->values.erase(found);  // Another thread is just releasing it.
    }
    std::shared_ptr<const T> fresh(new T(std::move(value)), [home = pool](const T* released) {
      const std::unique_ptr<const T> owned(released);
      const std::scoped_lock release_lock(home->mutex);
      const auto found = home->values.find(released);
      if (found != home->values.end() && found->first == released) home->values.erase(found);
    });
    pool->values.emplace(fresh.get(), fresh);
    return fresh;
  }

  std::shared_ptr<const T> value_;
};

}  // namespace headroom
