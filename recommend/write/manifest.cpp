#include "recommend/write/manifest.h"

#include <algorithm>

#include "base/formats/json_writer.h"

namespace headroom::recommend {
namespace {

bool is_within(const std::string& pointer, const std::string& outer) {
  return pointer == outer || pointer.starts_with(outer + "/");
}

void collect(const YamlDocument& document, const std::string& pointer, std::vector<Manifest>& all) {
  const Json& object = json_at(*document.value, pointer);
  const std::string kind = text_at(object, "/kind");
  if (const Json& items = json_at(object, "/items"); kind.ends_with("List") && items.is_array()) {
    for (size_t i = 0; i < items.size(); ++i) collect(document, fmt::format("{}/items/{}", pointer, i), all);
    return;
  }
  Manifest manifest{document, pointer, JsonPtr(document.value, &object)};
  if (manifest.containers().empty() && kind != kube::kLimitRanges.kind && kind != kube::kHpas.kind &&
      kind != kube::kAutoscalers.kind && kind != "ScaledObject" && !manifest.borrows_template())
    return;
  manifest.record({document.address, pointer}, "", &object, true);
  all.push_back(std::move(manifest));
}

}  // namespace

const Json& json_at(const Json& json, const std::string& pointer) {
  static const Json nothing;
  try {
    const Json::json_pointer path(pointer);
    return json.contains(path) ? json.at(path) : nothing;
  } catch (const Json::exception&) {
    return nothing;
  }
}

std::string text_at(const Json& json, const std::string& pointer) {
  const Json& value = json_at(json, pointer);
  return value.is_string() ? value.get<std::string>() : "";
}

kube::WorkloadId Manifest::key() const {
  // Every patch asks every manifest, so this parses no pointers.
  const auto text_of_field = [](const Json& holder, const char* field) {
    const auto found = holder.find(field);
    return found != holder.end() && found->is_string() ? found->get<std::string>() : std::string();
  };
  const auto metadata = object->find("metadata");
  if (metadata == object->end()) return {"", text_of_field(*object, "kind"), ""};
  return {text_of_field(*metadata, "namespace"), text_of_field(*object, "kind"),
          text_of_field(*metadata, "name")};
}

std::string Manifest::name() const {
  if (stages.empty()) return origin.name() + (pointer.empty() ? "" : " at " + pointer);
  return fmt::format("{} by way of {}", origin.name(), stages.back().kustomization.name());
}

std::map<std::string, std::string> Manifest::containers() const {
  std::map<std::string, std::string> pointers;
  for (const char* name : {"initContainers", "containers"}) {
    const std::string list = fmt::format("{}/spec/{}", pod_template(), name);
    const Json& items = json_at(*object, list);
    for (size_t i = 0; items.is_array() && i < items.size(); ++i)
      pointers[text_at(items[i], "/name")] = fmt::format("{}/{}", list, i);
  }
  return pointers;
}

bool Manifest::borrows_template() const {
  return object->contains("spec") && object->at("spec").contains("workloadRef") && containers().empty();
}

bool Manifest::may_be_patch() const {
  const auto has = [&](const std::string& path) { return !json_at(*object, path).is_null(); };
  return stages.empty() && !mentions.empty() && !has("/spec/selector") && !has("/spec/schedule") &&
         std::ranges::none_of(containers(), [&](const auto& each) { return has(each.second + "/image"); });
}

bool Manifest::is_built_in() const {
  return kube::Reference{text_at(*object, "/apiVersion")}.group().find('.') == std::string::npos;
}

void Manifest::record(const YamlLocation& place, const std::string& path, const Json* content,
                      bool replaces) {
  const auto add = [&](const std::string& name, const std::string& inside, const std::string& part) {
    const JsonPtr copy = content == nullptr ? nullptr : std::make_shared<Json>(json_at(*content, inside));
    mentions[name].push_back({place / inside, part, copy, replaces, stages.size()});
  };
  for (const auto& [name, container] : containers()) {
    const std::string list = container.substr(0, container.rfind('/'));
    if (is_within(path, container)) {
      add(name, "", path.substr(container.size()));
    } else if (content != nullptr && is_within(list, path)) {
      const std::string inside = list.substr(path.size());
      const Json& items = json_at(*content, inside);
      for (size_t i = 0; items.is_array() && i < items.size(); ++i) {
        if (text_at(items[i], "/name") == name) add(name, fmt::format("{}/{}", inside, i), "");
      }
    }
  }
}

std::vector<Manifest> manifests_in(Files& files, const std::string& path) {
  std::vector<Manifest> all;
  for (const YamlDocument& document : files.documents(path)) collect(document, "", all);
  return all;
}

}  // namespace headroom::recommend
