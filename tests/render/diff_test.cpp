#include "render/diff.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

namespace headroom::test {
namespace {

std::string diff(const std::string& before, const std::string& after) {
  return render::unified_diff("a", before, "b", after);
}

TEST(Diff, ChangesThatAreFarApartGetAHunkEach) {
  std::string middle;
  for (int line = 1; line <= 7; ++line) middle += fmt::format("{}\n", line);
  EXPECT_EQ(diff("x\n" + middle, "y\nz\n" + middle + "end\n"),
            "--- a\n+++ b\n@@ -1,4 +1,5 @@\n-x\n+y\n+z\n 1\n 2\n 3\n@@ -6,3 +7,4 @@\n 5\n 6\n 7\n+end\n");
  EXPECT_EQ(diff(middle, middle), "");
}

TEST(Diff, ANewFileAndAMissingLineEndAreMarked) {
  EXPECT_EQ(diff("", "x\n"), "--- a\n+++ b\n@@ -0,0 +1,1 @@\n+x\n");
  EXPECT_EQ(
      diff("x", "y"),
      "--- a\n+++ b\n@@ -1,1 +1,1 @@\n-x\n\\ No newline at end of file\n+y\n\\ No newline at end of file\n");
}

}  // namespace
}  // namespace headroom::test
