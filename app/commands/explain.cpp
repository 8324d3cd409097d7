#include <sstream>

#include "app/commands/command.h"
#include "app/flags/sources.h"
#include "app/print/explanation.h"
#include "app/print/placement.h"
#include "base/formats/json_writer.h"
#include "inputs/cluster/kinds.h"
#include "inputs/cluster/remote_cluster.h"
#include "insight/workloads/documents.h"
#include "operations/explain/explain_client.h"

namespace headroom::app {
namespace {

constexpr const char* kExplainNotes =
    R"(For an HPA or an Autoscaler: each reading against its target, the pods left out, the forecast, what held the
number, whether the replicas fit, and when it next changes. For a VPA: its advice, and what keeps pods from it. For
a workload: all of those, and its pending pods. It asks the cluster's Headroom with your own credentials, and reads
the objects if there is none to ask.

For a pod: each node's verdict and scores, and the smallest change that would let it fit, whichever scheduler owns
it. A pod that has a node is judged as if it were placed anew. Nothing is changed.

Examples:
  headroom explain deploy/web -n shop
  headroom explain hpa/web -o json
  headroom explain pod/web-5d9c7-x2k4p
  headroom explain deploy/web --next-replica       Where it would go
  headroom explain pod/web -f nodes.yaml -f web.yaml)";

constexpr const char* kSubjects =
    "pod/NAME, hpa/NAME, autoscaler/NAME, vpa/NAME, or a workload such as deploy/NAME";

struct ExplainOptions : PlacementForm {
  kube::WorkloadId subject;
  inputs::ClusterSource source;
  bool next_replica = false;

  bool asks_for_placement() const {
    return next_replica || all_nodes || !source.manifests.empty() || !source.scheduler_config.empty();
  }
};

Result<kube::Reference> parse_anything(const std::string& text) {
  Result<kube::Reference> named = inputs::parse_object(text);
  if (named && text.find('/') != std::string::npos) return named;
  return fail(
      "{} is not pod/NAME, hpa/NAME, autoscaler/NAME, vpa/NAME, or a workload such as deploy/web or "
      "rollout/web",
      quote(text));
}

Result<insight::Explanation> print_story(ExplainOptions& options, std::ostream& out, std::ostream& errors) {
  const auto remote = inputs::RemoteCluster::open(options.source.cluster);
  if (!remote) return fail(remote.error());
  kube::WorkloadId& subject = options.subject;
  if (subject.ns.empty()) subject.ns = (*remote)->config().ns;
  const Result<kube::Reference> named = inputs::resolve_kind(**remote, {"", subject.kind, subject.name});
  if (!named) return fail(named.error());
  subject.kind = named->kind;
  operations::ExplainClient client(**remote, errors);
  Result<insight::Explanation> story = client.explain(subject);
  if (!story && story.error().http_status == http::kNotFound)
    return fail("{}; choose another with -n", story.error().message);
  if (!story) return story;
  out << (options.json ? client.json_of(encode(*story)) : explanation_text(*story, width_of(out)));
  return story;
}

// Judging nodes takes the right to list all of them and every pod. Why a pod is pending can be told with
// less.
Result<> explain_pod(ExplainOptions& options, std::ostream& out, std::ostream& errors) {
  Result<> judged = explain_placement(options.source, options.subject, options, out, errors);
  if (judged || judged.error().http_status != http::kForbidden || options.asks_for_placement()) return judged;
  std::ostringstream text;
  std::ostringstream notes;
  const Result<insight::Explanation> story = print_story(options, text, notes);
  if (!story || story->pending.empty()) return judged;
  errors << "note: you may not list every node and pod, so this lacks each node's verdict.\n";
  out << text.str();
  return {};
}

Result<> explain(ExplainOptions& options, std::ostream& out, std::ostream& errors) {
  if (options.subject.kind == kube::kPods.kind) return explain_pod(options, out, errors);
  if (options.asks_for_placement())
    return explain_placement(options.source, options.subject, options, out, errors);
  const Result<insight::Explanation> story = print_story(options, out, errors);
  if (!story) return fail(story.error());
  // With no autoscaler to tell of, where the next replica would go is all that there is, for those who may
  // see it.
  std::ostringstream placement;
  if (story->reasoning.empty() && !options.json && inputs::can_be_placed(options.subject.kind) &&
      explain_placement(options.source, options.subject, options, placement, errors))
    out << "\n" << placement.str();
  return {};
}

}  // namespace

Action declare_explain(Flags& flags) {
  flags.notes(kExplainNotes);
  const auto options = std::make_shared<ExplainOptions>();
  flags.choice("-o,--output", options->json, {{"table", false}, {"json", true}},
               "JSON has every node and every change of scale");
  flags.toggle("--next-replica", options->next_replica, "Of a workload, tell where one more pod would go");
  flags.toggle("--all-nodes", options->all_nodes,
               "List every node, and not only the best and the closest 20");
  add_subject_flags(flags, options->subject, options->source, kSubjects, parse_anything);
  flags.check([options]() -> Result<> {
    if (options->subject.kind.empty()) return fail("it needs {}", kSubjects);
    if (!options->asks_for_placement() || inputs::can_be_placed(options->subject.kind)) return {};
    return fail(
        "-f, --next-replica, --all-nodes and --scheduler-config are for a pod, or a workload that has "
        "replicas");
  });
  return [options](std::ostream& out, std::ostream& errors) { return explain(*options, out, errors); };
}

}  // namespace headroom::app
