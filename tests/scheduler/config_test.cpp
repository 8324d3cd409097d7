#include "scheduler/config.h"

#include <gmock/gmock.h>

#include "tests/support/must.h"
#include "tests/support/scratch.h"

namespace headroom::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

Result<scheduler::Config> read(const std::string& rest, const std::string& version = "v1") {
  const Scratch scratch;
  const std::string text = fmt::format(
      "apiVersion: kubescheduler.config.k8s.io/{}\nkind: KubeSchedulerConfiguration\n{}\n", version, rest);
  return scheduler::read_config(scratch.write("config.yaml", text), "headroom");
}

placement::Profile profile(const std::string& fields) {
  return must(read("profiles: [{" + fields + "}]")).profiles.at(0);
}

std::map<std::string_view, int> weights(const placement::Profile& of) {
  std::map<std::string_view, int> all;
  for (const placement::ScorePlugin& plugin : of.scores) all[plugin.name] = plugin.weight;
  return all;
}

TEST(SchedulerConfig, EnabledAddsToTheDefaultsInEveryVersion) {
  const placement::Profile stock = placement::default_profile("");
  for (const char* version : {"v1", "v1beta3", "v1beta2"}) {
    const scheduler::Config config = must(read(R"(
leaderElection: {leaderElect: true}
podInitialBackoffSeconds: 2
profiles:
- schedulerName: packing
  plugins:
    filter: {enabled: [{name: NodeResourcesFit}]}
    score: {enabled: [{name: ImageLocality}]}
- {})",
                                               version));
    EXPECT_EQ(config.profiles.at(0).filters.front().name, "NodeResourcesFit");
    EXPECT_EQ(config.profiles.at(0).filters.size(), stock.filters.size());
    EXPECT_EQ(weights(config.profiles.at(0)), weights(stock));
    EXPECT_EQ(config.profiles.at(1).name, "headroom");
    EXPECT_EQ(config.first_backoff, 2s);
    EXPECT_THAT(config.notes, ElementsAre(HasSubstr("leaderElection")));
  }
}

TEST(SchedulerConfig, APointOverridesMultiPoint) {
  const placement::Profile made = profile(R"(plugins: {
    multiPoint: {enabled: [{name: NodeAffinity, weight: 9}], disabled: [{name: TaintToleration}, {name: DynamicResources}]},
    score: {disabled: [{name: '*'}], enabled: [{name: NodeAffinity, weight: 4}, {name: TaintToleration}]},
    postFilter: {disabled: [{name: DefaultPreemption}]}})");
  EXPECT_THAT(weights(made), ElementsAre(Pair("NodeAffinity", 4), Pair("TaintToleration", 1)));
  EXPECT_FALSE(made.has_filter("TaintToleration"));
  EXPECT_TRUE(made.has_filter("DynamicResources"));
  EXPECT_FALSE(made.preempts);
  EXPECT_EQ(weights(profile("plugins: {multiPoint: {enabled: [{name: NodeAffinity, weight: 9}]}}"))
                .at("NodeAffinity"),
            9);
}

TEST(SchedulerConfig, RefusesByNameWhatItDoesNotSupport) {
  const auto fit = [](const std::string& args) {
    return "profiles: [{pluginConfig: [{name: NodeResourcesFit, args: {" + args + "}}]}]";
  };
  const std::vector<std::pair<std::string, std::string>> cases{
      {"extenders: [{urlPrefix: x}]", "extenders are not supported"},
      {"profile: []", R"(unknown field "profile";)"},
      {"profiles: [{plugins: {filter: {enabled: [{name: Coscheduling}]}}}]",
       R"(the plugin "Coscheduling" is not supported)"},
      {"profiles: [{plugins: {score: {enabled: [{name: NodePorts}]}}}]",
       "NodePorts is not supported as a score plugin"},
      {"profiles: [{plugins: {score: {enabled: [{name: NodeAffinity, weight: -1}]}}}]",
       "weight: must be from 0 to 100000"},
      {"profiles: [{plugins: {bind: {disabled: [{name: '*'}]}}}]", "DefaultBinder cannot be disabled"},
      {"profiles: [{schedulerName: a}, {schedulerName: a}]", R"(two have the schedulerName "a")"},
      {fit("scoringStrategy: {type: Densest}"), R"(scoringStrategy.type: "Densest" is not one of)"},
      {fit("scoringStrategy: {type: RequestedToCapacityRatio}"), "shape needs at least one point"},
      {fit("scoringstrategy: {}"), R"(args: unknown field "scoringstrategy";)"},
      {"profiles: [{pluginConfig: [{name: PodTopologySpread, args: {defaultConstraints: [{maxSkew: 1}]}}]}]",
       "needs defaultingType: List"},
      {"---\nkind: Other", "holds 2 documents"}};
  for (const auto& [text, message] : cases)
    EXPECT_THAT(error_of(read(text)), testing::AllOf(HasSubstr("config.yaml"), HasSubstr(message)));
  EXPECT_THAT(error_of(read("", "v1beta1")), HasSubstr("v1, v1beta3 or v1beta2"));
}

}  // namespace
}  // namespace headroom::test
