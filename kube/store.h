#pragma once

#include <functional>
#include <iterator>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "base/check.h"
#include "kube/objects/meta.h"

namespace headroom::kube {

// The objects of one kind as last seen. Controllers read it; a Reflector or a test fills it.
template <class T>
class Store {
 public:
  using Ptr = std::shared_ptr<const T>;

  // `before` is null for a new object, and `after` for one that is gone.
  using Observer = std::function<void(const Ptr& before, const Ptr& after)>;

  Store() = default;
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;

  Ptr find(const ObjectKey& key) const {
    const auto found = objects_.find(key);
    return found == objects_.end() ? nullptr : found->second;
  }

  const std::map<ObjectKey, Ptr>& all() const { return objects_; }

  std::vector<Ptr> all_in(const std::string& ns) const {
    std::vector<Ptr> found;
    for (auto it = objects_.lower_bound({ns, ""}); it != objects_.end() && it->first.ns == ns; ++it)
      found.push_back(it->second);
    return found;
  }

  // One step of a walk that may pause: shows the next few objects after `last`, and moves that on. False at
  // the end.
  template <class Use>
  bool read_on(ObjectKey& last, Use use) const {
    constexpr int kFew = 32;
    auto it = last == ObjectKey() ? objects_.begin() : objects_.upper_bound(last);
    if (it == objects_.end()) return false;
    for (int i = 0; i < kFew && it != objects_.end(); ++i, ++it) use(it->second);
    last = std::prev(it)->first;
    return it != objects_.end();
  }

  // The observer is first told of every object that is already there. Observers are told in the order in
  // which they came. None may change this store or observe it, since later ones would hear things out of
  // order.
  void observe(Observer observer) {
    CHECK(!notifying_);
    for (const auto& [key, object] : objects_) observer(nullptr, object);
    observers_.push_back(std::move(observer));
  }

  // The same, without those that are already there.
  void observe_changes(Observer observer) {
    CHECK(!notifying_);
    observers_.push_back(std::move(observer));
  }

  // A new object under an old name is reported as a removal and an addition.
  void put(T object) {
    CHECK(!notifying_);
    const Ptr after = std::make_shared<const T>(std::move(object));
    if (const Ptr old = find(after->meta.key); old && old->meta.uid != after->meta.uid) erase(old->meta.key);
    notify(std::exchange(objects_[after->meta.key], after), after);
  }

  void erase(const ObjectKey& key) {
    CHECK(!notifying_);
    if (const auto entry = objects_.extract(key)) notify(entry.mapped(), nullptr);
  }

 private:
  void notify(const Ptr& before, const Ptr& after) {
    notifying_ = true;
    for (const Observer& observer : observers_) observer(before, after);
    notifying_ = false;
  }

  std::map<ObjectKey, Ptr> objects_;
  std::vector<Observer> observers_;
  bool notifying_ = false;
};

}  // namespace headroom::kube
