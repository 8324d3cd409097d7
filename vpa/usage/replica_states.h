#pragma once

#include <map>
#include <vector>

#include "vpa/recommender/usage.h"

namespace headroom::vpa {

// A list of ReplicaStates, in which the usual one takes less than half of its size. That is one whose last
// sample had both resources and was believed.
class ReplicaStates {
 public:
  size_t size() const { return all_.size(); }
  void reserve(size_t count) { all_.reserve(count); }

  void push_back(const ReplicaState& state) {
    const Usual usual{state.newest.cpu, state.day_ends, state.day_peak};
    if (usual.whole() != state) unusual_.emplace(all_.size(), state);
    all_.push_back(usual);
  }

  ReplicaState operator[](size_t index) const {
    const auto found = unusual_.find(index);
    return found == unusual_.end() ? all_[index].whole() : found->second;
  }

 private:
  struct Usual {
    Time newest;
    Time day_ends;
    double day_peak = 0;

    ReplicaState whole() const { return {{newest, newest}, day_ends, day_peak}; }
  };

  std::vector<Usual> all_;
  std::map<size_t, ReplicaState> unusual_;  // By index.
};

}  // namespace headroom::vpa
