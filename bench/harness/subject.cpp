#include "bench/harness/subject.h"

#include <algorithm>
#include <ctime>
#include <fstream>
#include <iterator>

#include "base/files.h"
#include "tests/support/must.h"
#include "tests/support/waiting.h"

namespace headroom::bench {
namespace {

Process start_with_empty_log(const std::vector<std::string>& arguments, const std::string& log_file) {
  test::must(write_file(log_file, ""));
  return test::must(Process::start({arguments}, log_file));
}

}  // namespace

Subject::Subject(const std::vector<std::string>& arguments, std::string log_file)
    : name_(arguments.at(0)),
      log_file_(std::move(log_file)),
      process_(start_with_empty_log(arguments, log_file_)) {}

double Subject::cpu_seconds() {
  let_run(0s);
  return cpu_seconds_of(process_.pid());
}

double Subject::mebibytes(const std::string& field) {
  let_run(0s);
  std::ifstream status(fmt::format("/proc/{}/status", process_.pid()));
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(field)) return std::stod(line.substr(field.size())) / 1024;
  }
  throw std::runtime_error("cannot read the memory of " + name_);
}

void Subject::let_run(Duration time) {
  if (const std::optional<int> code = process_.wait(time))
    throw std::runtime_error(fmt::format("{} ended with {}:\n{}", name_, *code, end_of_log()));
}

void Subject::let_run_until(const std::string& what, const std::function<bool()>& condition) {
  try {
    test::wait_until(what, [&] { return process_.wait(0s) || condition(); }, 5min);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("{}. The log of {} ends:\n{}", error.what(), name_, end_of_log()));
  }
  let_run(0s);
}

std::string Subject::end_of_log() const {
  constexpr std::streamoff kShown = 3000;
  std::ifstream file(log_file_, std::ios::ate);
  file.seekg(std::max<std::streamoff>(0, std::streamoff(file.tellg()) - kShown));
  return {std::istreambuf_iterator<char>(file), {}};
}

// /proc counts in ticks of 10 ms, which are too coarse for a program at rest.
double cpu_seconds_of(pid_t pid) {
  clockid_t clock{};
  timespec used{};
  if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &used) != 0)
    throw std::runtime_error(fmt::format("cannot read the CPU time of the process {}", pid));
  return static_cast<double>(used.tv_sec) + (static_cast<double>(used.tv_nsec) / 1e9);
}

Duration steady_time() {
  return std::chrono::duration_cast<Duration>(std::chrono::steady_clock::now().time_since_epoch());
}

}  // namespace headroom::bench
