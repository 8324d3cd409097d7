#include <csignal>
#include <filesystem>

#include <gmock/gmock.h>

#include "base/files.h"
#include "base/process.h"
#include "tests/support/must.h"
#include "tests/support/scratch.h"
#include "tests/support/waiting.h"

namespace headroom::test {
namespace {

int processes_that_name(const std::string& folder) {
  int count = 0;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    if (read_file(entry.path() / "cmdline").value_or("").find(folder) != std::string::npos) ++count;
  }
  return count;
}

TEST(Sandbox, ScalesItsExampleAndLeavesNothingAfterCtrlC) {
  const Scratch files;
  const std::string temporary = files.path("temporary");
  std::filesystem::create_directory(temporary);
  Process sandbox = must(
      Process::start({{built_program("headroom_sandbox")}, {{"TMPDIR", temporary}}}, files.path("output")));
  wait_until(
      "the example has scaled",
      [&] { return testing::Value(files.read("output"), testing::HasSubstr("###")); }, 3min);
  EXPECT_THAT(files.read("output"), testing::HasSubstr("export KUBECONFIG=" + temporary));
  EXPECT_EQ(processes_that_name(temporary), 4);

  sandbox.signal(SIGINT);
  EXPECT_EQ(sandbox.wait(1min), 0);
  EXPECT_EQ(processes_that_name(temporary), 0);
  EXPECT_TRUE(std::filesystem::is_empty(temporary));
}

}  // namespace
}  // namespace headroom::test
