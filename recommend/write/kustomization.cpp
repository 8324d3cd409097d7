#include <algorithm>
#include <filesystem>

#include "base/files.h"
#include "base/formats/json_writer.h"
#include "base/text/text.h"
#include "metrics-adapter/pattern.h"
#include "recommend/write/manifest.h"

namespace headroom::recommend {
namespace {

std::string effective(const std::string& ns) {
  return ns.empty() ? "default" : ns;
}

// A patch finds an object by any name that it has had.
std::vector<kube::WorkloadId> keys_of(const Manifest& manifest) {
  std::vector<kube::WorkloadId> keys = manifest.former_keys;
  keys.push_back(manifest.key());
  return keys;
}

bool is_named_by(const Manifest& manifest, const Json& patch) {
  return std::ranges::any_of(keys_of(manifest), [&](const kube::WorkloadId& key) {
    return key.name == text_at(patch, "/metadata/name") && key.kind == text_at(patch, "/kind") &&
           effective(key.ns) == effective(text_at(patch, "/metadata/namespace"));
  });
}

bool has_labels(const Json& labels, const std::string& selector) {
  kube::Labels texts;
  for (const auto& [key, value] : labels.items())
    texts[key] = value.is_string() ? value.get<std::string>() : value.dump();
  const Result<kube::Selector> parsed = kube::Selector::parse(selector);
  return parsed && parsed->matches(texts);
}

// A target's fields are regular expressions. It sees only an object's first name and its present one.
class Target {
 public:
  explicit Target(const Json& target) : target_(target) {
    for (const std::string field : {"group", "version", "kind", "name", "namespace"}) {
      if (const std::string text = text_at(target, "/" + field); !text.empty())
        patterns_.emplace(field, metrics::Pattern::compile("^(?:" + text + ")$"));
    }
  }

  bool selects(const Manifest& manifest) const {
    const std::vector<kube::WorkloadId> keys = keys_of(manifest);
    const std::string api_version = text_at(*manifest.object, "/apiVersion");
    return fits("kind", keys.back().kind) &&
           (fits("name", keys.front().name) || fits("name", keys.back().name)) &&
           (fits("namespace", effective(keys.front().ns)) || fits("namespace", effective(keys.back().ns))) &&
           fits("group", kube::Reference{api_version}.group()) &&
           fits("version", api_version.substr(api_version.find('/') + 1)) &&
           has_labels(json_at(*manifest.object, "/metadata/labels"), text_at(target_, "/labelSelector")) &&
           has_labels(json_at(*manifest.object, "/metadata/annotations"),
                      text_at(target_, "/annotationSelector"));
  }

 private:
  bool fits(const std::string& field, const std::string& text) const {
    const auto pattern = patterns_.find(field);
    return pattern == patterns_.end() || (pattern->second && pattern->second->found_in(text));
  }

  const Json& target_;
  std::map<std::string, Result<metrics::Pattern>> patterns_;
};

Json merged(Json base, const Json& patch, bool by_name);

bool deletes(const Json& patch) {
  return patch.is_null() || text_at(patch, "/$patch") == "delete";
}

// The patch's items come first.
Json merged_list(Json base, const Json& patch) {
  Json items = Json::array();
  bool replaces = false;
  for (const Json& item : patch) {
    const auto old = std::find_if(base.begin(), base.end(), [&](const Json& each) {
      return json_at(each, "/name") == json_at(item, "/name");
    });
    if (!item.contains("name"))
      replaces = true;
    else if (!deletes(item))
      items.push_back(merged(old == base.end() ? Json() : *old, item, true));
    if (old != base.end()) base.erase(old);
  }
  if (!replaces) items.insert(items.end(), base.begin(), base.end());
  return items;
}

// Of the lists, only those whose items have names bear on a pod's size.
Json merged(Json base, const Json& patch, bool by_name) {
  const auto is_keyed = [](const Json& item) { return item.contains("name") || item.contains("$patch"); };
  if (by_name && patch.is_array() && base.is_array() && std::all_of(patch.begin(), patch.end(), is_keyed))
    return merged_list(std::move(base), patch);
  if (!patch.is_object()) return patch;
  if (!base.is_object() || text_at(patch, "/$patch") == "replace") base = Json::object();
  for (const auto& [key, value] : patch.items()) {
    if (deletes(value))
      base.erase(key);
    else if (!key.starts_with('$'))
      base[key] = merged(std::move(base[key]), value, by_name);
  }
  return base;
}

void merge_into(Manifest& manifest, const YamlDocument& patch, bool by_name) {
  Json content = *patch.value;
  content.erase("apiVersion");
  content.erase("kind");
  if (json_at(content, "/metadata").is_object()) {
    content["metadata"].erase("name");
    content["metadata"].erase("namespace");
  }
  manifest.object =
      std::make_shared<Json>(deletes(content) ? Json() : merged(*manifest.object, content, by_name));
  manifest.record({patch.address}, "", &content, !by_name);
}

// Kustomize lets `replace` add a key.
void operate_on(Manifest& manifest, const YamlDocument& patch, size_t index) {
  Json operation = patch.value->at(index);
  std::string path = text_at(operation, "/path");
  const std::string kind = text_at(operation, "/op");
  if (kind == "test") return;
  if (kind == "replace" && json_at(*manifest.object, path).is_null()) operation["op"] = "add";
  if (path.ends_with("/-")) {
    path.resize(path.size() - 2);
    path += fmt::format("/{}", json_at(*manifest.object, path).size());
  }
  const kube::WorkloadId key = manifest.key();
  const size_t containers = manifest.containers().size();
  try {
    manifest.object = std::make_shared<Json>(manifest.object->patch(Json::array({operation})));
  } catch (const Json::exception&) {
    manifest.caveat = fmt::format("a patch in {} does not fit it at {}", patch.name(), path);
    return;
  }
  if (manifest.key() != key) manifest.former_keys.push_back(key);
  if (manifest.containers().size() < containers) return;
  const bool has_value = kind == "add" || kind == "replace";
  manifest.record({patch.address, fmt::format("/{}/value", index)}, path,
                  has_value ? &operation["value"] : nullptr, true);
}

// Applies a strategic merge patch or a JSON patch as kustomize does, to the objects that `target` selects. If
// that is null, the patch names its own. `has_schema` says that custom kinds are merged as built-in ones are.
void apply_patch(std::vector<Manifest>& manifests, const YamlDocument& patch, const Json& target,
                 bool has_schema) {
  const Target selection(target);
  for (Manifest& manifest : manifests) {
    if (!(target.is_null() ? is_named_by(manifest, *patch.value) : selection.selects(manifest))) continue;
    if (patch.value->is_object()) merge_into(manifest, patch, has_schema || manifest.is_built_in());
    for (size_t i = 0; patch.value->is_array() && i < patch.value->size(); ++i)
      operate_on(manifest, patch, i);
  }
  std::erase_if(manifests, [](const Manifest& manifest) { return manifest.object->is_null(); });
}

using Manifests = std::vector<Manifest>;

const Json& items_of(const YamlDocument& kustomization, const std::string& field) {
  static const Json none = Json::array();
  const Json& items = json_at(*kustomization.value, "/" + field);
  return items.is_array() ? items : none;
}

bool is_component(const YamlDocument& kustomization) {
  return text_at(*kustomization.value, "/kind") == "Component";
}

void add_metadata(Json& object, const char* field, const Json& entries) {
  Json& own = object["metadata"];
  if (!entries.is_object()) return;
  if (!own[field].is_object()) own[field] = Json::object();
  own[field].update(entries);
}

void set_names(Manifest& manifest, const YamlDocument& kustomization) {
  const Json& settings = *kustomization.value;
  const kube::WorkloadId key = manifest.key();
  if (key.name.empty()) return;
  Json object = *manifest.object;
  if (const std::string ns = text_at(settings, "/namespace"); !ns.empty())
    object["metadata"]["namespace"] = ns;
  object["metadata"]["name"] = text_at(settings, "/namePrefix") + key.name + text_at(settings, "/nameSuffix");
  add_metadata(object, "annotations", json_at(settings, "/commonAnnotations"));
  add_metadata(object, "labels", json_at(settings, "/commonLabels"));
  for (const Json& labels : items_of(kustomization, "labels"))
    add_metadata(object, "labels", json_at(labels, "/pairs"));
  manifest.object = std::make_shared<Json>(std::move(object));
  if (manifest.key() != key) manifest.former_keys.push_back(key);
}

class Builder {
 public:
  explicit Builder(Files& files) : files_(files) {}

  Build run(const std::string& path) {
    Manifests manifests;
    const std::optional<YamlDocument> root = load(path);
    if (root) build(*root, manifests);
    if (root && is_component(*root)) manifests.clear();
    return {std::move(manifests), std::move(used_)};
  }

 private:
  std::optional<YamlDocument> load(const std::string& path) {
    for (const YamlDocument& document : files_.documents(path)) {
      if (document.value->is_object()) return document;
    }
    return std::nullopt;
  }

  // In kustomize's order. A component works on the objects that are there already.
  void build(const YamlDocument& kustomization, Manifests& manifests) {
    if (!open_.insert(kustomization.address.file).second)
      return files_.complain(kustomization.name() + " includes itself");
    for (const char* field : {"resources", "bases", "components"}) {
      for (const Json& entry : items_of(kustomization, field))
        include(kustomization, text_at(entry, ""), manifests);
    }
    apply_patches(kustomization, "patchesStrategicMerge", manifests);
    apply_patches(kustomization, "patches", manifests);
    for (Manifest& manifest : manifests) {
      if (!is_component(kustomization)) manifest.stages.push_back({kustomization, manifest.key()});
      set_names(manifest, kustomization);
    }
    apply_patches(kustomization, "patchesJson6902", manifests);
    for (const char* field : {"replacements", "transformers"})
      add_caveat_if_it_sizes(kustomization, field, manifests);
    open_.erase(kustomization.address.file);
  }

  std::string path_of(const YamlDocument& kustomization, const std::string& entry) {
    return *used_.insert(canonical_path(path_beside(kustomization.address.file, entry))).first;
  }

  void include(const YamlDocument& kustomization, const std::string& entry, Manifests& manifests) {
    const std::string path = path_of(kustomization, entry);
    Manifests more;
    if (const std::optional<std::string> inner = kustomization_in(path)) {
      used_.insert(*inner);
      const std::optional<YamlDocument> included = load(*inner);
      if (included) build(*included, is_component(*included) ? manifests : more);
    } else if (file_exists(path)) {
      more = manifests_in(files_, path);
    } else {
      files_.complain(fmt::format("{} of {} is passed over: it is remote or missing", quote(entry),
                                  kustomization.name()));
    }
    std::ranges::move(more, std::back_inserter(manifests));
  }

  // An entry is a path, a patch, or a map with one of those.
  void apply_patches(const YamlDocument& kustomization, const std::string& field, Manifests& manifests) {
    const Json& entries = items_of(kustomization, field);
    for (size_t i = 0; i < entries.size(); ++i) {
      const Json& entry = entries[i];
      const std::string pointer = fmt::format("/{}/{}{}", field, i, entry.is_string() ? "" : "/patch");
      const std::string path = text_at(entry, entry.is_string() ? "" : "/path");
      const size_t problems = files_.problems().size();
      std::vector<YamlDocument> patches;
      if (!path.empty() && path.find(':') == std::string::npos)
        patches = files_.documents(path_of(kustomization, path));
      else if (json_at(*kustomization.value, pointer).is_string())
        patches = files_.documents_in_string(kustomization, pointer);
      if (patches.empty() || files_.problems().size() > problems)
        add_caveat(manifests, fmt::format("a patch of {} cannot be read", kustomization.name()));
      for (const YamlDocument& patch : patches)
        apply_patch(manifests, patch, json_at(entry, "/target"), kustomization.value->contains("openapi"));
    }
  }

  // These are not followed. Most have nothing to do with sizes, or with which workload is which.
  void add_caveat_if_it_sizes(const YamlDocument& kustomization, const std::string& field,
                              Manifests& manifests) {
    for (const Json& entry : items_of(kustomization, field)) {
      std::string text = to_text(entry);
      const std::string path = text_at(entry, entry.is_string() ? "" : "/path");
      std::error_code ignored;
      if (!path.empty() &&
          std::filesystem::is_regular_file(path_beside(kustomization.address.file, path), ignored))
        text = files_.text(path_of(kustomization, path));
      const auto has = [&](std::string_view word) { return text.find(word) != std::string::npos; };
      if ((has("resources") && has("ontainers")) || has("NamespaceTransformer"))
        add_caveat(manifests, fmt::format("the {} of {} may set its resources or its namespace", field,
                                          kustomization.name()));
    }
  }

  static void add_caveat(Manifests& manifests, const std::string& reason) {
    for (Manifest& manifest : manifests) manifest.caveat = reason;
  }

  Files& files_;
  std::set<std::string> used_;
  std::set<std::string> open_;
};

}  // namespace

std::optional<std::string> kustomization_in(const std::string& folder) {
  for (const char* name : {"/kustomization.yaml", "/kustomization.yml", "/Kustomization"}) {
    if (file_exists(folder + name)) return canonical_path(folder + name);
  }
  return std::nullopt;
}

Build build_kustomization(Files& files, const std::string& path) {
  return Builder(files).run(path);
}

}  // namespace headroom::recommend
