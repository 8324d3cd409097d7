#include "base/text/abridged.h"

#include <gmock/gmock.h>

#include "tests/support/captured_log.h"

namespace headroom::test {
namespace {

TEST(Abridged, KeepsBothEndsAndSaysHowMuchIsLeftOut) {
  EXPECT_EQ(abridged(std::string(100, 'a'), 100), std::string(100, 'a'));
  EXPECT_EQ(abridged(std::string(500, 'a') + std::string(500, 'z'), 100),
            std::string(25, 'a') + " [950 bytes left out] " + std::string(25, 'z'));
}

TEST(Abridged, CutsNoCharacterAndBoundsAnyBytes) {
  const auto accents = [](size_t count) { return join(std::vector<std::string>(count, "é"), ""); };
  EXPECT_EQ(abridged(accents(100), 100), accents(12) + " [150 bytes left out] " + accents(13));
  EXPECT_EQ(abridged(std::string(1000, '\x80'), 100), " [1000 bytes left out] ");
}

TEST(Abridged, AreTheLogsMessageAndEachField) {
  const std::string huge(1'000'000, 'x');
  const std::string line = warnings_of([&] { log::warning(huge, {{"error", huge}, {"object", "web"}}); });
  EXPECT_LT(line.size(), 8100);
  EXPECT_THAT(
      line, testing::AllOf(testing::HasSubstr("[996050 bytes left out]"), testing::HasSubstr(" object=web")));
}

}  // namespace
}  // namespace headroom::test
