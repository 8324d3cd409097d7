#include "scheduler/config.h"

#include <algorithm>
#include <array>

#include "base/formats/yaml.h"
#include "base/text/text.h"
#include "kube/objects/enum_names.h"

namespace headroom::scheduler {
namespace {

using placement::Arguments;
using placement::FilterPlugin;
using placement::Profile;
using placement::ScorePlugin;
using placement::Strategy;

constexpr std::string_view kPoints =
    "preEnqueue queueSort preFilter filter postFilter preScore score reserve permit preBind bind postBind "
    "multiPoint";
constexpr std::string_view kOtherPlugins = "PrioritySort DefaultBinder DefaultPreemption SchedulingGates";
constexpr std::string_view kPartsOfVolumeLimits = "EBSLimits GCEPDLimits AzureDiskLimits CinderLimits";
// Older files often turn these off.
constexpr std::string_view kRetiredPlugins =
    "SelectorSpread NodeLabel ServiceAffinity NodeResourcesLeastAllocated NodeResourcesMostAllocated "
    "RequestedToCapacityRatio";

// `names` is separated by spaces.
bool is_one_of(std::string_view name, std::string_view names) {
  return std::ranges::count(split(names, ' '), name) > 0;
}

int32_t decode_in_range(JsonView json, int32_t absent, int32_t least, int32_t most) {
  const int32_t value = json.int32(absent);
  if (value < least || value > most) json.reject(fmt::format("must be from {} to {}", least, most));
  return value;
}

const Profile& all_plugins() {
  static const Profile profile = placement::default_profile("");
  return profile;
}

template <class Plugin>
bool has(const std::vector<Plugin>& plugins, std::string_view name) {
  return std::ranges::count(plugins, name, &Plugin::name) > 0;
}

bool names(JsonView list, std::string_view name) {
  return std::ranges::any_of(list.items(), [&](JsonView item) { return item["name"].view() == name; });
}

bool disables(JsonView set, std::string_view name) {
  return names(set["disabled"], name) || names(set["disabled"], "*");
}

bool is_on(JsonView plugins, std::string_view point, std::string_view name) {
  if (names(plugins[point]["enabled"], name)) return true;
  const JsonView everywhere = plugins["multiPoint"];
  return !disables(plugins[point], name) &&
         (names(everywhere["enabled"], name) || !disables(everywhere, name));
}

// Refuses the name of a plugin that Headroom lacks.
void check_plugin_name(JsonView name) {
  const std::string_view text = name.view();
  if (has(all_plugins().filters, text) || has(all_plugins().scores, text)) return;
  if (is_one_of(text, kOtherPlugins) || is_one_of(text, kPartsOfVolumeLimits)) return;
  name.reject(fmt::format("the plugin {} is not supported", quote(text)));
}

void check_lists(JsonView set) {
  allow_only(set, "enabled disabled");
  std::set<std::string_view> seen;
  for (const JsonView item : set["enabled"].items()) {
    allow_only(item, "name weight");
    if (!item["name"]) set["enabled"].reject("each entry needs a name");
    check_plugin_name(item["name"]);
    if (!seen.insert(item["name"].view()).second) item.reject(item["name"].string() + " is listed twice");
  }
  for (const JsonView item : set["disabled"].items()) {
    allow_only(item, "name weight");
    const JsonView name = item["name"];
    if (!name) set["disabled"].reject("each entry needs a name");
    if (name.view() != "*" && !is_one_of(name.view(), kRetiredPlugins)) check_plugin_name(name);
  }
}

// As in stock, those that the point lists come first, and then the defaults that are still on.
template <class Plugin>
std::vector<Plugin> plugins_at(JsonView plugins, std::string_view point, const std::vector<Plugin>& all) {
  const JsonView enabled = plugins[point]["enabled"];
  std::vector<Plugin> chosen;
  for (const JsonView item : enabled.items()) {
    const std::string_view name = item["name"].view();
    if (!has(all, name) && !(point == "filter" && is_one_of(name, kPartsOfVolumeLimits)))
      item.reject(fmt::format("{} is not supported as a {} plugin", name, point));
    std::ranges::copy_if(all, std::back_inserter(chosen),
                         [&](const Plugin& plugin) { return plugin.name == name; });
  }
  std::ranges::copy_if(all, std::back_inserter(chosen), [&](const Plugin& plugin) {
    return !names(enabled, plugin.name) && is_on(plugins, point, plugin.name);
  });
  return chosen;
}

// As in stock, naming a plugin without a weight gives it 1, and not its default.
void apply_weights(JsonView enabled, std::vector<ScorePlugin>& scores) {
  for (const JsonView item : enabled.items()) {
    const auto found = std::ranges::find(scores, item["name"].view(), &ScorePlugin::name);
    if (found != scores.end())
      found->weight = std::max(decode_in_range(item["weight"], 1, 0, placement::kHighestWeight), 1);
  }
}

// Changes the default plugins as `plugins` says.
void apply_plugins(JsonView plugins, Profile& profile) {
  allow_only(plugins, kPoints);
  for (const auto& [point, set] : plugins.fields()) check_lists(set);
  for (const auto& [point, name] :
       {std::pair("queueSort", "PrioritySort"), std::pair("bind", "DefaultBinder")}) {
    if (!is_on(plugins, point, name))
      plugins.reject(fmt::format("{} cannot be disabled, since nothing can replace it", name));
  }
  profile.filters = plugins_at(plugins, "filter", all_plugins().filters);
  // Without this guard, a pod would be bound that can never start.
  std::ranges::copy_if(all_plugins().filters, std::back_inserter(profile.filters),
                       [&](const FilterPlugin& plugin) {
                         return plugin.name == "DynamicResources" && !profile.has_filter(plugin.name);
                       });
  profile.scores = plugins_at(plugins, "score", all_plugins().scores);
  apply_weights(plugins["multiPoint"]["enabled"], profile.scores);
  apply_weights(plugins["score"]["enabled"], profile.scores);
  profile.preempts = is_on(plugins, "postFilter", "DefaultPreemption");
}

constexpr kube::EnumNames<Strategy, 3> kStrategies{
    {"LeastAllocated", "MostAllocated", "RequestedToCapacityRatio"}};

std::pair<std::string, int64_t> decode_resource(JsonView json) {
  allow_only(json, "name weight");
  if (json["name"].view().empty()) json.reject("name is required");
  return {json["name"].string(), std::max(decode_in_range(json["weight"], 1, 0, 100), 1)};
}

std::vector<Arguments::Point> decode_shape(JsonView json) {
  std::vector<Arguments::Point> line;
  for (const JsonView item : json.items()) {
    allow_only(item, "utilization score");
    const int64_t utilization = decode_in_range(item["utilization"], 0, 0, 100);
    if (!line.empty() && utilization <= line.back().utilization)
      json.reject("utilization must rise from each point to the next");
    line.push_back({utilization, int64_t{10} * decode_in_range(item["score"], 0, 0, 10)});
  }
  return line;
}

void decode_fit(JsonView args, Arguments& into) {
  for (const std::string& name : args["ignoredResources"].strings()) into.ignored_resources.insert(name);
  for (const std::string& name : args["ignoredResourceGroups"].strings())
    into.ignored_resource_groups.insert(name);
  const JsonView strategy = args["scoringStrategy"];
  allow_only(strategy, "type resources requestedToCapacityRatio");
  allow_only(strategy["requestedToCapacityRatio"], "shape");
  if (strategy["type"]) into.strategy = kStrategies.decode(strategy["type"]);
  if (!strategy["resources"].items().empty())
    into.resource_weights = strategy["resources"].each(decode_resource);
  into.ratio_shape = decode_shape(strategy["requestedToCapacityRatio"]["shape"]);
  if (into.strategy == Strategy::RequestedToCapacityRatio && into.ratio_shape.empty())
    strategy.reject("requestedToCapacityRatio.shape needs at least one point");
}

void decode_balance(JsonView args, Arguments& into) {
  if (args["resources"].items().empty()) return;
  into.balanced_resources = args["resources"].each([](JsonView item) {
    const auto [name, weight] = decode_resource(item);
    if (weight != 1) item["weight"].reject("must be 1");
    return name;
  });
}

kube::SpreadConstraint decode_default_constraint(JsonView json) {
  allow_only(json, "maxSkew topologyKey whenUnsatisfiable minDomains nodeAffinityPolicy nodeTaintsPolicy");
  if (json["topologyKey"].view().empty()) json.reject("topologyKey is required");
  if (json["maxSkew"].int32() < 1) json.reject("maxSkew must be at least 1");
  if (!is_one_of(json["whenUnsatisfiable"].view(), "DoNotSchedule ScheduleAnyway"))
    json.reject("whenUnsatisfiable must be DoNotSchedule or ScheduleAnyway");
  for (const JsonView policy : {json["nodeAffinityPolicy"], json["nodeTaintsPolicy"]}) {
    if (policy && !is_one_of(policy.view(), "Honor Ignore")) policy.reject("must be Honor or Ignore");
  }
  return kube::decode_spread_constraint(json, {});
}

void decode_spread(JsonView args, Arguments& into) {
  const JsonView type = args["defaultingType"];
  if (type && !is_one_of(type.view(), "System List")) type.reject("must be System or List");
  if (type.view() == "List") {
    into.default_spread = args["defaultConstraints"].each(decode_default_constraint);
  } else if (!args["defaultConstraints"].items().empty()) {
    args.reject("defaultConstraints needs defaultingType: List");
  }
}

void decode_pod_affinity(JsonView args, Arguments& into) {
  into.hard_affinity_weight = decode_in_range(args["hardPodAffinityWeight"], 1, 0, 100);
  into.ignores_preferences_of_existing_pods = args["ignorePreferredTermsOfExistingPods"].boolean();
}

// In a pod, a term that is not valid matches nothing. Here it is a mistake to point out.
void check_node_term(JsonView term) {
  allow_only(term, "matchExpressions matchFields");
  for (const auto& [field, expressions] : term.fields()) kube::decode_expressions(expressions);
}

void decode_added_affinity(JsonView args, Arguments& into) {
  constexpr std::string_view kRequired = "requiredDuringSchedulingIgnoredDuringExecution";
  constexpr std::string_view kPreferred = "preferredDuringSchedulingIgnoredDuringExecution";
  const JsonView affinity = args["addedAffinity"];
  allow_only(affinity, fmt::format("{} {}", kRequired, kPreferred));
  allow_only(affinity[kRequired], "nodeSelectorTerms");
  for (const JsonView term : affinity[kRequired]["nodeSelectorTerms"].items()) check_node_term(term);
  for (const JsonView weighted : affinity[kPreferred].items()) {
    allow_only(weighted, "weight preference");
    decode_in_range(weighted["weight"], 0, 0, 100);
    check_node_term(weighted["preference"]);
  }
  into.added_affinity = kube::decode_node_affinity(affinity);
}

void decode_volume_binding(JsonView args, Arguments& into) {
  into.volume_bind_timeout = decode_in_range(args["bindTimeoutSeconds"], 600, 0, 86'400) * 1s;
}

struct PluginArguments {
  std::string_view plugin;
  std::string_view fields;
  void (*decode)(JsonView, Arguments&) = nullptr;
};

constexpr std::array<PluginArguments, 8> kPluginArguments{{
    {"NodeResourcesFit", "ignoredResources ignoredResourceGroups scoringStrategy", decode_fit},
    {"NodeResourcesBalancedAllocation", "resources", decode_balance},
    {"PodTopologySpread", "defaultConstraints defaultingType", decode_spread},
    {"InterPodAffinity", "hardPodAffinityWeight ignorePreferredTermsOfExistingPods", decode_pod_affinity},
    {"NodeAffinity", "addedAffinity", decode_added_affinity},
    {"VolumeBinding", "bindTimeoutSeconds", decode_volume_binding},
    // Stock tries at least so many nodes. Headroom tries them all.
    {"DefaultPreemption", "minCandidateNodesPercentage minCandidateNodesAbsolute"},
    // Stock's own dump of its defaults has this one.
    {"DynamicResources", "filterTimeout"},
}};

Arguments decode_arguments(JsonView plugin_config) {
  Arguments arguments;
  std::set<std::string_view> seen;
  for (const JsonView item : plugin_config.items()) {
    allow_only(item, "name args");
    const JsonView name = item["name"];
    if (!name) plugin_config.reject("each entry needs a name");
    check_plugin_name(name);
    if (!seen.insert(name.view()).second) name.reject(name.string() + " is configured twice");
    const auto* found = std::ranges::find(kPluginArguments, name.view(), &PluginArguments::plugin);
    const PluginArguments known = found == kPluginArguments.end() ? PluginArguments() : *found;
    allow_only(item["args"], trim(fmt::format("apiVersion kind {}", known.fields)));
    if (known.decode != nullptr) known.decode(item["args"], arguments);
  }
  return arguments;
}

constexpr std::string_view kGroup = "kubescheduler.config.k8s.io/";
constexpr int32_t kLongestBackoffSeconds = 3600;

// They are about the stock program, and not about where pods go.
constexpr std::string_view kSetByFlags =
    "clientConnection leaderElection healthzBindAddress metricsBindAddress parallelism enableProfiling "
    "enableContentionProfiling delayCacheUntilActive";

void check_kind(JsonView json) {
  if (!json.is_object() || json["kind"].view() != "KubeSchedulerConfiguration")
    json.reject("kind must be KubeSchedulerConfiguration");
  const std::string_view version = json["apiVersion"].view();
  if (!version.starts_with(kGroup) || !is_one_of(version.substr(kGroup.size()), "v1 v1beta3 v1beta2"))
    json.reject(fmt::format("apiVersion {} is not {}v1, v1beta3 or v1beta2", quote(version), kGroup));
}

Profile decode_profile(JsonView json, const std::string& default_name) {
  allow_only(json, "schedulerName plugins pluginConfig percentageOfNodesToScore");
  const JsonView name = json["schedulerName"];
  if (name && !kube::is_valid_name(name.view())) name.reject(quote(name.view()) + " is not a valid name");
  Profile profile = placement::default_profile(name ? name.string() : default_name);
  apply_plugins(json["plugins"], profile);
  profile.arguments = decode_arguments(json["pluginConfig"]);
  return profile;
}

std::vector<std::string> notes_on(JsonView json) {
  std::vector<std::string> ignored;
  for (const auto& [field, value] : json.fields()) {
    if (is_one_of(field, kSetByFlags)) ignored.emplace_back(field);
  }
  std::vector<std::string> notes;
  if (!ignored.empty())
    notes.push_back(fmt::format("Headroom's own flags apply in place of {}", join(ignored, ", ")));
  const auto samples = [](JsonView one) { return one["percentageOfNodesToScore"].int32() % 100 != 0; };
  if (samples(json) || std::ranges::any_of(json["profiles"].items(), samples))
    notes.emplace_back("percentageOfNodesToScore has no effect, since every node is scored");
  return notes;
}

}  // namespace

Config default_config(std::string scheduler_name) {
  return {{placement::default_profile(std::move(scheduler_name))}};
}

Config decode_config(JsonView json, const std::string& default_name) {
  check_kind(json);
  allow_only(json, fmt::format(
                       "apiVersion kind profiles extenders percentageOfNodesToScore podInitialBackoffSeconds "
                       "podMaxBackoffSeconds {}",
                       kSetByFlags));
  if (!json["extenders"].items().empty()) json["extenders"].reject("scheduler extenders are not supported");
  const int32_t first = decode_in_range(json["podInitialBackoffSeconds"], 1, 1, kLongestBackoffSeconds);
  const int32_t longest =
      decode_in_range(json["podMaxBackoffSeconds"], std::max(first, 10), first, kLongestBackoffSeconds);
  Config config{{}, first * 1s, longest * 1s, notes_on(json)};
  for (const JsonView item : json["profiles"].items()) {
    Profile profile = decode_profile(item, default_name);
    if (std::ranges::count(config.profiles, profile.name, &Profile::name) > 0)
      json["profiles"].reject(fmt::format("two have the schedulerName {}", quote(profile.name)));
    config.profiles.push_back(std::move(profile));
  }
  if (config.profiles.empty()) config.profiles.push_back(placement::default_profile(default_name));
  return config;
}

Result<Config> read_config(const std::string& path, const std::string& default_name) {
  const Result<std::vector<std::string>> documents = read_yaml_file(path);
  if (!documents) return fail(documents.error());
  if (documents->size() != 1)
    return fail("{} holds {} documents, and must hold one KubeSchedulerConfiguration", path,
                documents->size());
  Result<Config> config =
      decode_json(documents->front(), [&](JsonView json) { return decode_config(json, default_name); });
  if (!config) return fail("{}: {}", path, config.error().message);
  return config;
}

}  // namespace headroom::scheduler
