#include "insight/read_tokens.h"

#include <gmock/gmock.h>

#include "base/formats/json_writer.h"
#include "tests/support/fake_api.h"

namespace headroom::test {
namespace {

using testing::HasSubstr;

class ReadTokens : public testing::Test {
 protected:
  ReadTokens() {
    insight.add({.plural = "things", .kind = "Thing", .list = [](const std::string& ns, const auto& emit) {
                   return single_step([ns, emit] { emit({ns, "one"}, Json::object()); });
                 }});
  }

  void call(const std::string& path, const std::string& secret) {
    response = {0};
    proxied.serve({.target = "/insight/apis/insight.headroom.dev/v1alpha1" + path,
                   .headers = {{insight::kReadTokenHeader, secret}}},
                  [this](http::Response given) { response = std::move(given); });
    api.loop.run_for(10ms);
  }

  // Answers Headroom's reading of a token, and gives its path.
  std::string has_token(Duration left) {
    const Json token{{"metadata", {{"resourceVersion", "7"}}},
                     {"secret", "right"},
                     {"expires", format_time(api.loop.now() + left)}};
    std::string path = api.answer(200, to_text(token)).target;
    api.loop.run_for(0s);
    return path;
  }

  FakeApi api;
  insight::Api insight{api.loop};
  insight::ProxiedApi proxied{api.loop, api.client, insight};
  http::Response response;
};

TEST_F(ReadTokens, ATokenOpensOnlyItsOwnNamespaceAndResource) {
  call("/namespaces/shop/things", "right");
  EXPECT_EQ(has_token(30s), "/apis/headroom.dev/v1alpha1/namespaces/shop/readtokens/things");
  EXPECT_THAT(response.body, HasSubstr(R"("namespace":"shop")"));
  for (const char* wrong : {"", "righ"}) {
    call("/things", wrong);
    EXPECT_EQ(has_token(30s), "/apis/headroom.dev/v1alpha1/clusterreadtokens/things");
    EXPECT_EQ(response.status, http::kGone);
  }
  for (const char* path : {"/namespaces/shop/others", "/namespaces/a%2Fb/things", ""}) {
    call(path, "right");
    EXPECT_EQ(response.status, http::kNotFound) << path;
  }
  EXPECT_EQ(api.waiting(), 0);
}

TEST_F(ReadTokens, OneThatHasExpiredOrWouldLastTooLongIsReplaced) {
  std::set<std::string> secrets{"right"};
  for (const Duration left : {Duration(-1s), Duration(24h)}) {
    call("/namespaces/shop/things", "right");
    has_token(left);
    const Json written = Json::parse(api.answer(200, "{}").body);
    EXPECT_EQ(written["metadata"]["resourceVersion"], "7");
    EXPECT_TRUE(secrets.insert(written["secret"].get<std::string>()).second);
    EXPECT_EQ(response.status, http::kGone);
  }
}

}  // namespace
}  // namespace headroom::test
