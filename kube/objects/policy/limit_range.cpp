#include "kube/objects/policy/limit_range.h"

namespace headroom::kube {
namespace {

std::string crossing(std::string_view resource, std::string_view what, Quantity amount, std::string_view side,
                     Quantity bound) {
  return fmt::format("the {} {} of {} is {} of {}", resource, what, human_amount(resource, amount), side,
                     human_amount(resource, bound));
}

}  // namespace

std::optional<std::string> LimitRange::Rule::objection_to(const Requirements& asked) const {
  for (const auto& [resource, least] : min) {
    const auto request = amount_of(asked.requests, resource);
    const Quantity limit = amount_of(asked.limits, resource).value_or(least);
    if (!request) return fmt::format("a {} request is required by the minimum", resource);
    if (*request < least) return crossing(resource, "request", *request, "below the minimum", least);
    if (limit < least) return crossing(resource, "limit", limit, "below the minimum", least);
  }
  for (const auto& [resource, most] : max) {
    const auto limit = amount_of(asked.limits, resource);
    const Quantity request = amount_of(asked.requests, resource).value_or(most);
    if (!limit) return fmt::format("a {} limit is required by the maximum", resource);
    if (*limit > most) return crossing(resource, "limit", *limit, "above the maximum", most);
    if (request > most) return crossing(resource, "request", request, "above the maximum", most);
  }
  for (const auto& [resource, most] : max_ratio) {
    const auto request = static_cast<double>(amount_or_zero(asked.requests, resource).milli());
    const auto limit = static_cast<double>(amount_or_zero(asked.limits, resource).milli());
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

LimitRange::Rule decode_limit_rule(JsonView json) {
  return {.min = decode_resources(json["min"]),
          .max = decode_resources(json["max"]),
          .max_ratio = decode_resources(json["maxLimitRequestRatio"]),
          .defaults = {decode_resources(json["defaultRequest"]), decode_resources(json["default"])}};
}

LimitRange decode_limit_range(JsonView object) {
  LimitRange range{.meta = decode_meta(object)};
  for (const JsonView json : object["spec"]["limits"].items()) {
    if (json["type"].view() == "Container") range.container = decode_limit_rule(json);
    if (json["type"].view() == "Pod") range.pod = decode_limit_rule(json);
  }
  // A default that is not given is the maximum, and a default request is the default or else the minimum.
  auto& [requests, limits] = range.container.defaults;
  limits.merge(ResourceList(range.container.max));
  requests.merge(ResourceList(limits));
  requests.merge(ResourceList(range.container.min));
  return range;
}

std::optional<std::string> objection_of(const LimitRange& range,
                                        const std::vector<const Container*>& containers,
                                        const Requirements& total) {
  const std::string& name = range.meta.key.name;
  for (const Container* container : containers) {
    if (const auto objection = range.container.objection_to({container->requests, container->limits}))
      return fmt::format("for {}, {} in LimitRange {}", container->name, *objection, name);
  }
  if (const auto objection = range.pod.objection_to(total))
    return fmt::format("for the whole pod, {} in LimitRange {}", *objection, name);
  return std::nullopt;
}

}  // namespace headroom::kube
