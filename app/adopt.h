#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "kube/client/config.h"

namespace headroom::app {

struct AdoptOptions {
  kube::ConfigSearch cluster;
  std::string ns;                  // If empty, the context's.
  std::vector<std::string> names;  // NAME, hpa/NAME or autoscaler/NAME.
  std::string file;                // In place of names.
};

// Prints the converted manifests to `out`, and the steps to take to `steps`. It changes nothing.
Result<> adopt(const AdoptOptions& options, std::ostream& out, std::ostream& steps);

// What is wrong with a name's form; empty if nothing is.
std::string check_adopt_name(const std::string& name);

}  // namespace headroom::app
