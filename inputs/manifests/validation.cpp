#include "inputs/manifests/validation.h"

#include <algorithm>
#include <array>
#include <set>

#include "base/text/text.h"
#include "kube/objects/meta.h"

namespace headroom::inputs {
namespace {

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

using kube::LimitRange;
using kube::Quantity;
using kube::ResourceList;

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

LimitRange admit_limit_range(JsonView object) {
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
  return kube::decode_limit_range(object);
}

}  // namespace headroom::inputs
