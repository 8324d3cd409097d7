#pragma once

#include <functional>
#include <memory>
#include <set>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "base/check.h"
#include "kube/objects/meta.h"

namespace headroom::kube {

// Reads like a map from keys to objects. Each key is the one in its object, since a copy would take a sixth
// as much again as a pod does. So a reference to a key is good only until that object is replaced.
template <class T>
class ObjectMap {
 public:
  using Ptr = std::shared_ptr<const T>;
  using key_type = ObjectKey;  // NOLINT(readability-identifier-naming)

  struct Entry {
    const ObjectKey& first;
    Ptr second;
  };

  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }
  size_t size() const { return entries_.size(); }
  bool empty() const { return entries_.empty(); }
  auto find(const ObjectKey& key) const { return entries_.find(key); }
  auto lower_bound(const ObjectKey& key) const { return entries_.lower_bound(key); }
  auto upper_bound(const ObjectKey& key) const { return entries_.upper_bound(key); }
  bool contains(const ObjectKey& key) const { return find(key) != end(); }
  const Ptr& at(const ObjectKey& key) const {
    const auto found = find(key);
    if (found == end()) throw std::out_of_range("no object " + key.text());
    return found->second;
  }

  // Adds the object, or replaces the one of its key. `place` is the lower bound of that key. Iterators stay
  // valid.
  void put(auto place, const Ptr& object) {
    if (place == end() || place->first != object->meta.key) {
      entries_.insert(place, Entry{object->meta.key, object});
      return;
    }
    auto* entry = const_cast<Entry*>(&*place);  // Its place in the order stays the same.
    std::destroy_at(entry);
    std::construct_at(entry, Entry{object->meta.key, object});
  }

  // Null if there was none.
  Ptr take(const ObjectKey& key) {
    const auto found = find(key);
    return found == end() ? nullptr : entries_.extract(found).value().second;
  }

 private:
  struct ByKey {
    using is_transparent = void;  // NOLINT(readability-identifier-naming)

    bool operator()(const Entry& a, const Entry& b) const { return a.first < b.first; }
    bool operator()(const Entry& a, const ObjectKey& b) const { return a.first < b; }
    bool operator()(const ObjectKey& a, const Entry& b) const { return a < b.first; }
  };

  std::set<Entry, ByKey> entries_;
};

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

  const ObjectMap<T>& all() const { return objects_; }

  std::vector<Ptr> all_in(const std::string& ns) const {
    std::vector<Ptr> found;
    for (auto it = objects_.lower_bound({ns, ""}); it != objects_.end() && it->first.ns == ns; ++it)
      found.push_back(it->second);
    return found;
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
    auto place = objects_.lower_bound(after->meta.key);
    Ptr before = place != objects_.end() && place->first == after->meta.key ? place->second : nullptr;
    if (before && before->meta.uid != after->meta.uid) {
      ++place;
      erase(after->meta.key);
      before = nullptr;
    }
    objects_.put(place, after);
    notify(before, after);
  }

  void erase(const ObjectKey& key) {
    CHECK(!notifying_);
    if (const Ptr before = objects_.take(key)) notify(before, nullptr);
  }

 private:
  void notify(const Ptr& before, const Ptr& after) {
    notifying_ = true;
    for (const Observer& observer : observers_) observer(before, after);
    notifying_ = false;
  }

  ObjectMap<T> objects_;
  std::vector<Observer> observers_;
  bool notifying_ = false;
};

}  // namespace headroom::kube
