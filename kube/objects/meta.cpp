#include "kube/objects/meta.h"

#include <algorithm>

#include "base/formats/json_writer.h"

namespace headroom::kube {

std::string Reference::group() const {
  const size_t slash = api_version.find('/');
  return slash == std::string::npos ? "" : api_version.substr(0, slash);
}

std::string_view ObjectMeta::label(std::string_view name) const {
  const auto found = labels->find(name);
  return found == labels->end() ? std::string_view() : found->second;
}

bool is_valid_name(std::string_view name) {
  return !name.empty() && name.size() <= 253 && name.front() != '-' && name.front() != '.' &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-") == std::string_view::npos;
}

ObjectKey decode_key(JsonView object) {
  const JsonView metadata = object["metadata"];
  return {metadata["namespace"].string(), metadata["name"].string()};
}

ObjectMeta decode_meta(JsonView object) {
  const JsonView metadata = object["metadata"];
  ObjectMeta meta{
      .key = decode_key(object),
      .uid = metadata["uid"].view(),
      .resource_version = metadata["resourceVersion"].view(),
      .deleting = static_cast<bool>(metadata["deletionTimestamp"]),
      .generation = static_cast<int32_t>(std::clamp<int64_t>(metadata["generation"].int64(), 0, INT32_MAX)),
      .created = metadata["creationTimestamp"].time().value_or(Time{}),
      .labels = decode_labels(metadata["labels"])};
  for (const JsonView owner : metadata["ownerReferences"].items()) {
    if (owner["controller"].boolean()) meta.controller = decode_reference(owner);
  }
  return meta;
}

std::string decode_controller_uid(JsonView object) {
  for (const JsonView owner : object["metadata"]["ownerReferences"].items()) {
    if (owner["controller"].boolean()) return owner["uid"].string();
  }
  return "";
}

Reference decode_reference(JsonView json) {
  return {json["apiVersion"].string(), json["kind"].string(), json["name"].string()};
}

Condition decode_condition(JsonView json) {
  return {json["type"].view(), json["status"].view(), json["reason"].view(), json["message"].view(),
          json["lastTransitionTime"].time().value_or(Time{})};
}

Json encode_owner(const Reference& owner, const std::string& uid) {
  return {{"apiVersion", owner.api_version}, {"kind", owner.kind}, {"name", owner.name}, {"uid", uid}};
}

Json encode_condition(const Condition& condition) {
  return {{"type", condition.type.str()},
          {"status", condition.status.str()},
          {"reason", condition.reason.str()},
          {"message", condition.message.str()},
          {"lastTransitionTime", format_time(condition.since)}};
}

Condition& find_or_add_condition(std::vector<Condition>& conditions, std::string_view type) {
  const auto found = std::ranges::find_if(conditions, [&](const Condition& one) { return one.type == type; });
  return found == conditions.end() ? conditions.emplace_back(Condition{.type = type}) : *found;
}

const Condition* find_condition(const std::vector<Condition>& conditions, std::string_view type) {
  const auto found = std::ranges::find_if(conditions, [&](const Condition& one) { return one.type == type; });
  return found == conditions.end() ? nullptr : &*found;
}

}  // namespace headroom::kube
