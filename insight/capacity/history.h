#pragma once

#include <map>
#include <string>

#include "base/series.h"

namespace headroom::insight {

// The whole cluster, or some of its nodes.
struct Place {
  enum class Kind : uint8_t { Cluster, Pool, Zone };

  Kind kind = Kind::Cluster;
  std::string name;

  std::string text() const;  // "the cluster", "pool general" or "zone a".
  auto operator<=>(const Place&) const = default;
};

// Of one resource, in cores or bytes. A curve has a gap wherever it was not known.
struct Curves {
  Series used;
  Series requested;
  Series allocatable;
};

struct PlaceHistory {
  Curves cpu;
  Curves memory;
};

using ClusterHistory = std::map<Place, PlaceHistory>;

}  // namespace headroom::insight
