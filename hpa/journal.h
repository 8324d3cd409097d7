#pragma once

#include <string>
#include <vector>

#include "hpa/decision/behavior.h"

// Recent changes of scale, kept in an annotation so that policy budgets outlive the process.
// The format is in docs/reference.md.
namespace headroom::hpa {

struct Journal {
  std::vector<ScaleChange> changes;
  bool from_newer_version = false;  // Then it is neither read nor overwritten.
};

Result<Journal> read_journal(const kube::Autoscaler& autoscaler);
std::string encode_journal(const std::vector<ScaleChange>& changes);

}  // namespace headroom::hpa
