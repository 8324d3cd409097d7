#include "app/commands/command.h"
#include "app/print/explanation.h"
#include "base/formats/json_writer.h"
#include "inputs/cluster/remote_cluster.h"
#include "insight/workloads/documents.h"
#include "operations/explain/explain_client.h"

namespace headroom::app {
namespace {

constexpr const char* kStatusNotes =
    R"(It lists each workload that an HPA, an Autoscaler or a VPA names, with the gravest trouble first. It asks the
cluster's Headroom with your own credentials, and reads the objects if there is none to ask.

Examples:
  headroom status -n shop
  headroom status -A -o json)";

struct StatusOptions {
  kube::ConfigSearch cluster;
  std::string ns;
  bool all_namespaces = false;
  bool json = false;
};

Result<> list(const StatusOptions& options, std::ostream& out, std::ostream& errors) {
  const auto remote = inputs::RemoteCluster::open(options.cluster);
  if (!remote) return fail(remote.error());
  const std::string& given = options.ns.empty() ? (*remote)->config().ns : options.ns;
  const std::string ns = options.all_namespaces ? "" : given;
  operations::ExplainClient client(**remote, errors);
  const Result<std::vector<insight::WorkloadStatus>> statuses = client.statuses(ns);
  if (!statuses) return fail(statuses.error());

  if (options.json) {
    Json items = Json::array();
    for (const insight::WorkloadStatus& status : *statuses) items.push_back(encode(status));
    out << client.json_of({{"items", std::move(items)}});
  } else if (statuses->empty()) {
    errors << (ns.empty()
                   ? "No workload has an HPA, an Autoscaler or a VPA.\n"
                   : fmt::format(
                         "No workload in namespace {} has an HPA, an Autoscaler or a VPA; -A looks in all.\n",
                         one_line(ns)));
  } else {
    out << status_table(*statuses, options.all_namespaces, (*remote)->flags());
  }
  return {};
}

}  // namespace

Action declare_status(Flags& flags) {
  flags.notes(kStatusNotes);
  const auto options = std::make_shared<StatusOptions>();
  flags.name("-n,--namespace", options->ns, "Default: the context's namespace");
  flags.toggle("-A,--all-namespaces", options->all_namespaces, "In every namespace");
  flags.choice("-o,--output", options->json, {{"table", false}, {"json", true}},
               "JSON has every trouble and reading");
  flags.cluster(options->cluster);
  return [options](std::ostream& out, std::ostream& errors) { return list(*options, out, errors); };
}

}  // namespace headroom::app
