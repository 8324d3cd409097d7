#pragma once

#include <gmock/gmock.h>

#include "kube/objects/autoscaling/vertical_autoscaler.h"
#include "tests/insight/explained.h"
#include "tests/support/hpa_rig.h"

namespace headroom::test {

struct ExplainedRig : HpaRig {
  void start(int32_t count, const std::string& spec = "", const std::string& annotations = "",
             const std::string& metrics = cpu_metric(50)) {
    set_replicas("web", count);
    apply(make_hpa("web", "metrics: [" + metrics + "], " + spec, annotations));
    restart();
    workloads.emplace(insight::WorkloadExplainer::Sources{loop, caches(), &controller(), &planner()});
    loop.run_for(1s);
  }

  void change_pod(const std::string& name, const std::function<void(kube::Pod&)>& edit) {
    kube::Pod pod = ready_pod(name);
    edit(pod);
    cluster.pods.put(pod);
  }

  std::string text() const { return explained(*workloads); }
  insight::WorkloadStatus status() const { return workloads->statuses("shop").front(); }
  std::optional<insight::NextChange> next_change() const {
    return must(workloads->explain({"shop", "Deployment", "web"})).reasoning.at(0).next_change;
  }

  auto scaling_troubles() const {
    std::vector<std::pair<kube::WorkloadId, insight::Trouble>> found;
    run_to_end(workloads->walk_scaling_troubles(
        [&](const auto& id, const auto& trouble) { found.emplace_back(id, trouble); }));
    return found;
  }

  auto troubled_without_autoscaler() const {
    std::vector<insight::WorkloadStatus> found;
    run_to_end(workloads->walk_troubled_without_autoscaler([&](const auto& one) { found.push_back(one); }));
    return found;
  }

  std::optional<insight::WorkloadExplainer> workloads;
};

inline auto is_trouble(insight::Trouble::Kind kind, const std::string& text) {
  return testing::AllOf(testing::Field(&insight::Trouble::kind, kind),
                        testing::Field(&insight::Trouble::message, testing::HasSubstr(text)));
}

}  // namespace headroom::test

namespace headroom::insight {

inline std::ostream& operator<<(std::ostream& out, const Trouble& trouble) {
  return out << kTroubles[trouble.kind] << ": " << trouble.message;
}

}  // namespace headroom::insight
