#include "recommend/write/plan.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "base/files.h"
#include "base/formats/json_writer.h"
#include "base/formats/yaml.h"
#include "base/text/text.h"
#include "recommend/write/repository.h"

namespace headroom::recommend {
namespace {

std::string pointer_in_container(const ResourceValue& value) {
  return fmt::format("/resources/{}/{}", value.side(), value.name());
}

// A request that is not written follows a limit that is.
std::vector<ResourceValue> changes_among(const std::vector<ResourceValue>& values, const Manifest& manifest) {
  const std::map<std::string, std::string> containers = manifest.containers();
  const auto is_written = [&](const ResourceValue& value) {
    return !json_at(*manifest.object, containers.at(value.container) + pointer_in_container(value)).is_null();
  };
  std::vector<ResourceValue> changes;
  for (const ResourceValue& value : values) {
    const auto limit = std::ranges::find_if(values, [&](const ResourceValue& other) {
      return other.is_limit && other.container == value.container && other.resource == value.resource;
    });
    const bool follows = !value.is_limit && !is_written(value) && limit != values.end() &&
                         (is_written(*limit) || limit->to != limit->from);
    if (value.to != (follows ? limit->to : value.from)) changes.push_back(value);
  }
  return changes;
}

// Kustomize moves the containers that a patch names to the front, so it names those before them too.
Json patch_for(const Manifest& manifest, const kube::WorkloadId& key,
               const std::vector<ResourceValue>& values) {
  Json patch{{"apiVersion", json_at(*manifest.object, "/apiVersion")},
             {"kind", key.kind},
             {"metadata", {{"name", key.name}}}};
  if (!key.ns.empty()) patch["metadata"]["namespace"] = key.ns;
  const std::map<std::string, std::string> containers = manifest.containers();
  for (const ResourceValue& value : values) {
    const Json::json_pointer container(containers.at(value.container));
    const Json& all = manifest.object->at(container.parent_pointer());
    Json& named = patch[container.parent_pointer()];
    while (named.size() <= std::stoul(container.back()))
      named.push_back({{"name", all[named.size()]["name"]}});
    const std::string pointer = container.to_string() + pointer_in_container(value);
    patch[Json::json_pointer(pointer)] = *literal_of(value, json_at(*manifest.object, pointer));
  }
  return patch;
}

// Whether each advised container has requests, and every limit that it runs with.
bool shows_sizes(const kube::PodShape& pod, const Advised& advised) {
  return std::ranges::all_of(kube::lasting_containers(pod), [&](const kube::Container* container) {
    const auto finding = advised.containers.find(container->name);
    if (finding == advised.containers.end()) return true;
    const Size running = finding->second->present.value_or(Size());
    return !container->requests.empty() && std::ranges::all_of(kResources, [&](Resource resource) {
      return running.limits[resource] == 0 || vpa::amount_in(container->limits, resource) > 0;
    });
  });
}

}  // namespace

bool is_worth_writing(const std::vector<ResourceValue>& values) {
  constexpr double kNoise = 0.02;
  return std::ranges::any_of(values, [](const ResourceValue& value) {
    return std::abs(value.to - value.from) > kNoise * value.from;
  });
}

JsonPtr literal_of(const ResourceValue& value, const Json& replaced) {
  const std::optional<int64_t> whole = parse_integer(value.text());
  return std::make_shared<Json>(whole && replaced.is_number() ? Json(*whole) : Json(value.text()));
}

ManifestPlanner::ManifestPlanner(const std::vector<Manifest>& manifests, const Paths& paths,
                                 AdviceReport& report)
    : manifests_(manifests), paths_(paths), report_(report) {
  for (const Manifest& manifest : manifests) {
    for (const auto& [container, mentions] : manifest.mentions) {
      for (const Mention& mention : mentions) ++mention_uses_[mention.place];
    }
    for (const Stage& stage : manifest.stages) ++stage_uses_[use_of(manifest, stage)];
  }
}

ManifestPlanner::Use ManifestPlanner::use_of(const Manifest& manifest, const Stage& stage) {
  return {stage.kustomization.address, manifest.origin.address, manifest.pointer, stage.key};
}

Result<EditPlan> ManifestPlanner::plan(Advised advised) {
  const Result<size_t> found = find_manifest(index_, advised.key, report_.seen);
  if (!found) return fail(found.error());
  const Manifest& manifest = manifests_[*found];
  EditPlan plan{.key = advised.key};
  if (has_opted_out(manifest)) {
    report_.notes.push_back(fmt::format("{} is left out: {} has the annotation {}: \"off\"",
                                        text_of(advised.key), manifest.name(), kOptOutAnnotation));
    return plan;
  }
  if (!manifest.caveat.empty()) return fail("{}", manifest.caveat);
  const Result<std::vector<ResourceValue>> values = values_of(manifest, advised);
  if (!values) return fail(values.error());
  if (!is_worth_writing(*values)) return plan;

  Json expected = *manifest.object;
  std::vector<ResourceValue> unplaced;
  size_t stage = 0;
  for (const ResourceValue& value : changes_among(*values, manifest)) {
    const std::string pointer = manifest.containers().at(value.container) + pointer_in_container(value);
    const JsonPtr literal = literal_of(value, json_at(expected, pointer));
    expected[Json::json_pointer(pointer)] = *literal;
    if (const std::optional<YamlLocation> place = place_of(manifest, value, stage))
      plan.edits.push_back({*place, literal});
    else
      unplaced.push_back(value);
  }
  plan.manifest = *found;
  plan.expected = std::make_shared<Json>(std::move(expected));
  return (unplaced.empty() ? Result<>() : add_patch(manifest, unplaced, stage, plan)).map([&] {
    note_smaller_heaps(advised, *values, report_);
    return std::move(plan);
  });
}

Result<std::vector<ResourceValue>> ManifestPlanner::values_of(const Manifest& manifest, Advised& advised) {
  const WorkloadSizing& sizing = *advised.sizing;
  const Result<vpa::WorkloadFacts> facts = facts_from(manifest, index_, sizing.workload.facts);
  if (!facts) return fail(facts.error());
  if (!facts->pod.pod_requests.empty()) return fail("{} sets resources for the whole pod", manifest.name());
  std::vector<std::string> names;
  for (const kube::Container* container : kube::lasting_containers(facts->pod))
    names.push_back(container->name);
  if (facts->pod.containers.size() + facts->pod.init_containers.size() > manifest.containers().size())
    return fail("{} has two containers of one name", manifest.name());
  std::vector<std::string> missing;
  for (const auto& [name, finding] : advised.containers) {
    if (std::ranges::count(names, name) == 0) missing.push_back(name);
  }
  const std::string lack = fmt::format("{} has no container {}, but {}", manifest.name(),
                                       join(missing, " or "), join(names, " and "));
  if (missing.size() == advised.containers.size()) return fail("{}", lack);
  if (!missing.empty())
    report_.notes.push_back(fmt::format("{} is written only in part: {}", text_of(advised.key), lack));
  if (manifest.may_be_patch() && !shows_sizes(facts->pod, advised))
    return fail(
        "{} has no image or selector and lacks some of the resources, so it may be a patch; give --write its "
        "kustomization",
        manifest.name());
  return values_for(advised, *facts, report_);
}

bool ManifestPlanner::may_edit(const Mention& mention) const {
  return mention.content && paths_.holds(mention.place.document.file) && mention_uses_.at(mention.place) == 1;
}

// Best is the last document that has resources for the container, and next the last that names it. Neither
// may come before one that sets this very value. If there is none, `stage` is raised to where a new patch
// would win.
std::optional<YamlLocation> ManifestPlanner::place_of(const Manifest& manifest, const ResourceValue& value,
                                                      size_t& stage) const {
  const std::string pointer = pointer_in_container(value);
  std::optional<YamlLocation> fallback;
  for (const Mention& mention : std::views::reverse(manifest.mentions.at(value.container))) {
    if (!(pointer + "/").starts_with(mention.part + "/")) continue;
    const std::string rest = pointer.substr(mention.part.size());
    if (may_edit(mention)) {
      if (!mention.part.empty() || mention.content->contains("resources")) return mention.place / rest;
      if (!fallback || mention.replaces) fallback = mention.place / rest;
    }
    if (!mention.replaces && json_at(*mention.content, rest).is_null()) continue;
    if (!fallback) stage = std::max(stage, mention.stage);
    break;
  }
  return fallback;
}

Result<> ManifestPlanner::add_patch(const Manifest& manifest, const std::vector<ResourceValue>& values,
                                    size_t stage, EditPlan& plan) {
  const auto own = std::find_if(
      manifest.stages.begin() + static_cast<ptrdiff_t>(stage), manifest.stages.end(), [&](const Stage& each) {
        return paths_.holds(each.kustomization.address.file) && stage_uses_.at(use_of(manifest, each)) == 1;
      });
  if (own == manifest.stages.end())
    return fail(
        "the resources of {} are shared or outside --write, and no kustomization inside it can override them",
        manifest.name());
  if (!manifest.is_built_in())
    return fail(
        "a new patch would replace all the containers of a {}; give {} a patch that sets their resources",
        own->key.kind, own->kustomization.name());
  if (!kube::is_valid_name(own->key.name)) return fail("{} is not a valid name", quote(own->key.name));
  std::string name;
  std::string path;
  for (int count = 1; path.empty() || file_exists(path) || !new_files_.insert(path).second; ++count) {
    name = fmt::format("{}-{}-resources{}.yaml", own->key.name, lowercase(plan.key.kind),
                       count == 1 ? "" : fmt::format("-{}", count));
    path = path_beside(own->kustomization.address.file, name);
  }
  plan.new_files[path] = decode_json(to_text(patch_for(manifest, own->key, values)), to_yaml).value_or("");
  plan.edits.push_back(
      {{own->kustomization.address, "/patches/-"}, std::make_shared<Json>(Json{{"path", name}})});
  return {};
}

}  // namespace headroom::recommend
