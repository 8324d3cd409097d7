#pragma once

#include <memory>
#include <optional>
#include <string>

#include "kube/objects/autoscaling/histories.h"
#include "kube/objects/autoscaling/vertical_autoscaler.h"
#include "kube/objects/pod.h"
#include "vpa/recommender/usage.h"

namespace headroom::kube {
class Client;
}  // namespace headroom::kube

namespace headroom::vpa {

// All that the controller asks of, or does to, a cluster, other than reading its caches. A call may answer at
// once.
class Actions {
 public:
  virtual ~Actions() = default;

  // These two fail with a conflict unless the object is at `version`, and answer with its new version.
  virtual void set_status(const kube::ObjectKey& vpa, const std::string& version,
                          const kube::VerticalStatus& status, Callback<std::string> done) = 0;
  virtual void set_annotations(const kube::ObjectKey& vpa, const std::string& version,
                               const kube::Rationale& rationale, const std::string& safeguards,
                               Callback<std::string> done) = 0;

  // Both fail with a conflict if the pod has changed. A resize that succeeds has only been asked for.
  virtual void resize(const kube::Pod& pod, const kube::PodShape& size, Callback<> done) = 0;
  virtual void evict(const kube::Pod& pod, Callback<> done) = 0;

  // These three answer with nothing where there is no such object, or no right to read it.
  virtual void get_history(const kube::ObjectKey& vpa, Callback<std::optional<kube::UsageHistory>> done) = 0;
  virtual void get_checkpoint(const kube::ObjectKey& vpa, const std::string& container,
                              Callback<std::optional<UsageStats>> done) = 0;
  virtual void get_lease_renewal(const kube::ObjectKey& lease, Callback<std::optional<Time>> done) = 0;

  // Creates it, or replaces the version in its meta, and answers with the new one. It is deleted once all of
  // its owners are.
  struct Owner {
    kube::Reference reference;
    std::string uid;
  };
  virtual void save_history(const kube::UsageHistory& history, const std::vector<Owner>& owners,
                            Callback<std::string> done) = 0;
};

// Those on a real cluster.
std::unique_ptr<Actions> api_actions(kube::Client& client);

}  // namespace headroom::vpa
