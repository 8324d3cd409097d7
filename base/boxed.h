#pragma once

#include <memory>
#include <utility>

namespace headroom {

// An optional value that is kept on the heap, so that it takes one pointer in the many objects that lack it.
template <class T>
class Boxed {
 public:
  Boxed() = default;
  Boxed(T value) : value_(std::make_unique<T>(std::move(value))) {}  // NOLINT(google-explicit-constructor)
  Boxed(const Boxed& other) : value_(other ? std::make_unique<T>(*other) : nullptr) {}
  Boxed(Boxed&&) noexcept = default;
  Boxed& operator=(Boxed other) noexcept {
    value_ = std::move(other.value_);
    return *this;
  }

  bool has_value() const { return value_ != nullptr; }
  explicit operator bool() const { return has_value(); }
  T& operator*() { return *value_; }
  const T& operator*() const { return *value_; }
  T* operator->() { return value_.get(); }
  const T* operator->() const { return value_.get(); }
  T value_or(const T& otherwise) const { return value_ ? *value_ : otherwise; }
  void reset() { value_.reset(); }

  bool operator==(const Boxed& other) const {
    return value_ && other ? *value_ == *other : !value_ && !other;
  }

 private:
  std::unique_ptr<T> value_;
};

}  // namespace headroom
