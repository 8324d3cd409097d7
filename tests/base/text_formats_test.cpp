#include <gmock/gmock.h>

#include "base/files.h"
#include "base/http/url.h"
#include "base/process.h"
#include "base/shared.h"
#include "base/text/text.h"
#include "tests/support/objects.h"
#include "tests/support/scratch.h"

namespace headroom::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Time, ReadsFractionsAndOffsets) {
  EXPECT_EQ(parse_time("2026-01-31T09:00:00Z"), kNow);
  EXPECT_EQ(parse_time("2026-01-31T10:30:00.250000999+01:30"), kNow + 250ms);
  EXPECT_EQ(format_micro_time(kNow + 1500us), "2026-01-31T09:00:00.001500Z");
  EXPECT_EQ(format_time(must(parse_time("9999-12-31T23:59:59Z"))), "9999-12-31T23:59:59Z");
  for (const char* bad : {"", "2026-02-30T00:00:00Z", "2026-01-31T24:00:00Z", "2026-01-31T09:00:00",
                          "yesterday", "26-01-31T09:00:00Z", "infinite-future"}) {
    EXPECT_FALSE(parse_time(bad)) << bad;
  }
}

TEST(Time, RefusesAFieldOfAnotherWidth) {
  for (const char* bad : {"  26-01-31T09:00:00Z", "    -99999999999-01-31T09:00:00Z", "2026-1-31T09:00:00Z",
                          "2026-01-31T09:00:3Z"}) {
    EXPECT_FALSE(parse_time(bad)) << bad;
  }
}

TEST(Time, ReadsDurationsAsGoWritesThem) {
  EXPECT_EQ(parse_duration("1h30m"), 90min);
  EXPECT_EQ(parse_duration("14.873s"), 14873ms);
  EXPECT_EQ(parse_duration("250ms"), 250ms);
  EXPECT_EQ(format_duration(3690s), "1h1m30s");
  for (const char* bad : {"", "15", "s", "-1s", "1y", "nans", "99999999999h"})
    EXPECT_FALSE(parse_duration(bad)) << bad;
}

TEST(Time, ReadsDaysAndWeeks) {
  EXPECT_EQ(parse_duration("1.5d"), 36h);
  EXPECT_EQ(parse_duration("1w2d3h"), 219h);
}

TEST(Text, Base64RoundTripsAndSkipsLineBreaks) {
  for (const char* text : {"", "a", "ab", "abc", "abcd"}) EXPECT_EQ(base64_decode(base64_encode(text)), text);
  EXPECT_EQ(base64_decode("aGVh\r\nZA==\n"), "head");
  EXPECT_FALSE(base64_decode("not base64!"));
}

TEST(Text, ForeignTextStaysOnOneLineAndWhole) {
  EXPECT_EQ(quote("a\nb\x1b"), R"("a\nb\x1b")");
  EXPECT_EQ(truncate("aé", 2), "a");
}

TEST(Files, ErrorsNameThePathAndTheCause) {
  const Scratch scratch;
  EXPECT_THAT(error_of(read_file(scratch.path("none"))), HasSubstr("none: No such file"));
  EXPECT_THAT(error_of(read_file(scratch.path())), HasSubstr("Is a directory"));
  EXPECT_THAT(error_of(read_file("/dev/zero")), HasSubstr("limit of 16 MiB"));
}

TEST(Json, AWrongTypeIsReportedWithItsPath) {
  const auto read = [](JsonView json) { return json["spec"]["list"].items().at(1)["count"].int32(); };
  EXPECT_EQ(error_of(decode_json(R"({"spec": {"list": [{}, {"count": "3"}]}})", read)),
            "spec.list[1].count: expected a whole number, found text");
  EXPECT_THAT(error_of(decode_json(R"({"spec": {"list": [{}, {"count": 5000000000}]}})", read)),
              HasSubstr("out of range"));
  EXPECT_EQ(decode_json(R"({"spec": {"list": [{}, null]}})", read), 0);
}

TEST(Yaml, TypesScalarsAsKubectlDoes) {
  EXPECT_THAT(must(yaml_to_json("a: [yes, 'yes', 3, '3', 3.0, 0.5, 100m, ~, inf]\n---\n---\nb: off")),
              ElementsAre(R"({"a":[true,"yes",3,"3",3,0.5,"100m",null,"inf"]})", R"({"b":false})"));
}

TEST(Yaml, ReadsNumbersOfOtherBasesAsKubectlDoes) {
  EXPECT_THAT(must(yaml_to_json("[010, 08, -0x1F, 0o17, 0b11, 1_000, _1, 0-1, 0x, 0]")),
              ElementsAre(R"([8,8,-31,15,3,1000,"_1","0-1","0x",0])"));
}

TEST(Yaml, TakesMergeKeysAByteOrderMarkAndWindowsLineEnds) {
  EXPECT_THAT(must(yaml_to_json("\xEF\xBB\xBFx: &x {a: 1, b: 2}\r\nz: {b: 3, <<: *x}\r\n")),
              ElementsAre(R"({"x":{"a":1,"b":2},"z":{"a":1,"b":3}})"));
}

TEST(Yaml, TakesLinesThatEndInCarriageReturns) {
  EXPECT_THAT(must(yaml_to_json("# Comment\ra: 1\rb: 2\r")), ElementsAre(R"({"a":1,"b":2})"));
}

TEST(Yaml, NamesTheLineOfAnError) {
  EXPECT_THAT(error_of(yaml_to_json("a: 1\nb: [1, 2\nc: 3")), HasSubstr("line 3"));
}

TEST(Yaml, NamesWhatAPasteHasLeft) {
  EXPECT_THAT(error_of(yaml_to_json("```yaml\na: 1\n```\n")), HasSubstr("line 1 is a Markdown fence"));
  for (const char* text : {"{{- if .Values.x }}\nkind: Pod\n{{- end }}\n", "name: {{ .Values.name }}\n"})
    EXPECT_THAT(error_of(yaml_to_json(text)), HasSubstr("line 1 looks like a template; render it first"));
  EXPECT_THAT(error_of(yaml_to_json("a:\n- b: 1\n  c:\n\td: 2\n")),
              HasSubstr("line 4 is indented with a tab"));
  EXPECT_THAT(error_of(yaml_to_json("a:\xC2\xA0x\n  b: 2\n")), HasSubstr("line 1 has a no-break space"));
}

TEST(Yaml, RefusesDeepNestingAndAliasBombs) {
  EXPECT_THAT(error_of(yaml_to_json(std::string(200, '[') + std::string(200, ']'))), HasSubstr("100 levels"));
  EXPECT_THAT(error_of(yaml_to_json(std::string(50000, '['))), HasSubstr("100 levels"));
  std::string bomb = "a0: &a0 [x]\n";
  for (int i = 1; i < 30; ++i) bomb += fmt::format("a{0}: &a{0} [*a{1}, *a{1}, *a{1}]\n", i, i - 1);
  EXPECT_THAT(error_of(yaml_to_json(bomb)), HasSubstr("aliases"));
  EXPECT_THAT(error_of(yaml_annotation_to_json(bomb)),
              HasSubstr("written out it passes the limit of 128 KiB"));
}

TEST(Yaml, AnAnnotationMayHaveAliasesButMustBeSmall) {
  EXPECT_THAT(must(yaml_annotation_to_json("[&a {b: 1}, *a]")), ElementsAre(R"([{"b":1},{"b":1}])"));
  EXPECT_TRUE(yaml_annotation_to_json(std::string(32 << 10, 'x')));
  EXPECT_EQ(error_of(yaml_annotation_to_json(std::string(33 << 10, 'x'))), "it passes the limit of 32 KiB");
}

TEST(Yaml, WrittenTextReadsBackAsText) {
  const std::string json =
      R"({"a":["off","10","1e3","0x1F","100m","","null","a: b","x\ny","#",10,true],"b":{}})";
  EXPECT_THAT(must(yaml_to_json(to_yaml(JsonParser().parse(json)))), ElementsAre(json));
}

TEST(Url, SplitsItsParts) {
  EXPECT_EQ(http::parse_url("HTTPS://me:p%40ss@[::1]:6443/k8s/", "http"),
            (http::Url{"https", "me", "p@ss", "::1", 6443, "/k8s"}));
  EXPECT_EQ(must(http::parse_url("example.test", "https")).text(), "https://example.test:443");
  EXPECT_FALSE(http::parse_url("https://host:port", "https"));
}

TEST(Url, EscapedTextStaysOneValue) {
  EXPECT_EQ(http::escape("../a?b"), "..%2Fa%3Fb");
  EXPECT_EQ(http::escape(".."), "%2E%2E");
  const http::Query query{{"selector", "a in (b,c)&d=+"}};
  EXPECT_EQ(http::query_of(http::with_query("/path", query)), query);
}

TEST(Proxy, FollowsTheEnvironmentAsGoDoes) {
  const auto proxied = [](const char* server, const char* no_proxy) {
    const Environment environment{{"https_proxy", "proxy.test:3128"}, {"NO_PROXY", no_proxy}};
    return must(http::proxy_from_environment(must(http::parse_url(server, "https")), environment))
        .has_value();
  };
  EXPECT_TRUE(proxied("api.example.test", ""));
  EXPECT_TRUE(proxied("notexample.test", "example.test"));
  EXPECT_TRUE(proxied("api.example.test", "example.test:6443"));
  EXPECT_TRUE(proxied("10.112.0.1", "10.96.0.0/12"));
  EXPECT_FALSE(proxied("10.100.0.1", "other, 10.96.0.0/12"));
  EXPECT_FALSE(proxied("api.example.test", ".example.test"));
  EXPECT_FALSE(proxied("api.example.test", "*"));
  EXPECT_FALSE(proxied("127.0.0.1:6443", ""));
  EXPECT_FALSE(proxied("http://api.example.test", ""));
}

TEST(Shared, EqualValuesAreOneObject) {
  const Shared<std::string> a(std::string("same"));
  const Shared<std::string> b(std::string("same"));
  EXPECT_EQ(&*a, &*b);
  EXPECT_NE(a, Shared<std::string>(std::string("other")));
}

}  // namespace
}  // namespace headroom::test
