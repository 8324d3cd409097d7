#include "insight/read_tokens.h"

#include <gmock/gmock.h>

#include "base/formats/json_writer.h"
#include "kube/serving/aggregated_apis.h"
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

TEST(InsightApi, ALongListComesInPartsAndHoldsUpNoOtherWhileItsCallerWaits) {
  VirtualLoop loop(kNow);
  insight::Api api(loop);
  const auto list = [](const std::string& /*ns*/, const insight::ServedResource::Emit& emit) -> Walk {
    return [emit, count = 0]() mutable {
      emit({"shop", "web"}, Json{{"summary", std::string(http::Part::kEnough, 'x')}});
      return ++count < 2;
    };
  };
  api.add({.plural = "things", .kind = "Thing", .list = list});
  std::vector<http::Part> parts;
  const Callback<http::Part> take = [&](const Result<http::Part>& part) { parts.push_back(part.value()); };
  for (int i = 0; i < 2; ++i) api.serve({{.resource = "things"}}, take);
  loop.run_for(1s);
  ASSERT_EQ(parts.size(), 2);
  parts[0].next(take);
  loop.run_for(1s);
  ASSERT_EQ(parts.size(), 3);
  EXPECT_FALSE(parts[2].next);
  EXPECT_EQ(Json::parse(parts[0].text + parts[2].text)["items"].size(), 2);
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
