#include <filesystem>

#include <gmock/gmock.h>

#include "inputs/manifests/documents.h"
#include "inputs/manifests/stream.h"
#include "tests/inputs/manifest_files.h"

namespace headroom::test {
namespace {

using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;

using Split = Result<> (*)(inputs::BlockReader&, const inputs::PieceSink&);

// The pieces, and then the error if there is one.
std::vector<std::string> pieces_of(Split split, const std::string& text) {
  const Scratch scratch;
  inputs::BlockReader reader(scratch.write("dump", text), "dump");
  std::vector<std::string> pieces;
  const Result<> outcome = split(reader, [&](inputs::Piece piece, std::string_view json) {
    pieces.push_back(fmt::format("{} {}", piece == inputs::Piece::Item ? "item" : "document", json));
    return Result<>();
  });
  if (!outcome) pieces.push_back(outcome.error().message);
  return pieces;
}

// Over 16 MiB, with a pod on each line from the second. It is both JSON and YAML.
std::string dump_of_300_pods(const std::string& last_item) {
  std::string text = "{\"apiVersion\": \"v1\", \"items\": [\n";
  for (int i = 0; i < 300; ++i) {
    text += fmt::format(
        R"({{"apiVersion": "v1", "kind": "Pod", "metadata": {{"name": "p{0}", "namespace": "shop", )"
        R"("uid": "u{0}", "annotations": {{"a": "{1}"}}}}, "spec": {{"nodeName": "n1"}}}},)"
        "\n",
        i, std::string(60'000, 'x'));
  }
  return text + last_item + "\n], \"kind\": \"List\"}\n";
}

TEST(LargeManifests, JsonIsCutAtTheItemsOfEachDocument) {
  EXPECT_THAT(
      pieces_of(inputs::split_json, R"({"a": {"items": [1]}, "items" : [ {"b": "] \",\\"}, [1, 2] ],
                                                "kind": "List"} {"items": []})"),
      ElementsAre(R"(item {"b":"] \",\\"})", "item [1,2]",
                  R"(document {"a":{"items":[1]},"items":[],"kind":"List"})", R"(document {"items":[]})"));
  EXPECT_THAT(pieces_of(inputs::split_json, "{\"items\": [\n{},\n{\"a\":\n"),
              ElementsAre("item {}", "line 3: the file ends before this object does"));
}

TEST(LargeManifests, YamlIsTypedAsInASmallFile) {
  EXPECT_THAT(pieces_of(inputs::split_yaml,
                        "\xEF\xBB\xBF"
                        "items:\r\n- &first {a: 0644, b: 'on', c: on, d: ~}\r\n"
                        "- {a: 1, <<: *first}\r\nkind: List\r\n---\r\n---\r\ne: |\r\n  3\r\n"),
              ElementsAre(R"(item {"a":420,"b":"on","c":true,"d":null})",
                          R"(item {"a":1,"b":"on","c":true,"d":null})", R"(document {"kind":"List"})",
                          R"(document {"e":"3\n"})"));
}

TEST(LargeManifests, AliasesAreBoundedInSizeAndDepth) {
  std::string wide = fmt::format("a0: &a0 {}\n", std::string(100'000, 'x'));
  std::string deep = "a0: &a0 x\n";
  for (int i = 1; i < 200; ++i) {
    wide += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", i, i - 1);
    deep += fmt::format("a{0}: &a{0} [*a{1}]\n", i, i - 1);
  }
  EXPECT_THAT(pieces_of(inputs::split_yaml, wide), ElementsAre(HasSubstr("limit of 64 MiB")));
  EXPECT_THAT(pieces_of(inputs::split_yaml, deep), ElementsAre(HasSubstr("limit of 100 levels")));
}

TEST(LargeManifests, ADumpKeepsItsPodsDecodedAndNotTheirText) {
  const Scratch scratch;
  const std::string dump =
      dump_of_300_pods(R"({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "n1"}})");
  for (const std::string& text : {dump, "# YAML\n" + dump}) {
    const inputs::Documents documents = must(inputs::read_documents({scratch.write("dump", text)}));
    ASSERT_EQ(documents.objects.size(), 301);
    const inputs::Document& pod = documents.objects[299];
    EXPECT_THAT(pod.title(), EndsWith(R"(dump, item 300: Pod "p299")"));
    EXPECT_EQ(pod.to_pod().node_name, "n1");
    EXPECT_EQ(pod.storage, nullptr);
    EXPECT_EQ(documents.objects[300].json["metadata"]["name"].view(), "n1");
  }
}

TEST(LargeManifests, AFaultInADumpIsNamedByItsLineOrItsObject) {
  EXPECT_THAT(error_of(read_manifest_text(dump_of_300_pods(R"({"kind" "Pod"})"))),
              HasSubstr("app.yaml: line 302: not valid JSON"));
  EXPECT_THAT(
      error_of(read_manifest_text(dump_of_300_pods(
          R"({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "P", "namespace": "a", "uid": "u"}})"))),
      HasSubstr(R"(app.yaml, item 301: Pod "P": metadata.name)"));
}

TEST(LargeManifests, AnObjectAndAFileHaveLimits) {
  const std::string text(inputs::kLargestObject + (size_t{1} << 20U), 'x');
  for (const char* start : {"{\"a\": \"", "a: \""})
    EXPECT_THAT(error_of(read_manifest_text(start + text)), HasSubstr("larger than the limit of 16 MiB"));
  const Scratch scratch;
  const std::string sparse = scratch.write("dump", "");
  std::filesystem::resize_file(sparse, inputs::kLargestManifestFile + 1);
  EXPECT_THAT(error_of(inputs::read_documents({sparse})), HasSubstr("larger than the limit of 16 GiB"));
}

std::string list_of_node(const std::string& name) {
  return "apiVersion: v1\nitems:\n- apiVersion: v1\n  kind: Node\n  metadata:\n    name: " + name +
         "\nkind: List\nmetadata:\n  resourceVersion: \"\"\n";
}

TEST(LargeManifests, DumpsThatAreJoinedKeepAllTheirItems) {
  const inputs::Manifests joined = must(read_manifest_text(list_of_node("a") + list_of_node("b")));
  EXPECT_EQ(joined.nodes.size(), 2);
  EXPECT_THAT(
      pieces_of(inputs::split_yaml, "apiVersion: v1\nitems: [1]\nkind: List\napiVersion: v2\nkind: A\n"),
      ElementsAre("item 1", R"(document {"apiVersion":"v1","kind":"List"})",
                  R"(document {"apiVersion":"v2","kind":"A"})"));
}

TEST(LargeManifests, ADumpThatIsCutOffIsNamedAsSuch) {
  const std::string yaml = list_of_node("a");
  EXPECT_THAT(error_of(read_manifest_text(yaml.substr(0, yaml.find("kind: List")))),
              HasSubstr("the file may be cut off"));
  EXPECT_THAT(pieces_of(inputs::split_yaml, "items:\n- a: 'b"),
              ElementsAre(EndsWith("the file may be cut off")));
  EXPECT_THAT(error_of(read_manifest_text("{\n    \"items\": [\n        {\n")),
              EndsWith("line 3: the file ends before this object does"));
}

TEST(LargeManifests, AWarningOrCompressionIsNamedAsTheCause) {
  for (const std::string line :
       {"Warning: it is deprecated\n", "E1201 10:00:00.1 1 memcache.go:287] a: b\n"}) {
    EXPECT_THAT(error_of(read_manifest_text(line + "{\n    \"kind\": \"List\"\n}\n")),
                HasSubstr("line 1 is a message from kubectl"));
  }
  EXPECT_THAT(error_of(read_manifest_text("\x1F\x8B\x08")), HasSubstr("app.yaml is compressed"));
}

TEST(LargeManifests, AJobFromADumpThatHasPodsIsNotSaidToLackThem) {
  const std::string job = list_of_node("a") + manifest("batch/v1", "Job", "name: j, uid: j", workload_spec());
  const auto warns = testing::Contains(HasSubstr("no pods are made"));
  EXPECT_THAT(must(read_manifest_text(job)).notes, warns);
  const std::string pod = manifest("v1", "Pod", "name: p, namespace: default, uid: p", "spec: {nodeName: a}");
  EXPECT_THAT(must(read_manifest_text(job + pod)).notes, testing::Not(warns));
}

TEST(LargeManifests, DeepNestingIsRefusedByTheFirstParser) {
  const std::string deep = std::string(200'000, '[') + std::string(200'000, ']');
  EXPECT_THAT(error_of(read_manifest_text("{\"a\": " + deep + "}")), HasSubstr("too deep"));
  EXPECT_THAT(error_of(read_manifest_text("a: " + deep)),
              EndsWith("line 1: nested deeper than the limit of 100 levels"));
}

}  // namespace
}  // namespace headroom::test
