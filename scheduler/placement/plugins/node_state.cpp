// Filters and scores that ask one thing of the node or the pod.
#include <algorithm>

#include "scheduler/placement/plugins/common.h"

namespace headroom::placement {
namespace {

constexpr int64_t kFewestBytes = int64_t{23} << 20U;
constexpr int64_t kMostBytesPerContainer = int64_t{1000} << 20U;

std::string with_tag(const std::string& image) {
  const size_t last = image.find_last_of(":/");
  return last != std::string::npos && image[last] == ':' ? image : image + ":latest";
}

}  // namespace

MadeFilter cordon_filter(const Candidate& candidate) {
  static const kube::Taint cordon{"node.kubernetes.io/unschedulable", "", "NoSchedule"};
  const NodeTable& nodes = candidate.nodes();
  if (nodes.cordoned().empty() || tolerates(*candidate.pod, cordon)) return nullptr;
  Mask allowed(nodes.rows(), 1);
  for (const NodeId node : nodes.cordoned()) allowed[node] = 0;
  return fixed_filter(std::move(allowed), "node(s) were unschedulable",
                      [](NodeId) { return "uncordon the node"; });
}

MadeFilter node_name_filter(const Candidate& candidate) {
  if (candidate.pod->node_name.empty()) return nullptr;
  Mask allowed(candidate.nodes().rows());
  if (const auto named = candidate.nodes().find(candidate.pod->node_name)) allowed[*named] = 1;
  return fixed_filter(std::move(allowed), "node(s) didn't match the requested node name",
                      [](NodeId) { return "drop its nodeName"; });
}

MadeFilter backed_off_node_filter(const Candidate& candidate) {
  if (candidate.snapshot.backed_off().empty()) return nullptr;
  Mask allowed(candidate.nodes().rows(), 1);
  for (const std::string& name : candidate.snapshot.backed_off()) {
    if (const auto node = candidate.nodes().find(name)) allowed[*node] = 0;
  }
  return fixed_filter(std::move(allowed), "node(s) just turned a pod away for lack of room",
                      [](NodeId) { return "wait a few seconds"; });
}

// Bound without its devices, such a pod would never start.
MadeFilter resource_claim_filter(const Candidate& candidate) {
  if (!candidate.constraints().has_resource_claims) return nullptr;
  return fail("Headroom does not allocate resourceClaims (DRA); leave this pod to the stock scheduler");
}

MadeFilter host_port_filter(const Candidate& candidate) {
  const std::vector<kube::HostPort>& wanted = candidate.constraints().host_ports;
  if (wanted.empty()) return nullptr;
  const auto clashes = [&wanted](const PodClass& other) {
    return std::ranges::find_first_of(wanted, other.constraints().host_ports,
                                      &kube::HostPort::conflicts_with) != wanted.end();
  };
  return conflict_filter(
      candidate, {clashes, Reach::PodsOnTheNode, "node(s) didn't have free ports for the requested pod ports",
                  "the same host port"});
}

// An image that few nodes have counts for less, so that its pods do not all crowd onto those.
MadeScore image_score(const Candidate& candidate) {
  const NodeTable& nodes = candidate.nodes();
  const std::vector<std::string>& images = candidate.pod->shape->images;
  std::vector<int64_t> bytes;
  for (const std::string& image : images) {
    const ImageHolders* holders = nodes.holders_of(with_tag(image));
    if (holders == nullptr) continue;
    const double share = static_cast<double>(holders->nodes.size()) / static_cast<double>(nodes.all().size());
    const auto worth = static_cast<int64_t>(static_cast<double>(holders->bytes) * share);
    if (images.size() == 1 && worth <= kFewestBytes) break;
    bytes.resize(nodes.rows());
    for (const NodeId node : holders->nodes) bytes[node] += worth;
  }
  if (bytes.empty()) return nullptr;
  const int64_t most = kMostBytesPerContainer * std::ssize(images);
  std::vector<int32_t> scores(nodes.rows());
  std::ranges::transform(bytes, scores.begin(), [most](int64_t held) {
    if (held <= kFewestBytes) return 0;
    return static_cast<int32_t>(kBestScore * (std::min(held, most) - kFewestBytes) / (most - kFewestBytes));
  });
  return fixed_score(std::move(scores), Normalization::AsGiven);
}

MadeScore avoid_pods_score(const Candidate& candidate) {
  const NodeTable& nodes = candidate.nodes();
  if (nodes.avoiding_pods().empty() || candidate.pod->meta.controller->kind == kube::kStatefulSets.kind)
    return nullptr;
  const std::shared_ptr<const kube::Scale> controller = candidate.controller();
  if (!controller) return nullptr;
  std::vector<int32_t> scores(nodes.rows(), kBestScore);
  for (const NodeId node : nodes.avoiding_pods()) {
    if (std::ranges::count(nodes.node(node).traits->avoided_controllers, controller->meta.uid.view()) > 0)
      scores[node] = 0;
  }
  return fixed_score(std::move(scores), Normalization::AsGiven);
}

}  // namespace headroom::placement
