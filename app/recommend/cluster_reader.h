#pragma once

#include "app/recommend/inventory.h"
#include "base/real_loop.h"
#include "kube/client/client.h"
#include "kube/objects/api_resource.h"
#include "kube/objects/quantity.h"

namespace headroom::app::recommend {

// Reads a cluster, and waits for the answers. An empty namespace stands for all.
class ClusterReader {
 public:
  ClusterReader(RealLoop& loop, const kube::ClientConfig& config)
      : loop_(loop), origin_(config.origin), client_(loop, telemetry_, config) {}

  // An object that `each` cannot decode becomes a note.
  Result<> list(const kube::ApiResource& kind, const std::string& ns,
                const std::function<void(JsonView)>& each);

  Result<Workloads> workloads(const std::string& ns);

  const std::vector<std::string>& notes() const { return notes_; }

 private:
  RealLoop& loop_;
  std::string origin_;
  Telemetry telemetry_;
  kube::Client client_;
  std::vector<std::string> notes_;
};

// 0 for what the list lacks.
PerResource<double> amounts_of(const kube::ResourceList& list);

}  // namespace headroom::app::recommend
