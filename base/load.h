#pragma once

namespace headroom {

// An amount of CPU and memory: used, requested, lent or to be had.
struct Load {
  double cores = 0;
  double bytes = 0;

  Load& operator+=(Load other) { return *this = *this + other; }
  Load& operator-=(Load other) { return *this = *this - other; }
  friend Load operator+(Load a, Load b) { return {a.cores + b.cores, a.bytes + b.bytes}; }
  friend Load operator-(Load a, Load b) { return {a.cores - b.cores, a.bytes - b.bytes}; }
  friend Load operator*(Load load, double factor) { return {load.cores * factor, load.bytes * factor}; }
  bool operator==(const Load&) const = default;
};

// For code that does the same to each.
constexpr double Load::* kLoadParts[] = {&Load::cores, &Load::bytes};

}  // namespace headroom
