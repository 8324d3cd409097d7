#pragma once

// Strings for the fields of objects that are cached by the hundred thousand, where a std::string would take
// 32 bytes and a block of the heap. They are read, compared and printed like any other.

#include <array>
#include <compare>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>

#include "base/check.h"
#include "base/shared.h"

namespace headroom {

template <class T>
concept StringLike = std::convertible_to<const T&, std::string_view>;

// NOLINTBEGIN(google-explicit-constructor)

// For a value that many objects repeat, such as the name of a pod's node. It is one pointer.
class SharedString {
 public:
  SharedString() = default;
  SharedString(const StringLike auto& text) : text_(std::string(std::string_view(text))) {}
  // A move would leave it with no value to read.
  SharedString(const SharedString&) = default;
  SharedString& operator=(const SharedString&) = default;

  const std::string& str() const { return *text_; }
  operator const std::string&() const { return *text_; }
  operator std::string_view() const { return *text_; }
  bool empty() const { return text_->empty(); }
  bool starts_with(std::string_view start) const { return text_->starts_with(start); }
  bool ends_with(std::string_view end) const { return text_->ends_with(end); }
  void clear() { text_ = Shared<std::string>(); }

  bool operator==(const StringLike auto& other) const { return *text_ == std::string_view(other); }
  auto operator<=>(const StringLike auto& other) const { return *text_ <=> std::string_view(other); }

 private:
  Shared<std::string> text_;
};

// For a value of a usual length, such as a UID. It takes `Bytes`, and only text that long or longer goes on
// the heap.
template <size_t Bytes>
class InlineString {
 public:
  InlineString() = default;
  InlineString(const StringLike auto& text) { fill(text); }
  InlineString(const InlineString& other) { fill(other.view()); }
  InlineString(InlineString&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}
  InlineString& operator=(InlineString other) noexcept {
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~InlineString() {
    if (is_long()) delete[] long_text().data;
  }

  std::string_view view() const {
    if (!is_long()) return {bytes_.data(), static_cast<size_t>(bytes_.back())};
    return {long_text().data, long_text().size};
  }
  operator std::string_view() const { return view(); }
  // A copy: keep no reference to it, and no view of it.
  operator std::string() const { return std::string(view()); }
  bool empty() const { return bytes_.back() == 0; }
  std::string operator+(std::string_view more) const { return std::string(view()).append(more); }

  bool operator==(const StringLike auto& other) const { return view() == std::string_view(other); }
  auto operator<=>(const StringLike auto& other) const { return view() <=> std::string_view(other); }

 private:
  struct Long {
    char* data;
    uint32_t size;
  };
  static constexpr size_t kLongBytes = sizeof(char*) + sizeof(uint32_t);
  static_assert(Bytes > kLongBytes && Bytes <= INT8_MAX);

  bool is_long() const { return bytes_.back() == static_cast<char>(Bytes); }

  Long long_text() const {
    Long text{};
    std::memcpy(&text, bytes_.data(), kLongBytes);
    return text;
  }

  void fill(std::string_view text) {
    if (text.size() < Bytes) {
      bytes_.back() = static_cast<char>(text.copy(bytes_.data(), text.size()));
      return;
    }
    CHECK(text.size() <= UINT32_MAX);
    Long copy{new char[text.size()], static_cast<uint32_t>(text.size())};
    text.copy(copy.data, text.size());
    std::memcpy(bytes_.data(), &copy, kLongBytes);
    bytes_.back() = static_cast<char>(Bytes);
  }

  std::array<char, Bytes> bytes_{};  // The text and, last, its length. Or a `Long` and, last, `Bytes`.
};

// NOLINTEND(google-explicit-constructor)

}  // namespace headroom
