#include "inputs/cluster/permissions.h"

#include <algorithm>
#include <memory>

#include "base/formats/json_view.h"
#include "base/formats/json_writer.h"

namespace headroom::inputs {
namespace {

struct Reviews {
  kube::Client& client;
  std::vector<Permission> needed;
  kube::ObjectKey account;
  Callback<std::vector<std::string>> done;
  std::vector<std::string> refused;
};

kube::ApiRequest review_of(const Permission& permission, const kube::ObjectKey& account) {
  Json spec{{"resourceAttributes",
             {{"verb", permission.verb},
              {"group", permission.resource.group},
              {"resource", permission.resource.plural},
              {"subresource", permission.subresource},
              {"namespace", permission.scope.ns},
              {"name", permission.scope.name}}}};
  if (!account.name.empty()) {
    spec["user"] = fmt::format("system:serviceaccount:{}:{}", account.ns, account.name);
    spec["groups"] = {"system:authenticated", "system:serviceaccounts",
                      "system:serviceaccounts:" + account.ns};
  }
  return {.method = "POST",
          .path = fmt::format("/apis/authorization.k8s.io/v1/{}subjectaccessreviews",
                              account.name.empty() ? "self" : ""),
          .body = to_text({{"spec", spec}}),
          .timeout = 20s};
}

void ask_from(size_t index, const std::shared_ptr<Reviews>& reviews) {
  if (index == reviews->needed.size()) return reviews->done(reviews->refused);
  reviews->client.send(
      review_of(reviews->needed[index], reviews->account), [index, reviews](const auto& body) {
        const Result<bool> allowed =
            decode_reply(body, [](JsonView review) { return review["status"]["allowed"].boolean(); });
        if (!allowed) return reviews->done(fail(allowed.error()));
        const std::string text = reviews->needed[index].text();
        if (!*allowed && std::ranges::count(reviews->refused, text) == 0) reviews->refused.push_back(text);
        ask_from(index + 1, reviews);
      });
}

}  // namespace

std::string Permission::text() const {
  return fmt::format("{} {}{}{}", verb, resource.qualified_name(),
                     subresource.empty() ? "" : "/" + subresource, scope.ns.empty() ? "" : " in " + scope.ns);
}

void find_refused(kube::Client& client, const std::vector<Permission>& needed, const kube::ObjectKey& account,
                  Callback<std::vector<std::string>> done) {
  ask_from(0, std::make_shared<Reviews>(Reviews{client, needed, account, std::move(done), {}}));
}

}  // namespace headroom::inputs
