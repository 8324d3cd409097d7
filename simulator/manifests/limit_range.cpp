#include "simulator/manifests/limit_range.h"

#include <set>

#include "base/text.h"
#include "simulator/manifests/validation.h"

namespace headroom::simulator {
namespace {

using kube::Quantity;
using kube::ResourceList;

std::optional<Quantity> find(const ResourceList& amounts, std::string_view resource) {
  const auto found = amounts.find(resource);
  return found == amounts.end() ? std::nullopt : std::optional(found->second);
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
        const Quantity ceiling = find(*rising[low + gap].second, resource).value_or(amount);
        if (amount <= ceiling) continue;
        json.reject(fmt::format("the {} {} of {} is above the {} of {}", resource, rising[low].first,
                                amount_text(resource, amount), rising[low + gap].first,
                                amount_text(resource, ceiling)));
      }
    }
  }
}

LimitRange::Rule decode_rule(JsonView json) {
  check_fields(json, "type min max default defaultRequest maxLimitRequestRatio");
  LimitRange::Rule rule{.min = decode_container_amounts(json["min"]),
                        .max = decode_container_amounts(json["max"]),
                        .max_ratio = decode_container_amounts(json["maxLimitRequestRatio"]),
                        .defaults = {decode_container_amounts(json["defaultRequest"]),
                                     decode_container_amounts(json["default"])}};
  check_order(json, rule);
  for (const auto& [resource, ratio] : rule.max_ratio) {
    if (ratio < Quantity::from_milli(1000))
      json["maxLimitRequestRatio"][resource].reject("must be at least 1");
  }
  return rule;
}

std::string crossing(std::string_view resource, std::string_view what, Quantity amount, std::string_view side,
                     Quantity bound) {
  return fmt::format("the {} {} of {} is {} of {}", resource, what, amount_text(resource, amount), side,
                     amount_text(resource, bound));
}

}  // namespace

std::optional<std::string> LimitRange::Rule::objection_to(const Requirements& asked) const {
  for (const auto& [resource, least] : min) {
    const auto request = find(asked.requests, resource);
    const Quantity limit = find(asked.limits, resource).value_or(least);
    if (!request) return fmt::format("a {} request is required by the minimum", resource);
    if (*request < least) return crossing(resource, "request", *request, "below the minimum", least);
    if (limit < least) return crossing(resource, "limit", limit, "below the minimum", least);
  }
  for (const auto& [resource, most] : max) {
    const auto limit = find(asked.limits, resource);
    const Quantity request = find(asked.requests, resource).value_or(most);
    if (!limit) return fmt::format("a {} limit is required by the maximum", resource);
    if (*limit > most) return crossing(resource, "limit", *limit, "above the maximum", most);
    if (request > most) return crossing(resource, "request", request, "above the maximum", most);
  }
  for (const auto& [resource, most] : max_ratio) {
    const auto request = static_cast<double>(find(asked.requests, resource).value_or(Quantity()).milli());
    const auto limit = static_cast<double>(find(asked.limits, resource).value_or(Quantity()).milli());
    if (request == 0 || limit == 0) {
      return fmt::format("a {} request and limit are required by the maxLimitRequestRatio", resource);
    }
    if (limit / request * 1000 > static_cast<double>(most.milli())) {
      return fmt::format("the {} limit is {:.4g} times the request, above the maxLimitRequestRatio of {:g}",
                         resource, limit / request, most.approximate());
    }
  }
  return std::nullopt;
}

LimitRange decode_limit_range(JsonView object) {
  LimitRange range{.name = object["metadata"]["name"].string()};
  std::set<std::string_view> types;
  for (const JsonView json : object["spec"]["limits"].items()) {
    const std::string_view type = json["type"].view();
    if (!types.insert(type).second) json["type"].reject(quote(type) + " is there twice");
    if (type == "Container") {
      range.container = decode_rule(json);
    } else if (type == "Pod") {
      check_fields(json, "type min max maxLimitRequestRatio");
      range.pod = decode_rule(json);
    } else if (type != "PersistentVolumeClaim" && type.find('/') == std::string_view::npos) {
      json.reject(
          fmt::format("the type {} is not one of Container, Pod, PersistentVolumeClaim", quote(type)));
    }
  }
  // A default that is not given is the maximum, and a default request is the default or else the minimum.
  auto& [requests, limits] = range.container.defaults;
  limits.merge(ResourceList(range.container.max));
  requests.merge(ResourceList(limits));
  requests.merge(ResourceList(range.container.min));
  return range;
}

}  // namespace headroom::simulator
