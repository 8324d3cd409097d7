#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "kube/objects/meta.h"

namespace headroom::metrics {

// Stands in for an object's name where names would take most of the memory. It differs from process to
// process.
uint64_t hash_of_name(std::string_view ns, std::string_view name);

inline uint64_t hash_of_name(const kube::ObjectKey& key) {
  const std::string& ns = key.ns;
  return hash_of_name(ns, key.name);
}

// About where a hash stands among `count` in order, since they are spread evenly.
inline size_t likely_index(uint64_t hash, size_t count) {
  return ((hash >> 32U) * count) >> 32U;
}

// Those of the entries, which are in order of their `hash`, that have this one. It reads far fewer cache
// lines than a binary search.
template <class Entries>
auto with_hash(const Entries& entries, uint64_t hash) {
  size_t first = likely_index(hash, entries.size());
  while (first > 0 && entries[first - 1].hash >= hash) --first;
  while (first < entries.size() && entries[first].hash < hash) ++first;
  size_t last = first;
  while (last < entries.size() && entries[last].hash == hash) ++last;
  return std::span(entries).subspan(first, last - first);
}

}  // namespace headroom::metrics
