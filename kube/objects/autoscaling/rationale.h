#pragma once

#include <map>
#include <string>

#include "base/text/small_strings.h"
#include "kube/objects/quantity.h"

namespace headroom::kube {

// What Headroom has to say beyond the status. It is in an annotation, because upstream's CRD prunes any
// field that it does not know.
struct ContainerRationale {
  double confidence = 0;
  ResourceList limits;
  std::map<std::string, std::string> reasons;  // By resource.
  std::string caution;                         // If there is too little history.

  bool operator==(const ContainerRationale&) const = default;
};

using Rationale = std::map<std::string, ContainerRationale>;  // By container.

// A Rationale at a small part of its size. The cache holds one for each VPA, and seldom reads it.
class PackedRationale {
 public:
  PackedRationale() = default;
  explicit PackedRationale(const Rationale& rationale);

  Rationale unpack() const;
  bool empty() const { return bytes_.empty(); }
  bool operator==(const PackedRationale&) const = default;

 private:
  SharedString wording_;  // Its texts with a 0 for each run of digits, which leaves few that differ.
  std::string bytes_;     // Those runs, and then all the rest.
};

Rationale decode_rationale(JsonView json);  // Empty if it is of another version.
std::string encode_rationale(const Rationale& rationale);

}  // namespace headroom::kube
