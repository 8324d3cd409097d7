#include <algorithm>

#include "base/formats/json_writer.h"
#include "base/formats/yaml.h"
#include "base/text/text.h"
#include "metrics-adapter/prometheus/promql.h"
#include "recommend/resizing.h"

namespace headroom::recommend {
namespace {

// A patch removes a field that is null, so this does nothing there. `kubectl apply --server-side` refuses it
// as unknown, where it would take the patch for the whole object and remove what is missing from it.
constexpr const char* kNotForApply = "use-kubectl-patch-and-not-kubectl-apply";

// Empty if it cannot be patched. Lists are merged by name only in built-in kinds, and a Job's or a Pod's
// containers cannot be changed.
std::string version_to_patch(const Advised& advised) {
  const std::string& known = advised.sizing->workload.api_version;
  for (const kube::ApiResource& kind :
       {kube::kCronJobs, kube::kDaemonSets, kube::kDeployments, kube::kReplicaSets,
        kube::kReplicationControllers, kube::kStatefulSets}) {
    if (kind.kind == advised.key.kind && (known.empty() || known == kind.api_version()))
      return kind.api_version();
  }
  return "";
}

struct Patch {
  kube::WorkloadId key;
  std::string api_version;
  const InventoryWorkload* workload = nullptr;
  std::vector<ResourceValue> values;

  std::string pod_spec() const { return template_pointer(key.kind) + "/spec"; }
  const kube::PodShape& pod() const {
    return workload->pod_template ? *workload->pod_template : workload->facts.pod;
  }
};

// Where a present size is unknown any value may be a cut, and a cut needs evidence.
void drop_blind_cuts(std::vector<ResourceValue>& values, const Advised& advised,
                     std::vector<std::string>& notes) {
  std::erase_if(values, [&](const ResourceValue& value) {
    const ContainerFinding& finding = *advised.containers.at(value.container);
    if (value.from > 0 || finding.advice.caution.empty()) return false;
    notes.push_back(
        fmt::format("{}: {} is left out: its present size is unknown, so a patch might lower it too soon",
                    finding.name(), value.name()));
    return true;
  });
  if (values.empty() || advised.sizing->workload.sizes_known) return;
  notes.push_back(
      fmt::format("{}: its present limits are unknown, so only requests are set; --write sizes both",
                  text_of(advised.key)));
}

// One for each workload, in the order of the report.
std::vector<Patch> patches_of(AdviceReport& report) {
  std::vector<Patch> patches;
  std::set<std::string> ranges;
  for (const Advised& advised : advised_workloads(report)) {
    Patch patch{advised.key, version_to_patch(advised), &advised.sizing->workload};
    if (patch.api_version.empty()) {
      report.notes.push_back(
          fmt::format("{} is left out: the containers of a {} cannot be patched; try --write",
                      text_of(patch.key), patch.key.kind));
      continue;
    }
    vpa::WorkloadFacts facts = patch.workload->facts;
    facts.pod = patch.pod();
    Result<std::vector<ResourceValue>> values = values_for(advised, facts, report);
    if (!values)
      report.notes.push_back(fmt::format("{} is left out: {}", text_of(patch.key), values.error().message));
    if (values && (report.of_file || !patch.workload->sizes_known))
      drop_blind_cuts(*values, advised, report.notes);
    if (!values || values->empty()) continue;
    for (const auto& range : facts.limit_ranges) ranges.insert(range->meta.key.text());
    note_smaller_heaps(advised, *values, report);
    patch.values = std::move(*values);
    patches.push_back(std::move(patch));
  }
  for (const std::string& range : ranges) report.notes.push_back("the sizes keep to LimitRange " + range);
  return patches;
}

// A patch puts containers in its own order. So it names them all where their order is known, and otherwise
// has kubectl keep the order that it finds.
void add_list(Json& spec, const Patch& patch, const std::string& list,
              const std::vector<kube::Container>& containers) {
  const bool in_order = patch.workload->pod_template.has_value();
  if (std::ranges::count(patch.values, list, &ResourceValue::list) == 0) return;
  for (const kube::Container& container : containers) {
    Json item{{"name", container.name}};
    for (const ResourceValue& value : patch.values) {
      if (value.container == container.name) item["resources"][value.side()][value.name()] = value.text();
    }
    if (in_order || item.contains("resources")) spec[list].push_back(std::move(item));
  }
  if (!in_order && containers.size() > 1) spec["$setElementOrder/" + list] = Json::array();
}

std::string transformer(const std::string& kind, const std::string& name, const Json& fields) {
  std::string text = fmt::format("- |\n  apiVersion: builtin\n  kind: {}\n  metadata: {}\n", kind,
                                 to_text({{"name", name}}));
  for (const auto& [key, value] : fields.items()) text += fmt::format("  {}: {}\n", key, to_text(value));
  return text;
}

// A target also takes what had its name or namespace earlier in the build. Then the test stops the build.
std::string transformers_of(const Patch& patch) {
  Json target{{"kind", patch.key.kind}};
  Json tests = Json::array();
  for (const auto& [field, text] : {std::pair("name", patch.key.name), {"namespace", patch.key.ns}}) {
    target[field] = metrics::promql::literally(text);
    tests.push_back({{"op", "test"}, {"path", fmt::format("/metadata/{}", field)}, {"value", text}});
  }
  const std::string name = fmt::format("{}.{}.{}", patch.key.ns, lowercase(patch.key.kind), patch.key.name);
  std::string text = transformer("PatchTransformer", name, {{"target", target}, {"patch", to_text(tests)}});
  for (const ResourceValue& value : patch.values) {
    const std::string path = fmt::format("{}/{}/[name={}]/resources/{}/{}", patch.pod_spec().substr(1),
                                         value.list(), value.container, value.side(), value.name());
    text += transformer(
        "ValueAddTransformer", fmt::format("{}.{}.{}.{}", name, value.container, value.side(), value.name()),
        {{"value", value.text()}, {"targets", Json::array({{{"selector", target}, {"fieldPath", path}}})}});
  }
  return text;
}

}  // namespace

std::string to_patch(AdviceReport& report) {
  std::vector<std::string> documents;
  for (const Patch& patch : patches_of(report)) {
    Json json{{"apiVersion", patch.api_version},
              {"kind", patch.key.kind},
              {"metadata", {{"name", patch.key.name}}},
              {kNotForApply, nullptr}};
    if (!patch.key.ns.empty()) json["metadata"]["namespace"] = patch.key.ns;
    Json& spec = json[Json::json_pointer(patch.pod_spec())];
    add_list(spec, patch, "initContainers", patch.pod().init_containers);
    add_list(spec, patch, "containers", patch.pod().containers);
    documents.push_back(decode_json(to_text(json), to_yaml).value_or(""));
  }
  return join(documents, "---\n");
}

// Unlike `patches`, transformers run after the kustomization has set namespaces and names, and these leave
// the order of containers alone.
std::string to_kustomization(AdviceReport& report) {
  std::string text;
  for (const Patch& patch : patches_of(report)) text += transformers_of(patch);
  if (text.empty()) return "";
  report.notes.emplace_back(
      "these change only workloads to which the kustomization gives their namespace; --write needs none");
  return "\ntransformers:\n" + text;
}

}  // namespace headroom::recommend
