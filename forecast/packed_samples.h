#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>

namespace headroom::forecast {

struct Sample {
  uint32_t second = 0;  // Wraps around, so only differences mean anything.
  float value = 0;
};

// A queue that holds each sample as its difference from the one before, in about two bytes. Times are exact.
// A value is rounded by at most 0.025%, but zero and the first value stay exact.
class PackedSamples {
 public:
  bool empty() const { return size_ == 0; }
  size_t size() const { return size_; }
  size_t bytes() const { return bytes_.size(); }

  Sample front() const { return front_.sample(); }
  void push_back(Sample sample);
  void pop_front();

  // Newest first, for as long as `visit` gives true.
  template <class Visit>
  void visit_backwards(Visit visit) const {
    if (empty()) return;
    Cursor cursor = back_;
    auto end = bytes_.end();
    for (size_t left = size_; visit(cursor.sample()) && left > 1; --left) step_back(cursor, end);
  }

 private:
  // The bytes are varints, which can be read from either end. An odd one changes the gap. An even one leads
  // to the next sample, a gap later, and gives the change of the value.
  using Bytes = std::deque<uint8_t>;

  struct Cursor {
    Sample sample() const;

    uint32_t second = 0;
    int64_t gap = 0;   // Since the sample before.
    int64_t bits = 0;  // Of the value's size as a float, with the value's sign.
  };

  void put(int64_t change, bool is_of_gap);
  void step_back(Cursor& cursor, Bytes::const_iterator& end) const;

  Bytes bytes_;  // They lead from the front to the back.
  Cursor front_;
  Cursor back_;
  size_t size_ = 0;
};

}  // namespace headroom::forecast
