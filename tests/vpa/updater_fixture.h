#pragma once

#include <gmock/gmock.h>

#include "scheduler/placement/snapshot/snapshot.h"
#include "tests/support/vpa_rig.h"

namespace headroom::test {

constexpr const char* kOld = "main 1/1Gi";
constexpr const char* kNew = "main 2/1Gi";

// Another recommender writes the status, so each test chooses the target.
class Updater : public testing::Test, public VpaRig {
 protected:
  Updater() { deploy("web", 4); }

  void recommend(const std::string& mode, const std::string& status = recommends("cpu: 2"),
                 const std::string& policy = "", const std::string& name = "web") {
    apply(make_vpa(
        name,
        fmt::format("recommenders: [{{name: other}}], updatePolicy: {{updateMode: '{}', {}}}", mode, policy),
        status));
  }

  // Another recommender's cuts rest on Headroom's own history too.
  void know_a_week() {
    past = vpa::PastUsage{{"main", {steady_days(7, 0.2, 300 * kMebibyte)}}};
    usage["main"] = {{"cpu", quantity("200m")}, {"memory", quantity("300Mi")}};
  }

  void expect_warning(const std::string& text) {
    EXPECT_THAT(events.lines, testing::Contains(testing::HasSubstr(text)));
  }

  int ready() const {
    return static_cast<int>(std::ranges::count_if(pods(), [](const auto& pod) { return pod->serving(); }));
  }

  void set_budget(int allowed) {
    cluster.disruption_budgets.put({{{"shop", "budget"}}, selector("app=web"), allowed});
  }
};

}  // namespace headroom::test
