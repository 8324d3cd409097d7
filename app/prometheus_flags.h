#pragma once

#include <string>
#include <vector>

#include "app/flags.h"
#include "metrics-adapter/prometheus/client.h"

namespace headroom::app {

struct PrometheusFlags {
  std::string address;  // Empty without --prometheus.
  std::string password_file;
  metrics::PrometheusConfig config;  // Those of its fields that flags set directly.
};

// They open a group of their own.
void add_prometheus_flags(Flags& flags, PrometheusFlags& prometheus);

// It looks for the cluster only if the way leads through its API server.
Result<metrics::PrometheusConfig> prometheus_config(const PrometheusFlags& prometheus,
                                                    const kube::ConfigSearch& cluster);

}  // namespace headroom::app
