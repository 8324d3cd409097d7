#pragma once

// app/print/ prints explanations and the status table for a terminal. No text from the cluster can carry an
// escape into these.

#include <ostream>

#include "insight/workloads/status.h"

namespace headroom::app {

// Lines are folded to `width`, unless that is 0.
std::string explanation_text(const insight::Explanation& explanation, size_t width);

std::string status_table(const std::vector<insight::WorkloadStatus>& statuses, bool with_namespaces,
                         const std::string& cluster_flags = "");

// 0 unless it is a terminal.
size_t width_of(const std::ostream& out);

}  // namespace headroom::app
