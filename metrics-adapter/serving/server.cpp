#include "metrics-adapter/serving/server.h"

#include <algorithm>

#include "kube/serving/https_site.h"
#include "metrics-adapter/apis.h"

namespace headroom::metrics {
namespace {

Call call_of(const http::Request& request, kube::Access access) {
  const auto accept = request.headers.find("accept");
  const bool wants_table =
      accept != request.headers.end() && accept->second.find("as=Table") < accept->second.find(',');
  return {std::move(access), http::query_of(request.target), wants_table};
}

}  // namespace

Result<kube::Selector> Call::selector(const std::string& parameter) const {
  const auto given = query.find(parameter);
  return kube::Selector::parse(given == query.end() ? "" : given->second).map_error([&](const Error& error) {
    return Error{fmt::format("{}: {}", parameter, error.message), http::kBadRequest};
  });
}

void Server::serve(const http::Request& request, const http::Server::Respond& respond) {
  const Callback<std::string> done = [respond](Result<std::string> body) {
    respond(body ? kube::json_response(std::move(*body)) : kube::status_response(body.error()));
  };
  const Result<kube::Access> access = kube::access_of(request);
  if (!access) {
    done(fail(access.error()));
    return;
  }
  gatekeeper_.admit(request, *access,
                    [this, call = call_of(request, *access), done](const Result<>& admitted) {
                      if (admitted) {
                        route(call, done);
                      } else {
                        done(fail(admitted.error()));
                      }
                    });
}

void Server::route(const Call& call, const Callback<std::string>& done) {
  const Api api{call.access.group, call.access.version};
  if (call.access.resource.empty()) {
    discovery_.get(api.text(), [&](const auto& answer) { answer(serve_discovery(adapter_, call)); }, done);
  } else if (api == kResourceApi) {
    serve_resource_metrics(adapter_, call, done);
  } else if (api == kCustomApi || api == kOldCustomApi) {
    serve_custom_metrics(adapter_, call, done);
  } else if (api == kExternalApi) {
    serve_external_metrics(adapter_, call, done);
  } else {
    done(not_found());
  }
}

}  // namespace headroom::metrics
