#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/process.h"

namespace headroom::bench {

// A running program that is measured. Each call throws, with the end of its log, if it has ended.
class Subject {
 public:
  // The log starts empty.
  Subject(const std::vector<std::string>& arguments, std::string log_file);

  double cpu_seconds();
  double resident_mib() { return mebibytes("VmRSS:"); }
  double peak_mib() { return mebibytes("VmHWM:"); }

  void let_run(Duration time);
  void let_run_until(const std::string& what, const std::function<bool()>& condition);

 private:
  double mebibytes(const std::string& field);
  std::string end_of_log() const;

  std::string name_;
  std::string log_file_;
  Process process_;
};

double cpu_seconds_of(pid_t pid);

// By a clock that never jumps.
Duration steady_time();

}  // namespace headroom::bench
