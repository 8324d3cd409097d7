#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>

#include "simulator/cluster/in_memory_client.h"
#include "tests/faults/sizes.h"

namespace headroom::test::faults {

// The requests that one process has sent, whatever became of them. The keys are the pods' names.
struct Sent {
  void add(const simulator::Request& request, Time now);

  std::map<std::string, std::string> binds;
  std::map<std::string, Resources> resizes;  // The largest.
  std::map<std::string, std::string> nominations;
  std::set<std::string> being_marked;  // Their set_unschedulable has had no answer yet.
  std::map<std::string, Time> mark_answered;
  // A decision's victims are sent one after the other, and get one number.
  std::map<std::string, int> preemptions;
  int decision = 0;
  Time last_sent;
};

// What a process could know as it sent a request: what the watches had brought it, and what it had sent. A
// checker excuses a breach only by what is missing here.
struct View {
  template <class T>
  using Objects = kube::ObjectMap<T>;

  // Where the pod is, or is being bound. Empty if it waits.
  std::string node_of(const kube::Pod& pod) const;
  // The most room that it may take, with any resize that was sent.
  Resources most_claimed_by(const kube::Pod& pod) const;

  int decision = 0;
  Objects<kube::Pod> pods;
  Objects<kube::Node> nodes;
  Objects<kube::VerticalAutoscaler> vpas;
  Objects<kube::ResourceQuota> quotas;
  std::map<std::string, int32_t> replicas;  // By app.
  std::map<std::string, std::string> binds;
  std::map<std::string, std::string> nominations;
  std::optional<Size> replacement;  // For an eviction: what its webhook would have given a new pod.
  std::set<std::string> being_marked;
  std::set<std::string> lately_marked;  // Those, and the pods that may be backing off since the answer.
  std::shared_ptr<const Sent> sent;     // It goes on growing while the request is on its way.
};

}  // namespace headroom::test::faults
