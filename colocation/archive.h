#pragma once

#include <array>

#include "base/lifetime.h"
#include "colocation/context.h"
#include "colocation/workloads.h"

namespace headroom::colocation {

// Keeps the workloads' patterns in the cluster, so that they outlive the process.
class Archive {
 public:
  Archive(Context& context, Workloads& workloads) : context_(context), workloads_(workloads) {}

  // Reads the parts that are still unread, and writes those that are due.
  void sync();

 private:
  struct Part {
    bool read = false;     // It is not written before then, which would lose the past.
    bool foreign = false;  // A newer Headroom wrote it.
    bool empty = true;
    Duration due{};  // In uptime.
  };

  void on_read(int number, const Result<std::string>& bytes);
  void write(int number);

  Context& context_;
  Workloads& workloads_;
  std::array<Part, Actions::kHistoryParts> parts_;
  bool was_leading_ = false;
  Lifetime lifetime_;
};

}  // namespace headroom::colocation
