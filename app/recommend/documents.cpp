#include <cmath>
#include <map>

#include "app/recommend/report.h"
#include "base/json_writer.h"
#include "base/text.h"
#include "base/yaml.h"

namespace headroom::app::recommend {
namespace {

constexpr std::array<std::string_view, 5> kCauses{"usage", "oom-kill", "throttling", "floor", "cap"};

Json amount(Resource resource, double value) {
  return resource == Resource::Cpu || std::abs(value) >= 9e18 ? Json(value) : Json(std::llround(value));
}

Json amount_if_set(Resource resource, double value) {
  return value > 0 ? amount(resource, value) : Json();
}

Json confidence(const Finding& finding, double value) {
  return finding.explained ? Json(std::round(100 * value) / 100) : Json();
}

Json encode_resource(const Finding& finding, Resource resource) {
  const auto& advice = finding.advice[resource];
  if (!advice) return {};
  Json json{{"request", amount(resource, advice->request)},
            {"limit", amount_if_set(resource, advice->limit)},
            {"lower", amount(resource, advice->lower)},
            {"upper", amount(resource, advice->upper)},
            {"confidence", confidence(finding, advice->confidence)},
            {"reason", advice->reason}};
  if (!finding.usage.empty()) json["history_seconds"] = finding.usage.observed(resource) / 1s;
  if (finding.cause_known) json["decided_by"] = kCauses.at(static_cast<size_t>(advice->cause));
  if (const std::optional<double> saved = finding.saved(resource)) {
    json["present_request"] = amount_if_set(resource, finding.present->requests[resource]);
    json["present_limit"] = amount_if_set(resource, finding.present->limits[resource]);
    json["saved"] = amount(resource, *saved);
  }
  return json;
}

Json encode_finding(const Finding& finding) {
  Json json{{"cpu", encode_resource(finding, Resource::Cpu)},
            {"memory", encode_resource(finding, Resource::Memory)},
            {"confidence", confidence(finding, finding.advice.confidence)},
            {"pods", finding.pods}};
  for (const auto& [key, text] : {std::pair("caution", finding.advice.caution),
                                  {"namespace", finding.ns},
                                  {"kind", finding.workload.kind},
                                  {"name", finding.workload.name},
                                  {"container", finding.container}}) {
    if (!text.empty()) json[key] = text;
  }
  return json;
}

Json encode_amounts(const PerResource<double>& amounts) {
  return {{"cpu", amounts.cpu}, {"memory", amount(Resource::Memory, amounts.memory)}};
}

// A container keeps the kinds of limit that it has. If those are not known, it gets one for memory.
Json encode_container(const Finding& finding) {
  Json resources = Json::object();
  for (const Resource resource : kResources) {
    const auto& advice = finding.advice[resource];
    if (!advice) continue;
    const std::string name(vpa::name_of(resource));
    resources["requests"][name] = vpa::quantity_text(resource, advice->request);
    const double present = finding.present ? finding.present->limits[resource] : 0;
    const bool limited = finding.present ? present > 0 : resource == Resource::Memory;
    const double limit = advice->limit > 0 ? advice->limit : std::max(present, advice->request);
    if (limited) resources["limits"][name] = vpa::quantity_text(resource, limit);
  }
  return {{"name", finding.container}, {"resources", std::move(resources)}};
}

struct Patchable {
  std::string api_version;
  std::string pod_spec;
};

// Lists are merged by name only in built-in kinds, and a Job's or a Pod's containers cannot be changed.
const Patchable* patchable(const kube::Reference& workload) {
  static const std::map<std::string, Patchable> kinds{
      {"CronJob", {"batch/v1", "/spec/jobTemplate/spec/template/spec"}},
      {"DaemonSet", {"apps/v1", "/spec/template/spec"}},
      {"Deployment", {"apps/v1", "/spec/template/spec"}},
      {"ReplicaSet", {"apps/v1", "/spec/template/spec"}},
      {"ReplicationController", {"v1", "/spec/template/spec"}},
      {"StatefulSet", {"apps/v1", "/spec/template/spec"}}};
  const auto found = kinds.find(workload.kind);
  if (found == kinds.end()) return nullptr;
  return workload.api_version.empty() || workload.api_version == found->second.api_version ? &found->second
                                                                                           : nullptr;
}

// One for each workload, in the order of the report.
std::vector<Json> patches_of(Report& report) {
  std::vector<Json> patches;
  std::map<std::pair<std::string, kube::Reference>, size_t> places;
  for (const Finding& finding : report.findings) {
    if (!finding.advice.cpu && !finding.advice.memory) continue;
    const Patchable* kind = patchable(finding.workload);
    if (kind == nullptr) {
      report.notes.push_back(fmt::format("{} is left out: the containers of a {} cannot be patched",
                                         finding.name(), finding.workload.kind));
      continue;
    }
    if (finding.injected) {
      report.notes.push_back(fmt::format(
          "{} is left out: it is injected, so set its size where that is configured", finding.name()));
      continue;
    }
    const auto [place, is_new] = places.emplace(std::pair(finding.ns, finding.workload), patches.size());
    if (is_new) {
      patches.push_back({{"apiVersion", kind->api_version},
                         {"kind", finding.workload.kind},
                         {"metadata", {{"name", finding.workload.name}}}});
      if (!finding.ns.empty()) patches.back()["metadata"]["namespace"] = finding.ns;
    }
    patches[place->second][Json::json_pointer(kind->pod_spec)]
           [finding.sidecar ? "initContainers" : "containers"]
               .push_back(encode_container(finding));
  }
  return patches;
}

std::string yaml_of(const Json& json) {
  return decode_json(to_text(json), to_yaml).value_or("");
}

}  // namespace

std::string to_json(const Report& report) {
  Json json{{"containers", Json::array()}};
  for (const Finding& finding : report.findings) json["containers"].push_back(encode_finding(finding));
  if (const std::optional<Totals> totals = totals_of(report)) {
    json["saved"] = encode_amounts(totals->saved);
    json["lacking"] = encode_amounts(totals->lacking);
  }
  return (report.of_file ? json["containers"].front() : json)
             .dump(2, ' ', false, Json::error_handler_t::replace) +
         "\n";
}

std::string to_patch(Report& report) {
  std::vector<std::string> documents;
  for (const Json& patch : patches_of(report)) documents.push_back(yaml_of(patch));
  return join(documents, "---\n");
}

// Manifests often get their namespace only after patches are applied, so it is named only if it must be.
std::string to_kustomization(Report& report) {
  std::vector<Json> patches = patches_of(report);
  std::map<std::pair<std::string, std::string>, int> namesakes;
  for (const Json& patch : patches) ++namesakes[{patch["kind"], patch["metadata"]["name"]}];
  std::string text = patches.empty() ? "patches: []\n" : "patches:\n";
  for (Json& patch : patches) {
    Json target = patch["metadata"];
    target["kind"] = patch["kind"];
    if (namesakes[{target["kind"], target["name"]}] == 1) target.erase("namespace");
    patch["metadata"].erase("namespace");
    text += fmt::format("- target: {}\n  patch: |\n", to_text(target));
    const std::string yaml = yaml_of(patch);
    for (const std::string_view line : split(trim(yaml), '\n')) text += fmt::format("    {}\n", line);
  }
  return text;
}

}  // namespace headroom::app::recommend
