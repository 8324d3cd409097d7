#pragma once

// kube/objects/ has a small struct and a decoder for each kind, with only the fields that Headroom uses.
// autoscaling/ holds the autoscalers and their histories.

#include <compare>
#include <optional>
#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "base/formats/json_view.h"
#include "base/shared.h"
#include "base/text/small_strings.h"
#include "kube/objects/selector.h"

namespace headroom::kube {

struct ObjectKey {
  std::string ns;  // Empty for a kind that has no namespace.
  std::string name;

  std::string text() const { return ns.empty() ? name : ns + "/" + name; }
  auto operator<=>(const ObjectKey&) const = default;
};

// Names an object in the namespace of whoever holds the reference.
struct Reference {
  std::string api_version;
  std::string kind;
  std::string name;

  std::string group() const;
  auto operator<=>(const Reference&) const = default;
};

struct ObjectMeta {
  ObjectKey key;
  InlineString<37> uid;  // These four leave no padding.
  InlineString<14> resource_version;
  bool deleting = false;
  int32_t generation = 0;
  Time created;
  Shared<Labels> labels;
  Shared<Reference> controller;  // Empty if nothing controls it.

  std::string_view label(std::string_view name) const;  // Empty if it has none of that name.
};

struct Condition {
  SharedString type;
  SharedString status;  // True, False or Unknown.
  SharedString reason;
  SharedString message;
  Time since;

  bool operator==(const Condition&) const = default;
};

// Null if there is none of that type.
const Condition* find_condition(const std::vector<Condition>& conditions, std::string_view type);
Condition& find_or_add_condition(std::vector<Condition>& conditions, std::string_view type);

// Lower-case letters, digits, - and ., as the names of most kinds must be.
bool is_valid_name(std::string_view name);

ObjectKey decode_key(JsonView object);
ObjectMeta decode_meta(JsonView object);
std::string decode_controller_uid(JsonView object);  // Empty if it has no controller.
Reference decode_reference(JsonView json);
Condition decode_condition(JsonView json);
nlohmann::json encode_owner(const Reference& owner, const std::string& uid);  // One of ownerReferences.
nlohmann::json encode_condition(const Condition& condition);

}  // namespace headroom::kube
