#pragma once

#include <string>

#include "kube/client/config.h"
#include "kube/objects/meta.h"

namespace headroom::app {

// The settings of `headroom run` that belong to no one component.
struct RunOptions {
  kube::ConfigSearch cluster;
  bool dry_run = false;
  bool leader_elect = true;
  kube::ObjectKey lease{"kube-system", "headroom"};
  Duration lease_duration = 15s;
  std::string http_address = "127.0.0.1:8480";
  double requests_per_second = 200;
  Duration survey_period = 30s;
};

}  // namespace headroom::app
