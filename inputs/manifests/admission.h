#pragma once

#include <map>
#include <string>
#include <vector>

#include "kube/objects/pod.h"
#include "kube/objects/policy/limit_range.h"

namespace headroom::inputs {

// Adds the label that the kubelet or the API server would, unless it is there.
void label_with_name(kube::ObjectMeta& meta, std::string_view label);

// What the API server does to a new pod: defaults, LimitRanges, priority and validation. A refusal is a
// DecodeError.
class Admission {
 public:
  void add_limit_range(const std::string& ns, JsonView object);
  void add_priority_class(JsonView object);

  // `json` is a pod or a pod template.
  kube::Pod admit(const std::string& ns, JsonView json) const;

 private:
  int32_t priority_of(JsonView spec) const;

  std::map<std::string, std::vector<kube::LimitRange>> limit_ranges_;
  std::map<std::string, int32_t> priorities_{{"system-cluster-critical", 2'000'000'000},
                                             {"system-node-critical", 2'000'001'000}};
  std::string default_class_;
};

}  // namespace headroom::inputs
