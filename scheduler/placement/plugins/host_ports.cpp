#include <algorithm>

#include "scheduler/placement/plugins/common.h"

namespace headroom::placement {

MadeFilter host_port_filter(const Candidate& candidate) {
  const std::vector<kube::HostPort>& wanted = candidate.constraints().host_ports;
  if (wanted.empty()) return nullptr;
  const auto clashes = [&wanted](const Flock& other) {
    return std::ranges::find_first_of(wanted, other.constraints().host_ports,
                                      &kube::HostPort::conflicts_with) != wanted.end();
  };
  return conflict_filter(
      candidate, candidate.snapshot.flocks().using_ports_of(*candidate.flock),
      {clashes, Reach::PodsOnTheNode, "node(s) didn't have free ports for the requested pod ports",
       "the same host port"});
}

}  // namespace headroom::placement
