#pragma once

#include <memory>
#include <string>

#include "kube/objects/autoscaling/autoscaler.h"
#include "kube/objects/autoscaling/histories.h"

namespace headroom::kube {
class Client;
class Discovery;
}  // namespace headroom::kube

namespace headroom::hpa {

// All that the controller asks of, or does to, a cluster, other than reading its caches.
class Actions {
 public:
  virtual ~Actions() = default;

  virtual void get_scale(const std::string& ns, const kube::Reference& target,
                         Callback<kube::Scale> done) = 0;

  // Fails with a conflict if the replicas are no longer those of `seen`.
  virtual void set_scale(const kube::Reference& target, const kube::Scale& seen, int32_t replicas,
                         Callback<> done) = 0;

  // These two fail with a conflict unless the object is at `version`, and answer with its new version.
  virtual void set_status(const kube::Autoscaler& autoscaler, const std::string& version,
                          const kube::AutoscalerStatus& status, Callback<std::string> done) = 0;
  virtual void set_journal(const kube::Autoscaler& autoscaler, const std::string& version,
                           const std::string& journal, Callback<std::string> done) = 0;

  // Creates it, or replaces the version in its meta, and answers with the new one. It is deleted with the
  // workload.
  virtual void save_history(const kube::LoadHistory& history, const kube::Reference& workload,
                            const std::string& workload_uid, Callback<std::string> done) = 0;
};

// Those on a real cluster.
std::unique_ptr<Actions> api_actions(kube::Client& client, kube::Discovery& discovery);

}  // namespace headroom::hpa
