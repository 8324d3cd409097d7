#include "tests/e2e/fixture.h"
#include "tests/support/objects.h"
#include "tests/support/run_command.h"
#include "tests/support/waiting.h"

namespace headroom::test {
namespace {

using testing::HasSubstr;
using testing::Not;

// No Headroom answers here, so all that is told comes from the objects.
class Troubles : public EndToEnd {
 protected:
  std::string ask(std::vector<std::string> arguments) {
    arguments.push_back("--kubeconfig=" + admin_kubeconfig());
    return run_headroom(std::move(arguments)).out;
  }

  Json await_status(const std::string& text) {
    std::string answer;
    wait_until("the status has " + text, [&] {
      answer = ask({"status", "-o=json"});
      if (answer.find(text) == std::string::npos) throw std::runtime_error(answer);
      return true;
    });
    return Json::parse(answer)["items"][0];
  }

  CommandOutcome paste(const std::string& command) {
    const std::string path = fmt::format("{}:{}:/bin", built_program("kubernetes"), built_program(""));
    return must(Process::run({{"sh", "-c", command}, {{"PATH", path}, {"HOME", files().path()}}}, 3min));
  }
};

TEST_F(Troubles, ThePrintedStepsTurnPredictionOnAndAQuotaAndADeadHeadroomAreThenTold) {
  install_custom_kinds();
  const Process stock = start_stock_hpa_controller();
  const Process quotas = start_controllers("resourcequota");
  std::optional<Headroom> headroom = start_quick_headroom({"--stock-hpas=observe"});
  kubectl({"create", "quota", "compute", "--hard=requests.cpu=2"});
  set_load("web", "cpu", 1);
  apply(workload("Deployment", "web", 2) + hpa("web", "metrics: [" + cpu_metric(50) + "]"));
  expect_running("web", 2);
  expect_condition(kube::kHpas, "web", "ScalingActive", "True");
  kubectl({"annotate", "hpa", "web", "headroom.dev/predictive=enabled"});

  const Json ignored = await_status("NoEffect")["troubles"][0];
  ASSERT_EQ(ignored["commands"].size(), 2) << ignored;
  for (const Json& command : ignored["commands"]) {
    const CommandOutcome outcome = paste(command);
    ASSERT_EQ(outcome.exit_code, 0) << command << outcome.errors;
  }
  expect_condition(kube::kAutoscalers, "web", "PredictiveScaling", "ShortHistory");
  EXPECT_EQ(await_status("steady at 2 replicas")["troubles"], Json::array());

  set_load("web", "cpu", 2);
  expect_condition(kube::kAutoscalers, "web", "ReplicasFit", "QuotaExceeded");
  const Json held = await_status("OverQuota")["troubles"][0];
  EXPECT_EQ(paste(held["commands"][0]).exit_code, 0);
  EXPECT_THAT(ask({"fit", "deploy/web"}),
              testing::AllOf(testing::StartsWith("0 more replicas"), HasSubstr("ResourceQuota compute")));

  headroom.reset();
  await_status("NoController");
  EXPECT_THAT(ask({"explain", "deploy/web"}),
              testing::AllOf(HasSubstr("OverQuota"), Not(HasSubstr("steady"))));
}

}  // namespace
}  // namespace headroom::test
