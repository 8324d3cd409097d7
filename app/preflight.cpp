#include "app/preflight.h"

#include <algorithm>

#include "base/json_writer.h"
#include "base/text.h"

namespace headroom::app {
namespace {

struct Permission {
  std::string verb;
  kube::ApiResource resource;
  std::string subresource;
  kube::ObjectKey scope;

  std::string text() const {
    return fmt::format("{} {}{}{}", verb, resource.qualified_name(),
                       subresource.empty() ? "" : "/" + subresource,
                       scope.ns.empty() ? "" : " in " + scope.ns);
  }
};

std::vector<Permission> needed_permissions(const RunOptions& options) {
  std::vector<Permission> needed;
  const auto follow = [&](const kube::ApiResource& resource) {
    needed.insert(needed.end(), {{"list", resource}, {"watch", resource}});
  };
  const bool writes_hpas = options.runs_hpa && options.hpa.stock_hpas != hpa::StockHpas::Observe;
  follow(kube::kPods);
  if (options.runs_hpa) {
    follow(kube::kHpas);
    for (const kube::WorkloadStore& workload : kube::Cluster().workloads) follow(workload.resource);
    needed.push_back({"list", {.group = "metrics.k8s.io", .plural = "pods"}});
  }
  if (writes_hpas)
    needed.insert(needed.end(), {{"patch", kube::kHpas, "status"}, {"patch", kube::kDeployments, "scale"}});
  if (options.runs_scheduler) {
    follow(kube::kNodes);
    needed.insert(needed.end(), {{"create", kube::kPods, "binding"}, {"patch", kube::kPods, "status"}});
  }
  if (writes_hpas || options.runs_scheduler) needed.push_back({"create", kube::kEvents});
  if (options.leader_elect) {
    needed.insert(needed.end(), {{"create", kube::kLeases, "", {options.lease.ns, ""}},
                                 {"get", kube::kLeases, "", options.lease},
                                 {"patch", kube::kLeases, "", options.lease}});
  }
  return needed;
}

// Asks one at a time, so that a cluster that cannot be reached fails on the first.
class AccessCheck : public std::enable_shared_from_this<AccessCheck> {
 public:
  AccessCheck(kube::Client& client, std::string origin, std::vector<Permission> needed, Callback<> done)
      : client_(client), origin_(std::move(origin)), needed_(std::move(needed)), done_(std::move(done)) {}

  void ask(size_t index) {
    if (index == needed_.size()) {
      done_(verdict());
      return;
    }
    const Permission& permission = needed_[index];
    const Json attributes{{"verb", permission.verb},
                          {"group", permission.resource.group},
                          {"resource", permission.resource.plural},
                          {"subresource", permission.subresource},
                          {"namespace", permission.scope.ns},
                          {"name", permission.scope.name}};
    client_.send({.method = "POST",
                  .path = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews",
                  .body = to_text({{"spec", {{"resourceAttributes", attributes}}}}),
                  .timeout = 20s},
                 [self = shared_from_this(), index](const auto& body) { self->on_answer(index, body); });
  }

 private:
  void on_answer(size_t index, const Result<std::string>& body) {
    const Result<bool> allowed =
        decode_reply(body, [](JsonView review) { return review["status"]["allowed"].boolean(); });
    if (!allowed) {
      done_(fail(with_remedy(allowed.error(), origin_)));
      return;
    }
    if (!*allowed) lacking_.push_back(needed_[index].text());
    ask(index + 1);
  }

  Result<> verdict() const {
    if (lacking_.empty()) return {};
    return fail("{} may not {}; give it the roles in manifests/rbac.yaml", origin_, join(lacking_, ", "));
  }

  kube::Client& client_;
  std::string origin_;
  std::vector<Permission> needed_;
  Callback<> done_;
  std::vector<std::string> lacking_;
};

}  // namespace

Error with_remedy(const Error& error, const std::string& origin) {
  if (error.http_status == http::kUnauthorized) {
    return {fmt::format("the API server does not accept the credentials of {}; log in again or renew them",
                        origin)};
  }
  if (error.message.starts_with(origin)) return error;
  return {fmt::format("{}; check {}", error.message, origin)};
}

void check_access(kube::Client& client, const std::string& origin, const RunOptions& options,
                  Callback<> done) {
  std::make_shared<AccessCheck>(client, origin, needed_permissions(options), std::move(done))->ask(0);
}

}  // namespace headroom::app
