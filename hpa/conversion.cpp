#include "hpa/conversion.h"

#include <algorithm>

#include "base/json_writer.h"
#include "base/yaml.h"
#include "hpa/decision/settings.h"

namespace headroom::hpa {
namespace {

using kube::AutoscalerKind;

// Bookkeeping about the old object. On the new one it would have Argo CD or Flux prune it.
bool is_bookkeeping(std::string_view key) {
  constexpr std::array<std::string_view, 7> kPrefixes{"kubectl.kubernetes.io/",
                                                      "autoscaling.alpha.kubernetes.io/",
                                                      "meta.helm.sh/",
                                                      "argocd.argoproj.io/tracking-id",
                                                      "kustomize.toolkit.fluxcd.io/name",
                                                      "helm.toolkit.fluxcd.io/name",
                                                      kJournalAnnotation};
  return std::ranges::any_of(kPrefixes, [&](std::string_view prefix) { return key.starts_with(prefix); });
}

// Names are printed inside commands for the user to paste.
void check_name(JsonView name) {
  if (!name.view().empty() && !kube::is_valid_name(name.view())) {
    name.reject(quote(name.view()) + " is not a Kubernetes name");
  }
}

Json converted_metadata(JsonView metadata, std::vector<std::string>& cautions) {
  Json converted{{"name", metadata["name"].view()}};
  if (metadata["namespace"]) converted["namespace"] = metadata["namespace"].view();
  bool deployed_by_a_tool = false;
  for (const char* field : {"labels", "annotations"}) {
    for (const auto& [key, value] : metadata[field].fields()) {
      if (!is_bookkeeping(key)) converted[field][std::string(key)] = value.view();
      deployed_by_a_tool |= key.starts_with("meta.helm.sh/") || key.starts_with("argocd.") ||
                            key.find("fluxcd.io/") != std::string_view::npos;
    }
  }
  if (deployed_by_a_tool)
    cautions.emplace_back(
        "Helm, Argo CD or Flux deploys it, and would bring it back: make the change in its source");
  if (metadata["labels"]["app.kubernetes.io/instance"]) {
    cautions.emplace_back(
        "if Argo CD tracks by the label app.kubernetes.io/instance, it will prune a copy that is not in Git");
  }
  return converted;
}

bool needs_feature_gates(const kube::AutoscalerSpec& spec) {
  return spec.min_replicas == 0 ||
         (spec.behavior && (spec.behavior->up.tolerance || spec.behavior->down.tolerance));
}

}  // namespace

std::optional<Conversion> convert(JsonView object) {
  const bool from_hpa = object["kind"].view() == kube::kHpas.kind;
  if (!from_hpa && object["kind"].view() != kube::kAutoscalers.kind) return std::nullopt;
  const AutoscalerKind from = from_hpa ? AutoscalerKind::Hpa : AutoscalerKind::Autoscaler;
  const std::string_view version = object["apiVersion"].view();
  if (version != kube::resource_of(from).api_version() && version != "autoscaling/v2beta2") {
    object.reject(
        fmt::format("apiVersion is {}, not {}; name the object in the cluster instead, which converts it",
                    quote(version), kube::resource_of(from).api_version()));
  }
  const kube::Autoscaler source = kube::decode_autoscaler(object, from);
  if (!source.spec_error.empty()) throw DecodeError(source.spec_error);
  if (source.meta.key.name.empty()) object.reject("metadata.name is required");
  check_name(object["metadata"]["name"]);
  check_name(object["metadata"]["namespace"]);

  Conversion conversion{from, source.meta.key};
  const kube::ApiResource& to = from_hpa ? kube::kAutoscalers : kube::kHpas;
  const Json converted{{"apiVersion", to.api_version()},
                       {"kind", to.kind},
                       {"metadata", converted_metadata(object["metadata"], conversion.cautions)},
                       {"spec", Json::parse(object["spec"].dump())}};
  conversion.yaml = to_yaml(JsonParser().parse(to_text(converted)));
  if (const kube::Reference& owner = *source.meta.controller; !owner.kind.empty()) {
    conversion.cautions.push_back(fmt::format("it belongs to {} {}, which will create it again",
                                              one_line(owner.kind), quote(owner.name)));
  }
  if (!from_hpa && needs_feature_gates(source.spec)) {
    conversion.cautions.emplace_back(
        "on Kubernetes 1.34 an HPA needs the feature gate HPAScaleToZero for minReplicas: 0, and "
        "HPAConfigurableTolerance for a tolerance");
  }
  return conversion;
}

}  // namespace headroom::hpa
