#pragma once

// metrics-adapter/serving/ serves the resource, custom and external metrics APIs behind the API server, from
// what the `Adapter` knows.

#include "kube/serving/aggregated_apis.h"
#include "kube/serving/ttl_cache.h"
#include "metrics-adapter/adapter.h"

namespace headroom::metrics {

// The three metrics APIs.
class Server {
 public:
  Server(Loop& loop, Telemetry& telemetry, Adapter& adapter, kube::AggregatedApis& apis);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

  // Answers a call that has been authorized.
  void route(const kube::ApiCall& call, const Callback<http::Part>& done);

 private:
  void serve_resource_metrics(const kube::ApiCall& call, const Callback<http::Part>& done);

  Loop& loop_;
  Adapter& adapter_;
  // Discovery can be megabytes, and each API server asks for it five times at once.
  kube::TtlCache<std::string> discovery_;
};

}  // namespace headroom::metrics
