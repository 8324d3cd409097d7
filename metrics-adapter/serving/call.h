#pragma once

#include "kube/serving/gatekeeper.h"
#include "metrics-adapter/adapter.h"

namespace headroom::metrics {

struct Call {
  kube::Access access;
  http::Query query;
  bool wants_table = false;

  // That of a query parameter, which may be absent.
  Result<kube::Selector> selector(const std::string& parameter) const;
};

// What the Server chooses between. Each answers with JSON.
Result<std::string> serve_discovery(const Adapter& adapter, const Call& call);
void serve_resource_metrics(Adapter& adapter, const Call& call, const Callback<std::string>& done);
void serve_custom_metrics(Adapter& adapter, const Call& call, const Callback<std::string>& done);
void serve_external_metrics(Adapter& adapter, const Call& call, const Callback<std::string>& done);

inline tl::unexpected<Error> not_found(
    std::string message = "the server could not find the requested resource") {
  return fail(Error{std::move(message), http::kNotFound});
}

}  // namespace headroom::metrics
