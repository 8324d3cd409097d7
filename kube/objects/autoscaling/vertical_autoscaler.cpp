#include "kube/objects/autoscaling/vertical_autoscaler.h"

#include "base/formats/json_writer.h"
#include "kube/objects/requirements.h"

namespace headroom::kube {
namespace {

constexpr size_t kMostContainerPolicies = 200;  // The status may have to name each.
constexpr EnumNames<bool, 2> kContainerIsOff{{"Auto", "Off"}};
constexpr EnumNames<bool, 2> kIsRequestsOnly{{"RequestsAndLimits", "RequestsOnly"}};
constexpr EnumNames<bool, 2> kIsUpwards{{"TargetLowerThanRequests", "TargetHigherThanRequests"}};

// As upstream does, it skips any other resource.
std::vector<std::string> decode_resource_names(JsonView json, const std::string& path, VerticalSpec& spec) {
  std::vector<std::string> names;
  for (std::string& name : json.strings()) {
    if (name == "cpu" || name == "memory") {
      names.push_back(std::move(name));
    } else {
      spec.ignored.push_back(fmt::format("{} in {}", quote(name), path));
    }
  }
  return names;
}

void note_other_fields(JsonView json, const std::string& path, std::string_view known, VerticalSpec& spec) {
  const std::vector<std::string_view> names = split(known, ' ');
  for (const auto& [name, value] : json.fields()) {
    if (value && std::ranges::count(names, name) == 0)
      spec.ignored.push_back(fmt::format("{}.{}", path, name));
  }
}

std::set<std::string> decode_whole_cores(JsonView annotations) {
  constexpr std::string_view kPrefix = "vpa-post-processor.kubernetes.io/";
  constexpr std::string_view kSuffix = "_integerCPU";
  std::set<std::string> containers;
  for (const auto& [key, value] : annotations.fields()) {
    if (key.starts_with(kPrefix) && key.ends_with(kSuffix) && value.view() == "true")
      containers.emplace(key.substr(kPrefix.size(), key.size() - kPrefix.size() - kSuffix.size()));
  }
  return containers;
}

ResourceList decode_bounds(JsonView json) {
  ResourceList bounds = decode_resources(json);
  for (const auto& [resource, amount] : bounds) {
    if (amount < Quantity()) json[resource].reject("must not be negative");
    if (resource == "cpu" && Quantity::from_milli(amount.milli()) > amount)
      json[resource].reject("must be a whole number of millicores");
    if (resource == "memory" && amount.milli() % 1000 != 0 && amount.milli() < INT64_MAX)
      json[resource].reject("must be a whole number of bytes; m is a thousandth, and Mi a mebibyte");
  }
  return bounds;
}

ContainerPolicy decode_policy(JsonView json, VerticalSpec& spec) {
  const std::string path = fmt::format("containerPolicies[{}]", one_line(json["containerName"].view()));
  note_other_fields(json, path,
                    "containerName mode minAllowed maxAllowed controlledResources controlledValues", spec);
  ContainerPolicy policy{.min = decode_bounds(json["minAllowed"]), .max = decode_bounds(json["maxAllowed"])};
  for (const auto& [resource, most] : policy.max) {
    if (most < amount_of(policy.min, resource).value_or(most))
      json["maxAllowed"][resource].reject("is below minAllowed");
  }
  if (const JsonView resources = json["controlledResources"]) {
    const std::vector<std::string> names =
        decode_resource_names(resources, path + ".controlledResources", spec);
    policy.resources = {names.begin(), names.end()};
  }
  if (json["mode"] && kContainerIsOff.decode(json["mode"])) policy.resources.clear();
  policy.requests_only = json["controlledValues"] && kIsRequestsOnly.decode(json["controlledValues"]);
  return policy;
}

void decode_spec(JsonView json, VerticalSpec& spec) {
  const std::vector<JsonView> recommenders = json["recommenders"].items();
  if (!recommenders.empty() && recommenders[0]["name"].view() != "default")
    spec.recommender = recommenders[0]["name"].string();
  spec.target = decode_reference(json["targetRef"]);
  if (spec.target.kind.empty() || spec.target.name.empty()) json.reject("targetRef needs a kind and a name");
  if (recommenders.size() > 1) json["recommenders"].reject("may name only one");

  const JsonView updates = json["updatePolicy"];
  note_other_fields(json, "spec", "targetRef updatePolicy resourcePolicy recommenders", spec);
  note_other_fields(updates, "updatePolicy", "updateMode minReplicas evictionRequirements", spec);
  if (updates["updateMode"]) spec.mode = kUpdateModes.decode(updates["updateMode"]);
  spec.min_replicas = updates["minReplicas"].optional_int32();
  if (spec.min_replicas.value_or(1) < 1) updates["minReplicas"].reject("must be at least 1");
  spec.eviction_requirements = updates["evictionRequirements"].each([&](JsonView requirement) {
    return EvictionRequirement{decode_resource_names(requirement["resources"], "evictionRequirements", spec),
                               kIsUpwards.decode(requirement["changeRequirement"])};
  });
  const JsonView policies = json["resourcePolicy"]["containerPolicies"];
  if (policies.items().size() > kMostContainerPolicies)
    policies.reject(fmt::format("may have at most {} entries", kMostContainerPolicies));
  for (const JsonView policy : policies.items()) {
    if (policy["containerName"].view().empty()) policy.reject("containerName is required");
    spec.policies.emplace(policy["containerName"].string(), decode_policy(policy, spec));
  }
}

VerticalStatus decode_status(JsonView json) {
  VerticalStatus status{.conditions = json["conditions"].each(decode_condition),
                        .observed_generation = json["observedGeneration"].int64()};
  for (const JsonView container : json["recommendation"]["containerRecommendations"].items()) {
    const auto amounts = [&](const char* field) {
      return AdvisedAmounts(decode_resources(container[field]));
    };
    status.recommendation[container["containerName"].string()] = {
        amounts("target"), amounts("lowerBound"), amounts("upperBound"), amounts("uncappedTarget")};
  }
  return status;
}

Time last_foreign_write(JsonView metadata) {
  Time latest;
  for (const JsonView entry : metadata["managedFields"].items()) {
    if (entry["manager"].view() != kFieldManager && entry["fieldsV1"]["f:status"]["f:recommendation"])
      latest = std::max(latest, entry["time"].time().value_or(Time{}));
  }
  return latest;
}

}  // namespace

AdvisedAmounts::AdvisedAmounts(const ResourceList& amounts) {
  ResourceList others;
  for (const auto& [resource, amount] : amounts) {
    if (!hold(resource, amount)) others[resource] = amount;
  }
  if (!others.empty()) others_ = std::move(others);
}

// False if it belongs in `others_`.
bool AdvisedAmounts::hold(std::string_view resource, Quantity amount) {
  const int64_t milli = amount.milli();
  if (milli < 0 || Quantity::from_milli(milli) != amount) return false;
  for (const Resource usual : kResources) {
    if (name_of(usual) != resource) continue;
    milli_[usual] = milli;
    return true;
  }
  return false;
}

std::optional<Quantity> AdvisedAmounts::find(std::string_view resource) const {
  for (const Resource usual : kResources) {
    if (milli_[usual] != kNone && name_of(usual) == resource) return Quantity::from_milli(milli_[usual]);
  }
  return amount_of(*others_, resource);
}

void AdvisedAmounts::set(std::string_view resource, Quantity amount) {
  if (others_->empty() && hold(resource, amount)) return;
  ResourceList amounts = list();
  amounts[std::string(resource)] = amount;
  *this = AdvisedAmounts(amounts);
}

ResourceList AdvisedAmounts::list() const {
  ResourceList amounts = *others_;
  for (const Resource usual : kResources) {
    if (milli_[usual] != kNone) amounts.emplace(name_of(usual), Quantity::from_milli(milli_[usual]));
  }
  return amounts;
}

const ContainerPolicy& VerticalSpec::policy_for(const std::string& container) const {
  static const ContainerPolicy unrestricted;
  auto found = policies.find(container);
  if (found == policies.end()) found = policies.find("*");
  return found == policies.end() ? unrestricted : found->second;
}

VerticalAutoscaler decode_vertical_autoscaler(JsonView object) {
  const JsonView annotations = object["metadata"]["annotations"];
  VerticalAutoscaler vpa{.meta = decode_meta(object),
                         .usage_metrics = annotations[kUsageMetricsAnnotation].string(),
                         .status = decode_status(object["status"]),
                         .foreign_write = last_foreign_write(object["metadata"]),
                         .safeguards = annotations[kSafeguardsAnnotation].string(),
                         .pause = decode_pause(object)};
  vpa.spec.whole_cores = decode_whole_cores(annotations);
  if (const JsonView text = annotations[kRationaleAnnotation])
    vpa.rationale = PackedRationale(decode_json(text.view(), decode_rationale).value_or(Rationale()));
  if (const Result<> read = try_decode([&] { decode_spec(object["spec"], vpa.spec); }); !read) {
    vpa.spec = {.target = vpa.spec.target, .mode = UpdateMode::Off, .recommender = vpa.spec.recommender};
    vpa.spec_error = read.error().message;
  }
  return vpa;
}

Json encode_vertical_status(const VerticalStatus& status) {
  Json containers = Json::array();
  for (const auto& [name, container] : status.recommendation) {
    containers.push_back({{"containerName", name},
                          {"target", encode_resources(container.target.list())},
                          {"lowerBound", encode_resources(container.lower_bound.list())},
                          {"upperBound", encode_resources(container.upper_bound.list())},
                          {"uncappedTarget", encode_resources(container.uncapped_target.list())}});
  }
  Json json{{"conditions", Json::array()}};
  if (status.observed_generation > 0) json["observedGeneration"] = status.observed_generation;
  json["recommendation"]["containerRecommendations"] = std::move(containers);
  for (const Condition& condition : status.conditions)
    json["conditions"].push_back(encode_condition(condition));
  return json;
}

}  // namespace headroom::kube
