#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "kube/objects/pod.h"
#include "kube/objects/policy.h"
#include "kube/objects/quantity.h"

namespace headroom::inputs {

enum class NameRule : uint8_t { Label, Subdomain };

// Checks of the API server that several kinds share. Each throws a DecodeError that gives the field.
void check_name(JsonView parent, std::string_view field, NameRule rule);
void check_labels(JsonView labels);

// Refuses negative amounts, and rounds up to thousandths.
kube::ResourceList decode_amounts(JsonView json);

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
