#include "recommend/write/repository.h"

#include <algorithm>
#include <filesystem>

#include "base/files.h"
#include "base/formats/json_writer.h"
#include "base/text/text.h"
#include "inputs/cluster/kinds.h"
#include "inputs/manifests/autoscalers.h"
#include "recommend/write/manifest.h"

namespace headroom::recommend {
namespace {

namespace fs = std::filesystem;
using By = ManifestIndex::By;

bool is_kustomization(const std::string& file) {
  return kustomization_in(fs::path(file).parent_path()) == file;
}

Result<> scan_folder(const fs::path& folder, Paths& paths) {
  const bool is_chart = file_exists(folder / "Chart.yaml");
  if (is_chart) paths.charts.insert(folder);
  std::error_code error;
  for (fs::directory_iterator each(folder, error); !error && each != fs::directory_iterator();
       each.increment(error)) {
    const std::string name = each->path().filename();
    std::error_code ignored;
    if (each->is_directory(ignored)) {
      if (each->is_symlink(ignored) || name.starts_with('.') || name == "node_modules" ||
          (is_chart && name == "templates"))
        continue;
      if (const Result<> scanned = scan_folder(each->path(), paths); !scanned)
        paths.problems.push_back(scanned.error().message);
    } else if (each->is_regular_file(ignored) && (name.ends_with(".yaml") || name.ends_with(".yml") ||
                                                  name.ends_with(".json") || name == "Kustomization")) {
      paths.files.insert(canonical_path(each->path()));
    }
  }
  if (error) return fail("cannot read {}: {}", shown_path(folder), error.message());
  return {};
}

// The nearest one in the same repository, which may give the path's files their names.
std::optional<std::string> kustomization_around(const fs::path& path) {
  for (fs::path folder = path; folder.has_relative_path(); folder = folder.parent_path()) {
    if (std::optional<std::string> found = kustomization_in(folder)) return found;
    if (file_exists(folder / ".git")) break;
  }
  return std::nullopt;
}

std::set<std::string> kustomizations_for(const Paths& paths) {
  std::set<std::string> found;
  std::ranges::copy_if(paths.files, std::inserter(found, found.end()), is_kustomization);
  for (const auto* named : {&paths.named_files, &paths.folders}) {
    for (const std::string& path : *named) {
      if (const std::optional<std::string> around = kustomization_around(path)) found.insert(*around);
    }
  }
  return found;
}

bool touches(const Manifest& manifest, const Paths& paths) {
  const auto is_held = [&](const Mention& mention) { return paths.holds(mention.place.document.file); };
  return manifest.mentions.empty() ||
         std::ranges::any_of(manifest.mentions,
                             [&](const auto& its) { return std::ranges::any_of(its.second, is_held); }) ||
         std::ranges::any_of(manifest.stages, [&](const Stage& stage) {
           return paths.holds(stage.kustomization.address.file);
         });
}

bool could_patch(const Manifest& patch, const Manifest& whole) {
  const kube::WorkloadId key = patch.key();
  const auto is_meant = [&](const kube::WorkloadId& other) {
    return other.kind == key.kind && other.name == key.name &&
           (other.ns == key.ns || other.ns.empty() || key.ns.empty());
  };
  return is_meant(whole.key()) || std::ranges::any_of(whole.former_keys, is_meant);
}

std::string names_of(const std::vector<Manifest>& manifests, const std::vector<size_t>& some) {
  std::vector<std::string> names;
  for (const size_t each : some) names.push_back(manifests[each].name());
  return join(names, " and ");
}

// Objects with no namespace share one only if they are applied together.
bool are_neighbours(const Manifest& a, const Manifest& b) {
  const auto applied_by = [](const Manifest& each) {
    const std::string& file = each.origin.address.file;
    return each.stages.empty() ? file.substr(0, file.rfind('/'))
                               : each.stages.back().kustomization.address.file;
  };
  return a.key().ns == b.key().ns && (!a.key().ns.empty() || applied_by(a) == applied_by(b));
}

// Kustomize renames a target along with its workload. Only KEDA leaves the kind out.
bool refers_to(const Manifest& holder, const std::string& field, const Manifest& workload) {
  const std::string name = text_at(*holder.object, field + "/name");
  const std::string kind = text_at(*holder.object, field + "/kind");
  return (kind.empty() ? kube::kDeployments.kind : kind) == workload.key().kind &&
         are_neighbours(holder, workload) &&
         (name == workload.key().name ||
          std::ranges::count(workload.former_keys, name, &kube::WorkloadId::name) > 0);
}

// An autoscaler may target the Rollout that takes the workload's template.
bool scales(const Manifest& autoscaler, const Manifest& workload, const ManifestIndex& index) {
  const std::string target = "/spec/scaleTargetRef";
  if (refers_to(autoscaler, target, workload)) return true;
  return text_at(*autoscaler.object, target + "/kind") == "Rollout" &&
         std::ranges::any_of(index.referring_to(By::WorkloadRef, workload), [&](size_t each) {
           const Manifest& rollout = index.all[each];
           return refers_to(rollout, "/spec/workloadRef", workload) && refers_to(autoscaler, target, rollout);
         });
}

kube::Autoscaler decode_any_version(JsonView json) {
  const inputs::Document document{.id = {json["apiVersion"].string(), json["kind"].string(), ""},
                                  .json = json};
  const auto kind = kube::AutoscalerKind::Hpa;
  return kube::decode_autoscaler(document.with_json(in_current_version(document, kind)).json, kind);
}

// The manifest that has the pod template of the one that was found.
Result<size_t> holder_of_template(const ManifestIndex& index, size_t found, const kube::WorkloadId& key,
                                  const std::set<kube::WorkloadId>& seen) {
  const Manifest& manifest = index.all[found];
  const std::string field = "/spec/workloadRef";
  std::set<size_t> related = index.referring_to(By::WorkloadRef, manifest);
  for (const By by : {By::Name, By::FormerName})
    related.merge(index.find(by, text_at(*manifest.object, field + "/name"), manifest.key().ns));
  for (const size_t i : related) {
    const Manifest& other = index.all[i];
    if (manifest.borrows_template() && !other.mentions.empty() && refers_to(manifest, field, other)) return i;
    if (!other.borrows_template() || !refers_to(other, field, manifest)) continue;
    if (const kube::WorkloadId rollout{key.ns, other.key().kind, other.key().name}; seen.contains(rollout))
      return fail("{} runs its pod template, so ask for the advice on that", text_of(rollout));
  }
  if (!manifest.borrows_template()) return found;
  return fail("{} takes its pod template from {} {}, which no manifest beside it has", manifest.name(),
              text_at(*manifest.object, field + "/kind"), quote(text_at(*manifest.object, field + "/name")));
}

Result<> add_neighbour(const Manifest& other, const Manifest& workload, const ManifestIndex& index,
                       vpa::WorkloadFacts& facts) {
  const kube::WorkloadId key = other.key();
  if (key.kind == kube::kLimitRanges.kind) {
    return decode_json(to_text(*other.object), kube::decode_limit_range).map([&](kube::LimitRange range) {
      std::erase_if(facts.limit_ranges, [&](const auto& known) { return known->meta.key.name == key.name; });
      facts.limit_ranges.push_back(std::make_shared<kube::LimitRange>(std::move(range)));
    });
  }
  if (facts.autoscaler || !scales(other, workload, index)) return {};
  // A request decides when a utilization target is met, so it cannot be sized without knowing the target.
  if (key.kind == "ScaledObject")
    return fail(
        "KEDA's ScaledObject {} scales it, and Headroom cannot read that; give --prometheus and "
        "--context, so that KEDA's HPA is read from the cluster",
        quote(key.name));
  return decode_json(to_text(*other.object), decode_any_version).map([&](kube::Autoscaler autoscaler) {
    facts.autoscaler = std::make_shared<kube::Autoscaler>(std::move(autoscaler));
  });
}

}  // namespace

Result<Paths> Paths::scan(const std::vector<std::string>& paths) {
  Paths found;
  for (const std::string& given : paths) {
    const fs::path path = canonical_path(given);
    std::error_code ignored;
    const bool is_file = fs::is_regular_file(path, ignored);
    if (is_file && !is_kustomization(path)) {
      found.named_files.insert(path);
      found.files.insert(path);
      continue;
    }
    if (!is_file && !fs::is_directory(path, ignored)) return fail("{} is no file or folder", given);
    const fs::path folder = is_file ? path.parent_path() : path;
    found.folders.insert(folder);
    if (const Result<> scanned = scan_folder(folder, found); !scanned) return fail(scanned.error());
  }
  return found;
}

bool Paths::holds(const std::string& file) const {
  return files.contains(file) || std::ranges::any_of(folders, [&](const std::string& folder) {
           return file.starts_with(folder + "/");
         });
}

std::vector<Manifest> find_manifests(Files& files, const Paths& paths) {
  std::map<std::string, Build> builds;
  std::set<std::string> taken_in;
  for (const std::string& path : kustomizations_for(paths)) {
    const Build& build = builds[path] = build_kustomization(files, path);
    taken_in.insert(build.files.begin(), build.files.end());
  }
  std::vector<Manifest> all;
  for (auto& [path, build] : builds) {
    std::erase_if(build.manifests, [&](const Manifest& manifest) { return !touches(manifest, paths); });
    if (!taken_in.contains(path)) std::ranges::move(build.manifests, std::back_inserter(all));
  }
  std::vector<Manifest> partial;
  for (const std::string& path : paths.files) {
    if (taken_in.contains(path) || builds.contains(path) ||
        files.text(path).find("kind") == std::string::npos)
      continue;
    for (Manifest& manifest : manifests_in(files, path))
      (manifest.may_be_patch() ? partial : all).push_back(std::move(manifest));
  }
  // A patch that nothing uses must not compete with the workload's own manifest.
  const ManifestIndex wholes(all);
  std::erase_if(partial, [&](const Manifest& patch) {
    std::set<size_t> namesakes = wholes.find(By::Name, patch.key().name);
    namesakes.merge(wholes.find(By::FormerName, patch.key().name));
    return std::ranges::any_of(namesakes, [&](size_t whole) { return could_patch(patch, all[whole]); });
  });
  std::ranges::move(partial, std::back_inserter(all));
  return all;
}

Result<size_t> find_manifest(const ManifestIndex& index, const kube::WorkloadId& key,
                             const std::set<kube::WorkloadId>& seen) {
  const std::vector<Manifest>& manifests = index.all;
  std::vector<size_t> exact;
  std::vector<size_t> loose;
  std::vector<size_t> elsewhere;
  for (const size_t i : index.find(By::Name, key.name)) {
    const kube::WorkloadId its = manifests[i].key();
    if (!inputs::names_kind({"", key.kind, key.name}, its.kind)) continue;
    if (its.ns.empty() || key.ns.empty())
      loose.push_back(i);
    else
      (its.ns == key.ns ? exact : elsewhere).push_back(i);
  }
  const std::vector<size_t>& likely = exact.empty() ? loose : exact;
  if (likely.size() > 1)
    return fail("it could be {}; give --write only one of them", names_of(manifests, likely));
  if (likely.empty() && !elsewhere.empty())
    return fail("{} is for another namespace", names_of(manifests, elsewhere));
  if (likely.empty()) return fail("no manifest has that kind and name");
  if (!exact.empty()) return holder_of_template(index, exact.front(), key, seen);
  const auto namesake = std::ranges::find_if(seen, [&](const kube::WorkloadId& other) {
    return other.name == key.name && other.kind == key.kind && other.ns != key.ns;
  });
  if (namesake != seen.end())
    return fail("{} has no namespace, and could as well be {}; choose with -n", names_of(manifests, likely),
                text_of(*namesake));
  return holder_of_template(index, likely.front(), key, seen);
}

// Without quotes, YAML reads `off` as false.
bool has_opted_out(const Manifest& manifest) {
  return std::ranges::any_of(
      std::array{std::string(), manifest.pod_template()}, [&](const std::string& owner) {
        const Json& annotations = json_at(*manifest.object, owner + "/metadata/annotations");
        const auto value = annotations.find(kOptOutAnnotation);
        return value != annotations.end() && (*value == "off" || *value == false);
      });
}

Result<vpa::WorkloadFacts> facts_from(const Manifest& manifest, const ManifestIndex& index,
                                      vpa::WorkloadFacts facts) {
  const Json& spec = json_at(*manifest.object, manifest.pod_template() + "/spec");
  const Result<kube::Pod> pod = decode_json(to_text({{"spec", spec}}), kube::decode_pod);
  if (!pod) return fail("{}: {}", manifest.name(), pod.error().message);
  facts.pod = *pod->shape;
  std::set<size_t> related = index.find(By::Kind, kube::kLimitRanges.kind, manifest.key().ns);
  related.merge(index.referring_to(By::ScaleTarget, manifest));
  for (const size_t rollout : index.referring_to(By::WorkloadRef, manifest))
    related.merge(index.referring_to(By::ScaleTarget, index.all[rollout]));
  for (const size_t each : related) {
    const Manifest& other = index.all[each];
    if (!other.mentions.empty() || !are_neighbours(other, manifest)) continue;
    if (const Result<> added = add_neighbour(other, manifest, index, facts); !added)
      return fail("{}: {}", other.name(), added.error().message);
  }
  return facts;
}

}  // namespace headroom::recommend
