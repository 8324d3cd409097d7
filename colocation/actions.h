#pragma once

#include <optional>
#include <string>

#include "base/resources.h"
#include "colocation/config.h"
#include "kube/objects/node.h"
#include "kube/objects/pod.h"
#include "kube/objects/policy/priority_class.h"

namespace headroom::colocation {

struct Placeholder;
struct Fallback;

// All that the controller asks of, or does to, a cluster, other than reading its caches. A call may answer at
// once.
class Actions {
 public:
  virtual ~Actions() = default;

  // Lists the amount in the node's capacity and allocatable. With nothing, it removes both resources.
  virtual void publish(const kube::Node& node, std::optional<Resources> lent, Callback<> done) = 0;

  // Through the Eviction API, with the pod's own grace period. It touches no other pod of the same name.
  virtual void evict(const kube::Pod& pod, Callback<> done) = 0;
};

// The rest of colocation's writes, which keep the objects around lending.
class ObjectActions : public Actions {
 public:
  // Evicts the pod or binds it, as the fallback says.
  virtual void fall_back(const Fallback& fallback, Callback<> done) = 0;

  virtual void create_class(const kube::PriorityClass& priority_class, Callback<> done) = 0;

  // These two are made beside the ConfigMap, and go when it does.
  virtual void create_placeholder(const Placeholder& placeholder, const Config& config,
                                  const kube::ObjectMeta& config_map, Callback<> done) = 0;
  virtual void copy_config(const ConfigObject& config_map, Callback<> done) = 0;

  // If `object` has a UID, it touches no other of the same name.
  virtual void remove(const kube::ApiResource& kind, const kube::ObjectMeta& object, Callback<> done) = 0;
};

}  // namespace headroom::colocation
