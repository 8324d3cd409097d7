#include "colocation/config.h"

#include <algorithm>
#include <cmath>

#include "base/formats/yaml.h"
#include "base/text/text.h"

namespace headroom::colocation {
namespace {

using kube::Quantity;

constexpr int32_t kHighPriority = 1000;
constexpr int32_t kMediumPriority = 100;
constexpr int32_t kHighestPriority = 1'000'000'000;  // Kubernetes keeps what is above for itself.

// People quote numbers and truths as often as not.
std::string text_of(JsonView value) {
  return value.is_string() ? std::string(trim(value.view())) : value.dump();
}

bool decode_switch(JsonView value, bool absent) {
  if (!value) return absent;
  const std::string word = lowercase(text_of(value));
  if (word != "true" && word != "false") value.reject(quote(text_of(value)) + " is not true or false");
  return word == "true";
}

int32_t decode_count(JsonView value, int32_t absent, int32_t least, int32_t most) {
  const std::optional<int64_t> count = value ? parse_integer(text_of(value)) : absent;
  if (!count || *count < least || *count > most)
    value.reject(fmt::format("{} is not a whole number from {} to {}", quote(text_of(value)), least, most));
  return static_cast<int32_t>(*count);
}

// 0.85, or 85%.
double decode_share(JsonView value, double least, double most) {
  const std::string written = text_of(value);
  const double share = parse_share(written).value_or(NAN);
  if (const bool in_range = share >= least && share <= most; !in_range) {
    value.reject(fmt::format("{} is not from {:g} to {:g}, or from {:g}% to {:g}%", quote(written), least,
                             most, least * 100, most * 100));
  }
  return share;
}

void decode_shares(JsonView map, double least, double most, Resources& shares) {
  allow_only(map, "cpu memory");
  if (map["cpu"]) shares.cpu = decode_share(map["cpu"], least, most);
  if (map["memory"]) shares.memory = decode_share(map["memory"], least, most);
}

void decode_amount(JsonView value, const std::string& resource, kube::ResourceList& into) {
  if (!value) return;
  const Quantity amount = value.value_or_reject(Quantity::parse(text_of(value)));
  if (amount <= Quantity()) value.reject("it must be above 0");
  if (resource == "memory" && amount.whole() < 1'000'000)
    value.reject(quote(text_of(value)) + " is under a megabyte; write a unit such as Mi or Gi");
  into[resource] = amount;
}

int32_t decode_priority(JsonView value, int32_t absent) {
  if (!value) return absent;
  const std::string word = lowercase(text_of(value));
  if (word == "high") return kHighPriority;
  if (word == "medium") return kMediumPriority;
  if (word == "low") return kLowPriority;
  if (!parse_integer(word))
    value.reject(quote(text_of(value)) + " is not high, medium, low or a whole number");
  return decode_count(value, absent, -kHighestPriority, kHighestPriority);
}

void decode_class(JsonView map, ClassDefaults& of_class) {
  allow_only(map, "cpu-request cpu-limit memory-request memory-limit priority preemption-policy");
  auto& [requests, limits] = of_class.defaults;
  for (const std::string resource : {"cpu", "memory"}) {
    decode_amount(map[resource + "-request"], resource, requests);
    decode_amount(map[resource + "-limit"], resource, limits);
    if (requests.contains(resource) && limits.contains(resource) && limits[resource] < requests[resource])
      map[resource + "-limit"].reject(fmt::format("it is below the {}-request", resource));
  }
  of_class.priority = decode_priority(map["priority"], of_class.priority);
  if (const JsonView policy = map["preemption-policy"]) {
    const std::string word = lowercase(text_of(policy));
    if (word != "never" && word != "preemptlowerpriority")
      policy.reject(quote(text_of(policy)) + " is not Never or PreemptLowerPriority");
    of_class.may_preempt = word != "never";
  }
}

void decode_online(JsonView map, Config& config) {
  ClassDefaults online;
  decode_class(map, online);
  config.online_defaults = std::move(online.defaults);
  config.sets_online_priority = map["priority"] || map["preemption-policy"];
}

void decode_offline(JsonView map, Config& config) {
  decode_class(map, config.offline);
  if (config.offline.priority >= 0)
    map["priority"].reject("it must be low or negative, so that it never outranks an unmarked pod");
}

// As kubectl takes it, as a pod's nodeSelector has it, or as a Deployment's selector does.
kube::Selector decode_nodes(JsonView value) {
  if (value.is_string()) return value.value_or_reject(kube::Selector::parse(value.view()));
  if (!value["matchLabels"] && !value["matchExpressions"]) return kube::decode_label_map(value);
  allow_only(value, "matchLabels matchExpressions");
  return kube::decode_label_selector(value);
}

void decode_strategy(JsonView map, Config& config) {
  allow_only(map,
             "enable node-selector oversold-ratio eviction-threshold safety-margin fallback load-aware "
             "starts-per-node placeholders");
  config.enabled = decode_switch(map["enable"], config.enabled);
  config.nodes = decode_nodes(map["node-selector"]);
  decode_shares(map["oversold-ratio"], 1, 10, config.oversold_ratio);
  decode_shares(map["eviction-threshold"], 0.2, 1, config.eviction_threshold);
  decode_shares(map["safety-margin"], 0, 1, config.safety_margin);
  const Resources left = config.eviction_threshold - config.safety_margin;
  if (std::min(left.cpu, left.memory) <= 0)
    map["safety-margin"].reject("it must be below the eviction-threshold");
  config.falls_back = decode_switch(map["fallback"], config.falls_back);
  config.load_aware = decode_switch(map["load-aware"], config.load_aware);
  config.starts_per_node = decode_count(map["starts-per-node"], config.starts_per_node, 1, 1000);

  const JsonView placeholders = map["placeholders"];
  allow_only(placeholders, "max ahead image");
  config.most_placeholders = decode_count(placeholders["max"], config.most_placeholders, 0, 1000);
  if (const JsonView ahead = placeholders["ahead"]) {
    config.placeholders_ahead = ahead.value_or_reject(parse_duration(text_of(ahead)));
    if (config.placeholders_ahead > 6h) ahead.reject("it must be from 0s to 6h");
  }
  if (const JsonView image = placeholders["image"]) {
    if (image.view().empty() || image.view().find_first_of(" \t\r\n") != std::string_view::npos)
      image.reject(quote(image.view()) + " is not the name of an image");
    config.placeholder_image = image.string();
  }
}

Result<> decode_entry(JsonView entry, const std::function<void(JsonView)>& decode) {
  if (!entry.is_string()) return try_decode([&] { decode(entry.as_root()); });
  const Result<std::vector<std::string>> documents = yaml_to_json(entry.string());
  if (!documents) return fail(documents.error());
  if (documents->size() > 1) return fail("it holds several YAML documents");
  return documents->empty() ? Result<>() : decode_json(documents->front(), decode);
}

}  // namespace

Config decode_config(JsonView config_map) {
  const JsonView data = config_map["data"];
  allow_only(data, "online-service offline-task colocation-strategy");
  Config config;
  for (const auto& part :
       {std::pair("online-service", &decode_online), std::pair("offline-task", &decode_offline),
        std::pair("colocation-strategy", &decode_strategy)}) {
    const JsonView entry = data[part.first];
    const Result<> decoded = decode_entry(entry, [&](JsonView map) { part.second(map, config); });
    if (!decoded) entry.reject(decoded.error().message);
  }
  return config;
}

ConfigObject decode_config_object(JsonView object) {
  return {kube::decode_meta(object), try_decode([&] { return decode_config(object); }),
          object["data"] ? object["data"].dump() : "{}"};
}

std::optional<Config> ConfigSource::in_force(const std::optional<Config>& until_now) const {
  const auto present = written.find(key);
  if (!present) return Config();
  if (present->config) return *present->config;
  if (until_now) return until_now;
  const auto copy = last_good.find(last_good_key());
  return copy && copy->config ? std::optional(*copy->config) : std::nullopt;
}

}  // namespace headroom::colocation
