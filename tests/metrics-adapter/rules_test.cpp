#include "metrics-adapter/prometheus/rules.h"

#include <gmock/gmock.h>

#include "metrics-adapter/prometheus/promql.h"
#include "tests/support/objects.h"

namespace headroom::test {
namespace {

using metrics::Template;
using testing::HasSubstr;

std::string rendered(const std::string& text) {
  const Template::Fields fields{{"Series", "up"},
                                {"Empty", ""},
                                {"List", std::vector<std::string>{"a", "b"}},
                                {"Map", kube::Labels{{"x", "1"}, {"y", "2"}}}};
  const Result<Template> parsed = Template::parse(text, fields);
  return parsed ? parsed->render(fields) : parsed.error().message;
}

TEST(RuleTemplate, RendersAsGoDoes) {
  for (const auto& [text, expected] : std::vector<std::pair<std::string, std::string>>{
           {"sum(<<.Series>>) > 1 >> 2", "sum(up) > 1 >> 2"},
           {"a  <<- .Series ->>\n b", "aupb"},
           {R"(<< .Map.x >> <<index .Map "y">> <<index .List 1>> [<<index .Map `z`>>] <<.Map.z>>)",
            "1 2 b [] <no value>"},
           {"<<.List>> <<.Map>><</* a >> remark */>>", "[a b] map[x:1 y:2]"},
           {"<<range .List>><<.>>,<<$.Series>>;<<end>>", "a,up;b,up;"},
           {"<<range $i, $v := .List>><<if $i>>,<<end>><<$v>><<end>>", "a,b"},
           {R"(<<range $k, $v := .Map>><<if ne $k "x">><<$k>>=<<$v>><<end>><<end>>)", "y=2"},
           {R"(<<if .Empty>>1<<else if eq (index .Map "x") "1">>2<<else>>3<<end>>)", "2"},
           {"<<with .Map.z>>1<<else>><<with .Map>><<.y>><<end>><<end>><<if not .Empty>>!<<end>>", "2!"}}) {
    EXPECT_EQ(rendered(text), expected) << text;
  }
}

TEST(RuleTemplate, RefusesWhatItLacksByName) {
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {R"(<<printf "%s" .Series>>)", R"("printf" is not supported)"},
           {"<<.Series | html>>", "pipelines"},
           {R"(<<define "x">><<end>>)", R"("define" is not supported)"},
           {"<<.Serie>>", ".Serie is not one of .Empty, .List, .Map, .Series"},
           {"<<.>>", "is not one of"},
           {"<<$x := .Series>>", "$x is not declared"},
           {"<<if .Series>>a", "has no end"},
           {"a<<end>>", "end has no if"},
           {"<<.Series", "expected >>"},
           {"<<" + std::string(100, '(') + ".Series", "nested deeper"}}) {
    EXPECT_THAT(rendered(text), HasSubstr(cause)) << text;
  }
}

metrics::Rule rule(const std::string& fields) {
  return must(metrics::parse_rules("rules: [{<<: {seriesQuery: up, metricsQuery: up}, " + fields + "}]"))
      .rules.at(0);
}

TEST(Rules, NameSeriesAsPrometheusAdapterDoes) {
  EXPECT_EQ(rule("").metric_name("a_total"), "a_total");
  EXPECT_EQ(rule("name: {matches: '^(.*)_total'}").metric_name("a_total"), "a");
  EXPECT_EQ(rule("name: {matches: '^(.*)_total'}").metric_name("a"), std::nullopt);
  EXPECT_EQ(rule("name: {matches: '(a)_(?P<rest>.*)', as: '${1}x$1x$rest$$'}").metric_name("a_b"), "axb$");
  EXPECT_EQ(rule("seriesFilters: [{is: ^a}, {isNot: b$}]").metric_name("ab"), std::nullopt);
  EXPECT_EQ(rule("seriesFilters: [{is: ^a}, {isNot: b$}]").metric_name("ac"), "ac");
}

TEST(Rules, AnErrorNamesThePlaceAndTheCause) {
  for (const auto& [yaml, cause] : std::vector<std::pair<std::string, std::string>>{
           {"rule: []", R"(unknown field "rule";)"},
           {"rules: [{seriesQuery: up}]", "rules[0]: it lacks metricsQuery"},
           {"externalRules: [{seriesQuery: up, metricsQuery: up, name: {matches: '(a)(b)'}}]",
            "externalRules[0].name: `matches` has several groups"},
           {"rules: [{seriesQuery: up, metricsQuery: up, seriesFilters: [{is: '('}]}]",
            "rules[0].seriesFilters[0].is: \"(\" is not a regular expression"},
           {"rules: {default: false, custom: []}", "Helm chart's values"},
           {"resourceRules: {window: 1m}", "it lacks cpu"},
           {"", "0 YAML documents"},
           {"{kind: ConfigMap, data: {config.yaml: 'rules: 1'}}", "config.yaml: rules"}}) {
    const Result<metrics::Rules> rules = metrics::parse_rules(yaml);
    ASSERT_FALSE(rules) << yaml;
    EXPECT_THAT(rules.error().message, HasSubstr(cause));
  }
}

std::string query(const std::string& text, const metrics::QuerySubject& subject) {
  const metrics::Rule made = rule(
      "resources: {template: 'k8s_<<.Resource>>', overrides: {ns: {resource: namespaces}}}, metricsQuery: '" +
      text + "'");
  const Result<metrics::Query> written = write_query(made.query, "up", subject, made.resources, {});
  return written ? written->promql : written.error().message;
}

TEST(Rules, NamesAndSelectorValuesStayData) {
  EXPECT_EQ(query("<<.LabelMatchers>> by <<.GroupBy>>",
                  {"shop", selector("a in (1.2,3),b!=x,c,!d"), &kube::kPodKind, {"p.1", "p-2"}}),
            R"(a=~"1\\.2|3",b!="x",c!="",d="",ns="shop",k8s_pod=~"p\\.1|p-2" by k8s_pod)");
  EXPECT_EQ(query("<<.LabelMatchers>> <<.LabelValuesByName.ns>>", {"shop", selector("ns=bank")}),
            R"(ns="bank",ns="shop" shop)");
  EXPECT_THAT(query("<<.LabelMatchers>>", {"shop", {}, &kube::kPodKind, {R"(a"} or up{x=")"}}),
              HasSubstr("cannot be written into a query"));
  EXPECT_THAT(query("<<.LabelValuesByName.ns>>", {"b.nk"}), HasSubstr("is not a namespace"));
  EXPECT_THAT(query("<<.LabelMatchers>>", {"shop", selector("__name__=secret")}),
              HasSubstr("cannot be the name"));
  EXPECT_THAT(query("<<.LabelMatchers>>", {"shop", selector("a.b/c=d")}), HasSubstr("cannot be the name"));
  EXPECT_EQ(metrics::promql::quote("a\"\\\n"), R"("a\"\\\x0a")");
}

TEST(PodNamePattern, TellsAWorkloadFromItsNeighbours) {
  const auto matches = [](const std::string& kind, const std::string& name, const std::string& pod) {
    return must(
               metrics::Pattern::compile("^(?:" + metrics::promql::pod_name_pattern({"", kind, name}) + ")$"))
        .found_in(pod);
  };
  EXPECT_TRUE(matches("Deployment", "web", "web-7d9c5b6f48-x2v4q"));
  for (const char* other : {"web-api-7d9c5b6f48-x2v4q", "web-db-x2v4q", "web-0"})
    EXPECT_FALSE(matches("Deployment", "web", other)) << other;
  EXPECT_TRUE(matches("StatefulSet", "db", "db-12"));
  EXPECT_FALSE(matches("StatefulSet", "a.b", "axb-1"));
  for (const size_t length : {46, 47, 50, 57, 58, 63}) {
    const std::string name(length, 'a');
    EXPECT_TRUE(matches("Deployment", name, (name + "-7d9c5b6f48-").substr(0, 58) + "x2v4q")) << length;
  }
}

}  // namespace
}  // namespace headroom::test
