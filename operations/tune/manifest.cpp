#include "operations/tune/manifest.h"

#include "base/formats/json_writer.h"
#include "base/formats/yaml.h"
#include "inputs/cluster/remote_cluster.h"
#include "insight/workloads/commands.h"
#include "kube/objects/autoscaling/autoscaler.h"
#include "operations/adopt/adoption.h"

namespace headroom::operations {
namespace {

std::string tuned_manifest(const simulator::Scenario& scenario, const simulator::Tuned& tuned) {
  const kube::MetricSpec& metric =
      scenario.manifests.autoscalers.at(tuned.autoscaler).spec.metrics.at(tuned.metric);
  Json manifest = Json::parse(scenario.manifests.autoscaler_json.at(tuned.autoscaler));
  manifest.erase("status");
  Json& metadata = manifest["metadata"];
  for (const char* field : {"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"})
    metadata.erase(field);
  const Json annotations = metadata["annotations"];
  for (const auto& annotation : annotations.items()) {
    const std::string& key = annotation.key();
    if (key == "kubectl.kubernetes.io/last-applied-configuration" || key == hpa::kJournalAnnotation ||
        kube::is_pause_annotation(key))
      metadata["annotations"].erase(key);
  }
  if (scenario.mode == simulator::Mode::Predictive)
    metadata["annotations"][hpa::kPredictiveAnnotation] = "enabled";
  const kube::Labels& simulated = scenario.manifests.autoscalers.at(tuned.autoscaler).annotations;
  if (const auto zone = simulated.find(hpa::kTimeZoneAnnotation); zone != simulated.end())
    metadata["annotations"][zone->first] = zone->second;
  if (metadata["annotations"].empty()) metadata.erase("annotations");

  Json& spec = manifest["spec"];
  if (spec["metrics"].empty())
    spec["metrics"] = Json::array(
        {{{"type", "Resource"}, {"resource", {{"name", "cpu"}, {"target", {{"type", "Utilization"}}}}}}});
  spec["metrics"][tuned.metric][kube::source_field(metric.id.type)]["target"].update(
      kube::encode_metric_amount(metric.id, tuned.parameters.target));
  spec["behavior"]["scaleUp"]["stabilizationWindowSeconds"] = tuned.parameters.up_window / 1s;
  spec["behavior"]["scaleDown"]["stabilizationWindowSeconds"] = tuned.parameters.down_window / 1s;
  return to_text(manifest);
}

// Nothing if the tuned manifest works whichever controller has it, or Headroom is known to.
Result<std::optional<hpa::Conversion>> conversion_of(JsonView manifest, const std::string& as_given) {
  if (manifest["kind"].view() != kube::kHpas.kind) return std::nullopt;
  const auto decode = [](JsonView json) { return kube::decode_autoscaler(json, kube::AutoscalerKind::Hpa); };
  const hpa::Tuning tuning = hpa::read_tuning(decode(manifest).annotations);
  const bool needs_headroom = tuning.predictive == hpa::Predictive::Enabled || !tuning.schedule.empty();
  if (!needs_headroom || !decode_json(as_given, decode).map(insight::is_left_to_another).value_or(true))
    return std::nullopt;
  Result<hpa::Conversion> conversion =
      try_decode([&] { return hpa::convert(manifest, kube::AutoscalerKind::Hpa); });
  if (!conversion) return fail(conversion.error());
  if (!conversion->obstacle.empty())
    return fail(
        "these settings need an Autoscaler, but the HPA must stay: {}; tune it without prediction or a "
        "schedule",
        conversion->obstacle);
  // The steps run `headroom adopt`, which looks at the cluster's adapters.
  check_metric_sources(*conversion, nullptr, {});
  if (!conversion->obstacle.empty()) conversion->cautions.push_back(conversion->obstacle);
  return std::move(*conversion);
}

std::string steps_for(const hpa::Conversion& conversion, const inputs::HistoryOptions& history) {
  kube::Autoscaler source = conversion.source;
  if (source.meta.key.ns.empty()) source.meta.key.ns = history.ns;
  const insight::SuggestedSteps steps = insight::steps_to_adopt(source);
  std::string text;
  for (const std::string& caution : conversion.cautions) text += fmt::format("Caution: {}.\n", caution);
  text += fmt::format(
      "The manifest is an Autoscaler, because the stock controller would take an HPA's new target and "
      "predict nothing.\n  1. First {}.\n",
      steps.what);
  for (const std::string& command : steps.commands)
    text += fmt::format("       {}\n", insight::on_cluster(command, inputs::cluster_flags(history.cluster)));
  return text +
         "  2. Apply the manifest with kubectl.\n"
         "If Headroom manages your HPAs already, `headroom adopt -f FILE` turns the manifest back into an "
         "HPA.\n";
}

}  // namespace

Result<TunedManifest> write_tuned(const simulator::Scenario& scenario, const simulator::Tuned& tuned,
                                  const inputs::HistoryOptions& history) {
  JsonParser parser;
  const JsonView manifest = parser.parse(tuned_manifest(scenario, tuned));
  return conversion_of(manifest, scenario.manifests.autoscaler_json.at(tuned.autoscaler))
      .map([&](const std::optional<hpa::Conversion>& conversion) {
        return conversion ? TunedManifest{conversion->yaml, steps_for(*conversion, history)}
                          : TunedManifest{to_yaml(manifest), ""};
      });
}

}  // namespace headroom::operations
