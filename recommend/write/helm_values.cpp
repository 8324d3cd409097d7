#include <algorithm>

#include "base/formats/json_writer.h"
#include "base/text/text.h"
#include "inputs/cluster/kinds.h"
#include "recommend/write/plan.h"

namespace headroom::recommend {
namespace {

// Nothing if a key is empty.
std::optional<std::string> pointer_of(std::string_view keys) {
  std::vector<std::string> tokens(1);
  for (size_t i = 0; i < keys.size(); ++i) {
    if (keys[i] == '\\' && i + 1 < keys.size())
      tokens.back() += keys[++i];
    else if (keys[i] == '.' || keys[i] == '[')
      tokens.emplace_back();
    else if (keys[i] != ']')
      tokens.back() += keys[i];
  }
  Json::json_pointer pointer;
  for (const std::string& token : tokens) pointer /= token;
  return std::ranges::count(tokens, "") > 0 ? std::nullopt : std::optional(pointer.to_string());
}

// How many of the keys are there, and one more if they lead to any value.
size_t keys_found(const Json& values, const std::string& pointer) {
  size_t found = json_at(values, pointer).empty() ? 0 : 1;
  for (Json::json_pointer keys(pointer); !keys.empty(); keys.pop_back()) {
    const Json& parent = json_at(values, keys.parent_pointer().to_string());
    if (parent.contains(keys.back()) || !json_at(values, keys.to_string()).is_null()) ++found;
  }
  return found;
}

// A file that is named may be anything that holds values, such as a HelmRelease. In a folder, only a file's
// name tells. Of several that have the keys, none can be known to be the one in force.
Result<YamlDocument> find_values(const ValuesPath& path, Files& files, const Paths& paths) {
  std::map<size_t, std::vector<YamlDocument>> by_keys;
  for (const std::string& file : paths.files) {
    const bool is_named = paths.named_files.contains(file);
    if (!is_named &&
        (file.find("values", file.rfind('/')) == std::string::npos || file.ends_with(".schema.json")))
      continue;
    const std::vector<YamlDocument>& documents = files.documents(file);
    for (const YamlDocument& document : documents) {
      const size_t found = keys_found(*document.value, path.pointer);
      const bool may_gain_keys = is_named && !document.value->contains("apiVersion") &&
                                 (document.value->is_object() || documents.size() == 1);
      if (found > 0 || may_gain_keys) by_keys[found > 0 ? 1 : 0].push_back(document);
    }
  }
  if (by_keys.empty())
    return fail("no values file has {}; to add it, give --write the file itself", path.keys);
  std::vector<YamlDocument>& likely = by_keys.rbegin()->second;
  if (likely.size() == 1) return likely.front();
  std::vector<std::string> names;
  for (const YamlDocument& document : likely) names.push_back(document.name());
  return fail("{} could be in {}; give --write only one of them", path.keys, join(names, " or "));
}

struct Located {
  YamlDocument document;
  std::string pointer;

  const Json& resources() const { return json_at(*document.value, pointer); }
};

// The values win over what runs, which shows the chart's defaults for the rest.
Result<> take_values(kube::Container& container, const Located& located) {
  const Result<> taken = decode_json(to_text(located.resources()), [&](JsonView json) {
    allow_only(json, "requests limits claims");
    for (const auto& [name, side] :
         {std::pair("requests", &container.requests), {"limits", &container.limits}}) {
      for (const Resource resource : kResources) {
        if (const JsonView amount = json[name][name_of(resource)])
          (*side)[std::string(name_of(resource))] = kube::decode_quantity(amount);
      }
    }
    container.requests.merge(container.limits);
  });
  if (taken) return {};
  return fail("{} in {} is not a container's resources: {}", located.pointer, located.document.name(),
              taken.error().message);
}

Result<kube::Container*> container_for(const ValuesPath& path, kube::PodShape& pod,
                                       const InventoryWorkload& workload) {
  std::vector<kube::Container*> containers = kube::lasting_containers(pod);
  std::erase_if(containers, [&](const kube::Container* each) {
    return path.container.empty() ? workload.injected.contains(each->name) : each->name != path.container;
  });
  if (containers.size() == 1) return containers.front();
  if (!path.container.empty()) return fail("it has no container {}", path.container);
  return fail("it has several containers; say which has {}, as in --values-path=deploy/web:app={}", path.keys,
              path.keys);
}

Result<std::map<std::string, Located>> locate(const Advised& advised, const std::vector<ValuesPath>& all,
                                              Files& files, const Paths& paths, kube::PodShape& pod) {
  std::map<std::string, Located> places;
  for (const ValuesPath& path : all) {
    if (!path.is_for(advised.key)) continue;
    const Result<kube::Container*> container = container_for(path, pod, advised.sizing->workload);
    if (!container) return fail(container.error());
    const Result<YamlDocument> document = find_values(path, files, paths);
    if (!document) return fail(document.error());
    const Located& located = places[(*container)->name] = {*document, path.pointer};
    if (const Result<> taken = take_values(**container, located); !taken) return fail(taken.error());
  }
  return places;
}

}  // namespace

Result<ValuesPath> ValuesPath::parse(const std::string& text) {
  const size_t equals = text.find('=');
  const std::vector<std::string_view> names = split(std::string_view(text).substr(0, equals), ':');
  const std::string keys = equals == std::string::npos ? "" : text.substr(equals + 1);
  const std::optional<std::string> pointer = pointer_of(keys);
  if (!pointer || names.empty() || names.size() > 2)
    return fail("{} is not like deploy/web:app=web.resources", quote(text));
  return inputs::parse_workload(std::string(names.front())).map([&](const kube::Reference& workload) {
    return ValuesPath{workload.kind, workload.name, std::string(names.size() == 2 ? names.back() : ""), keys,
                      *pointer};
  });
}

bool ValuesPath::is_for(const kube::WorkloadId& key) const {
  return name == key.name && inputs::names_kind({"", kind, name}, key.kind);
}

Result<EditPlan> plan_values(Advised advised, const std::vector<ValuesPath>& all, Files& files,
                             const Paths& paths, AdviceReport& report) {
  const kube::WorkloadId& key = advised.key;
  for (const kube::WorkloadId& other : report.seen) {
    if (other.name == key.name && other.kind == key.kind && other.ns != key.ns)
      return fail("its --values-path could as well be for {}; choose with -n", text_of(other));
  }
  const InventoryWorkload& workload = advised.sizing->workload;
  vpa::WorkloadFacts facts = workload.facts;
  facts.pod = workload.pod_template.value_or(facts.pod);
  const Result<std::map<std::string, Located>> places = locate(advised, all, files, paths, facts.pod);
  if (!places) return fail(places.error());
  std::erase_if(advised.containers, [&](const auto& each) {
    if (places->contains(each.first)) return false;
    report.notes.push_back(fmt::format("{} is not written: no --values-path names it", each.second->name()));
    return true;
  });
  const Result<std::vector<ResourceValue>> values = values_for(advised, facts, report);
  if (!values) return fail(values.error());
  EditPlan plan{.key = key};
  if (!is_worth_writing(*values)) return plan;
  for (const ResourceValue& value : *values) {
    const Located& located = places->at(value.container);
    const std::string pointer = fmt::format("/{}/{}", value.side(), value.name());
    const Json& present = json_at(located.resources(), pointer);
    if (present.is_null() && value.from == 0 && !workload.sizes_known &&
        !advised.containers.at(value.container)->advice.caution.empty())
      return fail("the chart's default for {} is unknown, and there is too little history to lower it",
                  value.container);
    // Many charts drop all their defaults once any resources are given, and a missing request follows its
    // limit.
    if (value.to != value.from || located.resources().empty() || (present.is_null() && !value.is_limit))
      plan.edits.push_back(
          {{located.document.address, located.pointer + pointer}, literal_of(value, present)});
  }
  note_smaller_heaps(advised, *values, report);
  return plan;
}

}  // namespace headroom::recommend
