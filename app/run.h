#pragma once

#include <set>
#include <string>

#include "hpa/context.h"
#include "kube/client/config.h"

namespace headroom::app {

struct RunOptions {
  kube::ConfigSearch cluster;
  bool runs_hpa = true;
  bool runs_scheduler = true;
  hpa::Options hpa;
  std::string scheduler_name = "headroom";
  bool dry_run = false;
  bool leader_elect = true;
  kube::ObjectKey lease{"kube-system", "headroom"};
  Duration lease_duration = 15s;
  std::string http_address = "127.0.0.1:8480";
  double requests_per_second = 200;
};

// Runs the controllers until a termination signal.
Result<> run(const RunOptions& options);

}  // namespace headroom::app
