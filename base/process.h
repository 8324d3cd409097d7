#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <sys/types.h>

#include "base/result.h"
#include "base/time/time.h"

namespace headroom {

using Environment = std::map<std::string, std::string>;

// The environment as the process received it.
const Environment& startup_environment();

std::optional<std::string> find_program(const std::string& name);

struct Command {
  std::vector<std::string> arguments;  // The first names the program. No shell is involved.
  Environment environment;             // Added to the startup environment.
};

struct CommandOutcome {
  int exit_code = 0;  // 128 + N after signal N.
  std::string output;
  std::string errors;
};

// A child process. It is killed when this object goes, or when the thread that started it ends.
class Process {
 public:
  // Appends all its output to the file.
  static Result<Process> start(const Command& command, const std::string& log_path);

  // Blocks until the command ends, and kills it at the timeout.
  static Result<CommandOutcome> run(const Command& command, Duration timeout);

  Process(Process&& other) noexcept : pid_(std::exchange(other.pid_, 0)), exit_code_(other.exit_code_) {}
  Process& operator=(Process&& other) noexcept;
  ~Process();

  pid_t pid() const { return pid_; }
  void signal(int number) const;

  // The exit code, or nothing if it still runs at the timeout.
  std::optional<int> wait(Duration timeout);

 private:
  explicit Process(pid_t pid) : pid_(pid) {}
  static Result<Process> spawn(const Command& command, int output, int errors);

  pid_t pid_;  // 0 once reaped.
  std::optional<int> exit_code_;
};

}  // namespace headroom
