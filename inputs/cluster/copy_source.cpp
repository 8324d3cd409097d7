#include <algorithm>
#include <array>
#include <iterator>
#include <set>

#include "base/text/text.h"
#include "inputs/cluster/copy.h"
#include "inputs/cluster/kinds.h"
#include "inputs/cluster/reader.h"
#include "inputs/cluster/remote_cluster.h"
#include "scheduler/config.h"

namespace headroom::inputs {
namespace {

// Only the subject is read of the custom kinds. The others' pods are there already.
Result<> add_custom_subject(ClusterCopy& copy, RemoteCluster& remote, kube::WorkloadId& subject) {
  const std::vector<kube::ApiResource> listed = copy.kinds();
  if (subject.kind.empty() || std::ranges::count(listed, subject.kind, &kube::ApiResource::kind) > 0)
    return {};
  const Result<Document> object = fetch_document(remote, subject.ns, {"", subject.kind, subject.name});
  if (!object) return fail(object.error());
  subject.kind = object->id.kind;
  std::vector<Document> documents{*object};
  if (const std::optional<kube::Reference> reference = workload_ref_of(*object)) {
    const Result<Document> source = fetch_document(remote, subject.ns, *reference);
    if (!source) return fail(source.error());
    documents.push_back(*source);
    follow_workload_refs(documents);
  }
  if (const Result<> added = copy.add_custom(documents.front()); !added)
    return fail("{} {} cannot be placed: {}", subject.kind, subject.key().text(), added.error().message);
  return {};
}

Result<> read_cluster(ClusterCopy& copy, const kube::ConfigSearch& search, kube::WorkloadId& subject) {
  const Result<std::unique_ptr<RemoteCluster>> opened = RemoteCluster::open(search);
  if (!opened) return fail(opened.error());
  RemoteCluster& remote = **opened;
  if (subject.ns.empty()) subject.ns = remote.config().ns;
  ClusterReader reader(remote, "");
  for (const kube::ApiResource& kind : copy.kinds()) {
    const auto add = [&](JsonView json) {
      const kube::ObjectKey key = kube::decode_key(json);
      copy.add(kind, {.id = {kind.api_version(), kind.kind, key.name}, .ns = key.ns, .json = json});
    };
    const bool is_needed = kind.kind == kube::kPods.kind || kind.kind == kube::kNodes.kind;
    if (!is_needed) reader.list(kind, add);
    if (Result<> listed = is_needed ? reader.require(kind, add) : reader.outcome(); !listed) return listed;
  }
  std::ranges::move(reader.notes(), std::back_inserter(copy.notes));
  return add_custom_subject(copy, remote, subject);
}

// With no -n, the subject is looked for in every namespace of the files.
Result<> read_files(ClusterCopy& copy, const std::vector<std::string>& paths, kube::WorkloadId& subject) {
  const Result<Documents> documents = read_documents(paths, subject.ns);
  if (!documents) return fail(documents.error());
  if (!subject.kind.empty()) {
    const auto named = resolve_kind(kinds_in(documents->objects), {"", subject.kind, subject.name});
    if (!named) return fail(named.error());
    subject.kind = named->kind;
  }
  std::set<std::string> homes;
  std::set<std::string> all;
  for (const Document& document : documents->objects) {
    if (document.id.kind == subject.kind && document.id.name == subject.name) homes.insert(document.ns);
    if (document.pod || document.json["metadata"]["namespace"]) all.insert(document.ns);
  }
  if (homes.empty() && all.size() == 1) homes = all;
  if (subject.ns.empty() && homes.size() > 1)
    return fail("the namespaces {} each have a {} of that name; choose one with -n",
                join({homes.begin(), homes.end()}, ", "), subject.kind);
  if (subject.ns.empty()) subject.ns = homes.empty() ? "default" : *homes.begin();
  if (Result<> added = copy.add_all(documents->objects); !added) return added;
  if (copy.cluster.nodes.all().empty())
    return fail(
        "the manifests have no Node; add some, or those of a cluster from `kubectl get nodes,pods -A -o "
        "json`");
  return {};
}

}  // namespace

bool can_be_placed(const std::string& kind) {
  constexpr auto kOthers = std::to_array<std::string_view>(
      {"DaemonSet", "Job", "CronJob", "HorizontalPodAutoscaler", "Autoscaler", "VerticalPodAutoscaler"});
  return std::ranges::count(kOthers, kind) == 0;
}

Result<kube::Reference> parse_placeable(const std::string& text) {
  Result<kube::Reference> named = parse_workload(text);
  if (named && text.find('/') != std::string::npos && can_be_placed(named->kind)) return named;
  return fail("{} is not pod/NAME, or a workload with replicas such as deploy/NAME, sts/NAME or rollout/NAME",
              quote(text));
}

Result<std::unique_ptr<ClusterCopy>> copy_cluster(const ClusterSource& source, kube::WorkloadId& subject,
                                                  std::ostream& errors) {
  auto copy = std::make_unique<ClusterCopy>();
  if (!source.scheduler_config.empty()) {
    const Result<scheduler::Config> config = scheduler::read_config(source.scheduler_config, "headroom");
    if (!config) return fail(config.error());
    copy->planner.set_profiles(config->profiles);
  }
  const Result<> read = source.manifests.empty() ? read_cluster(*copy, source.cluster, subject)
                                                 : read_files(*copy, source.manifests, subject);
  if (!read) return fail(read.error());
  copy->settle(subject.kind == kube::kPods.kind ? subject.key() : kube::ObjectKey());
  for (const std::string& note : copy->notes) errors << "note: " << one_line(note) << "\n";
  return copy;
}

}  // namespace headroom::inputs
