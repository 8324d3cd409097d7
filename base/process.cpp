#include "base/process.h"

#include <csignal>
#include <thread>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text/text.h"

namespace headroom {
namespace {

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(number_); }

  int number() const { return number_; }

  std::string content() const {
    std::string text(std::clamp<off_t>(lseek(number_, 0, SEEK_END), 0, kLargestTextFile), '\0');
    text.resize(std::max<ssize_t>(pread(number_, text.data(), text.size(), 0), 0));
    return text;
  }

 private:
  int number_;
};

std::vector<char*> null_terminated(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

const Environment& startup_environment() {
  static const Environment snapshot = [] {
    Environment variables;
    for (char** entry = environ; *entry != nullptr; ++entry) {
      const std::string_view text = *entry;
      const size_t equals = text.find('=');
      variables.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
    return variables;
  }();
  return snapshot;
}

std::optional<std::string> find_program(const std::string& name) {
  const auto runnable = [](const std::string& path) { return access(path.c_str(), X_OK) == 0; };
  if (name.find('/') != std::string::npos) return runnable(name) ? std::optional(name) : std::nullopt;
  const std::string search_path = value_of(startup_environment(), "PATH");
  for (const std::string_view folder : split(search_path, ':')) {
    std::string path = fmt::format("{}/{}", folder, name);
    if (runnable(path)) return path;
  }
  return std::nullopt;
}

Result<Process> Process::spawn(const Command& command, int output, int errors) {
  const std::optional<std::string> program = find_program(command.arguments.at(0));
  if (!program) return fail("cannot find the program {}", quote(command.arguments.at(0)));

  Environment environment = command.environment;
  environment.insert(startup_environment().begin(), startup_environment().end());
  std::vector<std::string> variables;
  for (const auto& [name, value] : environment) variables.push_back(fmt::format("{}={}", name, value));
  std::vector<std::string> arguments = command.arguments;
  const std::vector<char*> argv = null_terminated(arguments);
  const std::vector<char*> envp = null_terminated(variables);
  const Descriptor nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));

  const pid_t pid = nothing.number() < 0 || output < 0 || errors < 0 ? -1 : fork();
  if (pid < 0) return fail("cannot start {}: {}", *program, system_reason());
  if (pid > 0) return Process(pid);

  // In the child of a threaded process, only system calls are safe.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  setpgid(0, 0);  // A terminal's Ctrl-C is for the parent to act on.
  dup2(nothing.number(), STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  dup2(errors, STDERR_FILENO);
  closefrom(STDERR_FILENO + 1);
  execve(program->c_str(), argv.data(), envp.data());
  _exit(127);
}

Result<Process> Process::start(const Command& command, const std::string& log_path) {
  const Descriptor log(open(log_path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  if (log.number() < 0) return fail("cannot write {}: {}", log_path, system_reason());
  return spawn(command, log.number(), log.number());
}

Result<CommandOutcome> Process::run(const Command& command, Duration timeout) {
  // Unlike pipes, files in memory never block the child, and nobody waits for its children to close them.
  const Descriptor output(memfd_create("output", MFD_CLOEXEC));
  const Descriptor errors(memfd_create("errors", MFD_CLOEXEC));
  Result<Process> child = spawn(command, output.number(), errors.number());
  if (!child) return fail(child.error());
  const std::optional<int> exit_code = child->wait(timeout);
  if (!exit_code) return fail("{} did not end within {}", command.arguments.at(0), format_duration(timeout));
  return CommandOutcome{*exit_code, output.content(), errors.content()};
}

Process& Process::operator=(Process&& other) noexcept {
  std::swap(pid_, other.pid_);
  std::swap(exit_code_, other.exit_code_);
  return *this;
}

Process::~Process() {
  if (pid_ == 0) return;
  kill(-pid_, SIGKILL);
  kill(pid_, SIGKILL);  // It may not have made its group yet.
  waitpid(pid_, nullptr, 0);
}

void Process::signal(int number) const {
  if (pid_ != 0) kill(pid_, number);
}

std::optional<int> Process::wait(Duration timeout) {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  while (pid_ != 0) {
    int status = 0;
    if (waitpid(pid_, &status, WNOHANG) == pid_) {
      pid_ = 0;
      exit_code_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    } else if (std::chrono::steady_clock::now() >= deadline) {
      break;
    } else {
      std::this_thread::sleep_for(5ms);
    }
  }
  return exit_code_;
}

}  // namespace headroom
