#include "inputs/manifests/admission.h"

#include <algorithm>
#include <array>
#include <set>
#include <span>

#include "base/text/text.h"
#include "kube/objects/meta.h"

namespace headroom::inputs {
namespace {

using kube::LimitRange;
using kube::Quantity;
using kube::Requirements;
using kube::ResourceList;
using Ranges = std::span<const LimitRange>;

constexpr size_t kLongestLabel = 63;

bool is_subdomain(std::string_view name) {
  return kube::is_valid_name(name) && std::ranges::all_of(split(name, '.'), [](std::string_view part) {
           return !part.empty() && part.front() != '-' && part.back() != '-';
         });
}

bool is_label_text(std::string_view text) {
  const auto is_alphanumeric = [](char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; };
  const auto is_allowed = [&](char c) { return is_alphanumeric(c) || c == '-' || c == '_' || c == '.'; };
  return !text.empty() && text.size() <= kLongestLabel && is_alphanumeric(text.front()) &&
         is_alphanumeric(text.back()) && std::ranges::all_of(text, is_allowed);
}

bool is_qualified_name(std::string_view name) {
  const size_t slash = name.find('/');
  if (slash == std::string_view::npos) return is_label_text(name);
  return is_subdomain(name.substr(0, slash)) && is_label_text(name.substr(slash + 1));
}

bool is_container_resource(std::string_view name) {
  if (name.find('/') != std::string_view::npos) return is_qualified_name(name);
  return name == "cpu" || name == "memory" || name == "ephemeral-storage" || name.starts_with("hugepages-");
}

// As decode_amounts, and only of resources that a container can ask for.
kube::ResourceList decode_container_amounts(JsonView json) {
  for (const auto& [resource, amount] : json.fields()) {
    if (is_container_resource(resource)) continue;
    json.reject(
        fmt::format("{} is not a resource: use cpu, memory, ephemeral-storage, hugepages-SIZE or a name like "
                    "example.com/gpu",
                    quote(resource)));
  }
  return decode_amounts(json);
}

void check_order(JsonView json, const LimitRange::Rule& rule) {
  const std::array<std::pair<std::string_view, const ResourceList*>, 4> rising{
      {{"min", &rule.min},
       {"defaultRequest", &rule.defaults.requests},
       {"default", &rule.defaults.limits},
       {"max", &rule.max}}};
  // The widest pair comes first, so that the message names what was written and not a default.
  for (size_t gap = rising.size() - 1; gap > 0; --gap) {
    for (size_t low = 0; low + gap < rising.size(); ++low) {
      for (const auto& [resource, amount] : *rising[low].second) {
        const Quantity ceiling = kube::amount_of(*rising[low + gap].second, resource).value_or(amount);
        if (amount <= ceiling) continue;
        json.reject(fmt::format("the {} {} of {} is above the {} of {}", resource, rising[low].first,
                                amount_text(resource, amount), rising[low + gap].first,
                                amount_text(resource, ceiling)));
      }
    }
  }
}

void check_rule(JsonView json) {
  allow_only(json, "type min max default defaultRequest maxLimitRequestRatio");
  for (const auto& [field, amounts] : json.fields()) {
    if (field != "type") decode_container_amounts(amounts);
  }
  const LimitRange::Rule rule = kube::decode_limit_rule(json);
  check_order(json, rule);
  for (const auto& [resource, ratio] : rule.max_ratio) {
    if (ratio < Quantity::from_milli(1000))
      json["maxLimitRequestRatio"][resource].reject("must be at least 1");
  }
}

constexpr int32_t kHighestUserPriority = 1'000'000'000;

Requirements decode_requirements(JsonView resources) {
  allow_only(resources, "requests limits claims");
  return {decode_container_amounts(resources["requests"]), decode_container_amounts(resources["limits"])};
}

bool can_be_overcommitted(std::string_view resource) {
  const bool native = resource.find('/') == std::string_view::npos ||
                      resource.find("kubernetes.io/") != std::string_view::npos;
  return native && !resource.starts_with("hugepages-");
}

void check_within_limits(JsonView owner, const Requirements& asked) {
  const JsonView resources = owner["resources"];
  const JsonView place = resources ? resources : owner;
  for (const auto& [resource, request] : asked.requests) {
    const auto limit = asked.limits.find(resource);
    const bool limited = limit != asked.limits.end();
    if (limited && request > limit->second) {
      place.reject(fmt::format("the {} request of {} is above {} of {}", resource,
                               amount_text(resource, request),
                               resources["limits"][resource] ? "the limit" : "a LimitRange's default limit",
                               amount_text(resource, limit->second)));
    }
    if (!can_be_overcommitted(resource) && (!limited || request != limit->second)) {
      place.reject(fmt::format("{} needs a limit that equals its request", resource));
    }
  }
}

void enforce(Ranges ranges, LimitRange::Rule LimitRange::* rule, const Requirements& asked, JsonView place) {
  for (const LimitRange& range : ranges) {
    if (const auto objection = (range.*rule).objection_to(asked)) {
      place.reject(fmt::format("{} in LimitRange {}", *objection, quote(range.meta.key.name)));
    }
  }
}

Requirements admit_container(JsonView json, Ranges ranges) {
  Requirements asked = decode_requirements(json["resources"]);
  // A limit implies its request before any LimitRange has a say.
  asked.requests.merge(asked.limits);
  for (const LimitRange& range : ranges) {
    asked.requests.merge(range.container.defaults.requests);
    asked.limits.merge(range.container.defaults.limits);
  }
  check_within_limits(json, asked);
  enforce(ranges, &LimitRange::container, asked, json);
  return asked;
}

ResourceList total_of_containers(const kube::PodShape& shape) {
  return kube::effective_requests({shape.containers, shape.init_containers});
}

// A limit on the whole pod implies a request too: what the containers ask for, or else the limit itself.
void imply_pod_requests(kube::PodShape& shape, const ResourceList& pod_limits) {
  if (pod_limits.empty()) return;
  for (const auto& [resource, total] : total_of_containers(shape)) {
    if (resource == "cpu" || resource == "memory") shape.pod_requests.emplace(resource, total);
  }
  shape.pod_requests.merge(pod_limits);
}

// `whole` is the pod's own requests or limits, and `parts` what its containers have of the same.
void check_covers(JsonView spec, std::string_view what, const ResourceList& whole,
                  const ResourceList& parts) {
  for (const auto& [resource, needed] : parts) {
    const auto given = whole.find(resource);
    if (given == whole.end() || given->second >= needed) continue;
    spec["resources"].reject(fmt::format("the pod's {} {} of {} is below its containers' {}", resource, what,
                                         amount_text(resource, given->second),
                                         amount_text(resource, needed)));
  }
}

void check_container_names(JsonView spec) {
  if (spec["containers"].items().empty()) spec.reject("containers needs at least one container");
  std::set<std::string_view> names;
  for (const JsonView containers : {spec["containers"], spec["initContainers"]}) {
    for (const JsonView container : containers.items()) {
      if (!container) containers.reject("has an empty item");
      check_name(container, "name", NameRule::Label);
      const JsonView name = container["name"];
      if (!names.insert(name.view()).second) name.reject(quote(name.view()) + " is there twice");
    }
  }
}

}  // namespace

void check_name(JsonView parent, std::string_view field, NameRule rule) {
  const std::string_view name = parent[field].view();
  if (name.empty()) parent.reject(fmt::format("{} is required", field));
  const bool is_label = name.size() <= kLongestLabel && name.find('.') == std::string_view::npos;
  if (is_subdomain(name) && (is_label || rule == NameRule::Subdomain)) return;
  parent[field].reject(fmt::format("{} is not a valid name: use up to {}, with a letter or digit at each end",
                                   quote(name),
                                   rule == NameRule::Label ? "63 lower-case letters, digits and -"
                                                           : "253 lower-case letters, digits, - and ."));
}

void check_labels(JsonView labels) {
  for (const auto& [key, value] : labels.fields()) {
    if (!is_qualified_name(key)) labels.reject(quote(key) + " is not a label key");
    if (!value.view().empty() && !is_label_text(value.view())) {
      value.reject(quote(value.view()) + " is not a label value");
    }
  }
}

kube::ResourceList decode_amounts(JsonView json) {
  kube::ResourceList amounts = kube::decode_resources(json);
  for (auto& [resource, amount] : amounts) {
    if (amount < kube::Quantity()) json[resource].reject("must not be negative");
    amount = std::max(amount, kube::Quantity::from_milli(amount.milli()));
  }
  return amounts;
}

void label_with_name(kube::ObjectMeta& meta, std::string_view label) {
  kube::Labels labels = *meta.labels;
  labels.emplace(label, meta.key.name);
  meta.labels = std::move(labels);
}

void Admission::add_limit_range(const std::string& ns, JsonView object) {
  std::set<std::string_view> types;
  for (const JsonView json : object["spec"]["limits"].items()) {
    const std::string_view type = json["type"].view();
    if (!types.insert(type).second) json["type"].reject(quote(type) + " is there twice");
    if (type == "Pod") allow_only(json, "type min max maxLimitRequestRatio");
    if (type == "Container" || type == "Pod") {
      check_rule(json);
    } else if (type != "PersistentVolumeClaim" && type.find('/') == std::string_view::npos) {
      json.reject(
          fmt::format("the type {} is not one of Container, Pod, PersistentVolumeClaim", quote(type)));
    }
  }
  limit_ranges_[ns].push_back(kube::decode_limit_range(object));
}

void Admission::add_priority_class(JsonView object) {
  const std::string name = object["metadata"]["name"].string();
  const int32_t value = object["value"].int32();
  if (name.starts_with("system-")) {
    // A cluster's dump has the two that are built in.
    if (priorities_.contains(name) && priorities_.at(name) == value) return;
    object["metadata"]["name"].reject("names that start with system- are reserved");
  }
  if (value > kHighestUserPriority)
    object["value"].reject(fmt::format("must be at most {}", kHighestUserPriority));
  priorities_[name] = value;
  if (!object["globalDefault"].boolean()) return;
  if (!default_class_.empty()) {
    object["globalDefault"].reject(
        fmt::format("PriorityClass {} is the default already", quote(default_class_)));
  }
  default_class_ = name;
}

int32_t Admission::priority_of(JsonView spec) const {
  const JsonView named = spec["priorityClassName"];
  const std::string name = named.view().empty() ? default_class_ : named.string();
  if (!name.empty() && !priorities_.contains(name)) {
    named.reject(fmt::format("there is no PriorityClass {}; add its manifest", quote(name)));
  }
  const int32_t priority = name.empty() ? 0 : priorities_.at(name);
  if (spec["priority"].int32(priority) != priority) {
    spec["priority"].reject(fmt::format("it comes from priorityClassName, which gives {}", priority));
  }
  return priority;
}

kube::Pod Admission::admit(const std::string& ns, JsonView json) const {
  const JsonView spec = json["spec"];
  if (!spec) json.reject("spec is required");
  check_labels(json["metadata"]["labels"]);
  check_container_names(spec);
  const auto found = limit_ranges_.find(ns);
  const Ranges ranges = found == limit_ranges_.end() ? Ranges() : Ranges(found->second);

  kube::Pod admitted = kube::decode_pod(json);
  kube::PodShape shape = *admitted.shape;
  const Requirements pod_level = decode_requirements(spec["resources"]);
  shape.pod_requests = pod_level.requests;
  imply_pod_requests(shape, pod_level.limits);

  // Limits add up over a pod as requests do, so this twin holds them in place of its requests.
  kube::PodShape twin{shape.containers, shape.init_containers, pod_level.limits};
  for (const auto& [field, member] : {std::pair("containers", &kube::PodShape::containers),
                                      std::pair("initContainers", &kube::PodShape::init_containers)}) {
    for (size_t i = 0; const JsonView container : spec[field].items()) {
      Requirements asked = admit_container(container, ranges);
      (shape.*member)[i].requests = std::move(asked.requests);
      (shape.*member)[i].limits = asked.limits;
      (twin.*member)[i++].requests = std::move(asked.limits);
    }
  }
  // The API server applies its defaults again once a LimitRange has applied its own.
  imply_pod_requests(shape, pod_level.limits);
  check_within_limits(spec, {shape.pod_requests, pod_level.limits});
  check_covers(spec, "request", shape.pod_requests, total_of_containers(shape));
  for (const kube::Container& container : twin.containers) {
    check_covers(spec, "limit", pod_level.limits, container.requests);
  }
  const Requirements total{
      kube::effective_requests({shape.containers, shape.init_containers, shape.pod_requests}),
      kube::effective_requests(twin)};
  enforce(ranges, &LimitRange::pod, total, spec);

  shape.overhead = decode_amounts(spec["overhead"]);
  shape.priority = priority_of(spec);
  if (shape.scheduler_name.empty()) shape.scheduler_name = "default-scheduler";
  admitted.shape = std::move(shape);
  return admitted;
}

}  // namespace headroom::inputs
