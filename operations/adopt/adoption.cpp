#include "operations/adopt/adoption.h"

#include "base/text/text.h"
#include "inputs/cluster/kinds.h"
#include "inputs/manifests/autoscalers.h"
#include "inputs/manifests/workloads.h"
#include "insight/workloads/commands.h"

namespace headroom::operations {
namespace {

using inputs::Document;
using kube::AutoscalerKind;

void add(const Document& document, inputs::RemoteCluster* remote, const std::vector<Document>& all,
         Adoption& adoption) {
  const std::optional<AutoscalerKind> kind = autoscaler_kind_of(document.id);
  if (!kind) {
    if (const auto keda = try_decode([&] { return keda_target_of(document); }).value_or(std::nullopt))
      adoption.notes.push_back(fmt::format("{} is skipped, so KEDA still scales {}", document.title(),
                                           quote(keda->workload.name)));
    return;
  }
  Result<hpa::Conversion> conversion = try_decode(
      [&] { return hpa::convert(document.with_json(in_current_version(document, *kind)).json, *kind); });
  if (conversion) check_metric_sources(*conversion, remote, all);
  if (!conversion)
    adoption.refusals.push_back(fmt::format("{}: {}", document.title(), conversion.error().message));
  else if (!conversion->obstacle.empty())
    adoption.refusals.push_back(fmt::format("{} must stay: {}", document.title(), conversion->obstacle));
  else
    adoption.conversions.push_back(std::move(*conversion));
}

Result<Adoption> from_cluster(const AdoptOptions& options) {
  const auto opened = inputs::RemoteCluster::open(options.cluster);
  if (!opened) return fail(opened.error());
  inputs::RemoteCluster& remote = **opened;
  const std::string& ns = options.ns.empty() ? remote.config().ns : options.ns;
  Adoption adoption;
  for (const kube::Reference& named : options.names) {
    const Result<Document> document = inputs::fetch_document(remote, ns, named);
    if (document)
      add(*document, &remote, {}, adoption);
    else
      adoption.refusals.push_back(document.error().message);
  }
  return adoption;
}

Result<Adoption> from_files(const AdoptOptions& options) {
  const Result<inputs::Documents> documents = inputs::read_documents(options.paths, options.ns);
  if (!documents) return fail(documents.error());
  Adoption adoption;
  for (const Document& document : documents->objects) add(document, nullptr, documents->objects, adoption);
  if (!adoption.conversions.empty() || !adoption.refusals.empty()) return adoption;
  const std::string files = join(options.paths, ", ");
  adoption.notes.insert(adoption.notes.begin(), (files == "-" ? "standard input" : files) +
                                                    " holds no HorizontalPodAutoscaler or Autoscaler");
  return fail("{}", join(adoption.notes, "; "));
}

// The stock controller wakes only a workload that its own HPA took to zero.
std::string step_to_wake(const kube::Autoscaler& source, const std::string& cluster) {
  const kube::Reference& target = source.spec.target;
  const std::string kind = target.group().empty() ? target.kind : target.kind + "." + target.group();
  const std::string command = insight::kubectl(
      "scale", kube::WorkloadId{source.meta.key.ns, kind, target.name}, "--current-replicas=0 --replicas=1");
  if (source.spec.min_replicas > 0 || command.empty()) return "";
  return fmt::format("  3. If it is at zero replicas, wake it, as a new HPA may not:  {}{}\n", command,
                     cluster);
}

}  // namespace

std::optional<AutoscalerKind> autoscaler_kind_of(const kube::Reference& id) {
  for (const AutoscalerKind kind : {AutoscalerKind::Hpa, AutoscalerKind::Autoscaler}) {
    if (id.kind == kube::resource_of(kind).kind && id.group() == kube::resource_of(kind).group) return kind;
  }
  return std::nullopt;
}

Result<Adoption> plan_adoption(const AdoptOptions& options) {
  return options.paths.empty() ? from_cluster(options) : from_files(options);
}

std::string steps_for(const hpa::Conversion& conversion, const AdoptOptions& options) {
  const kube::Autoscaler& source = conversion.source;
  const kube::ObjectKey& key = source.meta.key;
  const std::string cluster = inputs::cluster_flags(options.cluster);
  const std::string object = key.name + (key.ns.empty() ? "" : " -n " + key.ns) + cluster;
  std::string text = "\n";
  for (const std::string& caution : conversion.cautions) text += fmt::format("Caution: {}.\n", caution);
  if (source.kind == AutoscalerKind::Autoscaler) {
    return text +
           fmt::format(R"(To move the Autoscaler {1} back to an HPA:
  1. Apply its manifest with kubectl. The Autoscaler gives way as soon as the HPA exists.
  2. Tidy up:  kubectl delete autoscaler {0}
)",
                       object, key.name) +
           step_to_wake(source, cluster);
  }
  const insight::SuggestedSteps steps = insight::steps_to_adopt(source);
  const std::string hand_over =
      steps.commands.empty() ? steps.what : insight::on_cluster(steps.commands.back(), cluster);
  return text +
         fmt::format(R"(To move the HPA {1} to an Autoscaler (with the chart, first set hpa.mode=autoscalers):
  1. Apply its manifest with kubectl. The Autoscaler only observes while the HPA exists.
  2. See what it would do:  kubectl describe autoscaler {0}
  3. Hand over, once Headroom has seen it:
     {3}
The way back:
  headroom adopt autoscaler/{0} | kubectl apply -f -{2}
  kubectl delete autoscaler {0}
)",
                     object, key.name, cluster, one_line(hand_over));
}

}  // namespace headroom::operations
