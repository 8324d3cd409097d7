#include "insight/workloads/commands.h"

#include <algorithm>
#include <array>

#include "base/text/text.h"
#include "kube/objects/autoscaling/autoscaler.h"

namespace headroom::insight {
namespace {

bool is_plain_kind(std::string_view kind) {
  return kube::is_valid_name(lowercase(kind));
}

std::string with_flags(std::string_view program, std::string flags) {
  constexpr std::string_view kContext = " --context=";
  if (const size_t at = flags.rfind(kContext); at != std::string::npos && program.starts_with("helm "))
    flags.replace(at, kContext.size(), " --kube-context=");
  return std::string(program) + flags;
}

}  // namespace

std::string kubectl(std::string_view verb, const kube::WorkloadId& object, std::string_view arguments) {
  if (!is_plain_kind(object.kind) || !kube::is_valid_name(object.name) ||
      (!object.ns.empty() && !kube::is_valid_name(object.ns)))
    return "";
  return std::string(trim(fmt::format("kubectl {} {}/{}{}{} {}", verb, lowercase(object.kind), object.name,
                                      object.ns.empty() ? "" : " -n ", object.ns, arguments)));
}

std::string kubectl(std::string_view verb, const kube::Autoscaler& object, std::string_view arguments) {
  const char* kind = object.kind == kube::AutoscalerKind::Hpa ? "hpa" : "autoscalers.headroom.dev";
  return kubectl(verb, kube::WorkloadId{object.meta.key.ns, kind, object.meta.key.name}, arguments);
}

std::string headroom_command(std::string_view verb, const kube::WorkloadId& workload) {
  // A custom kind keeps its capitals, so that it is understood even if the cluster has stopped serving it.
  const bool is_built_in = std::ranges::any_of(
      std::array{&kube::kDeployments, &kube::kStatefulSets, &kube::kDaemonSets, &kube::kReplicaSets},
      [&](const kube::ApiResource* kind) { return kind->kind == workload.kind; });
  return fmt::format(
      "headroom {} {} -n {}", verb,
      shell_word((is_built_in ? lowercase(workload.kind) : workload.kind) + "/" + workload.name),
      shell_word(workload.ns));
}

std::string on_cluster(std::string_view command, std::string_view flags) {
  std::string line;
  size_t start = 0;
  bool quoted = false;
  for (size_t i = 0; i < command.size(); ++i) {
    if (!quoted && command[i] == '\\') {
      ++i;
    } else if (command[i] == '\'') {
      quoted = !quoted;
    }
    for (const std::string_view joint : {" | ", " && "}) {
      if (quoted || i >= command.size() || !command.substr(i).starts_with(joint)) continue;
      line += with_flags(command.substr(start, i - start), std::string(flags)) + std::string(joint);
      start = i + joint.size();
    }
  }
  return line + with_flags(command.substr(start), std::string(flags));
}

}  // namespace headroom::insight
