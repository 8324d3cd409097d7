#include <gtest/gtest.h>

#include "base/text/wording.h"

namespace headroom::test {
namespace {

TEST(Setting, NamesWhatToSetInTheChart) {
  EXPECT_EQ(setting("--stock-hpas=manage"), "hpa.mode=manage (--stock-hpas=manage)");
  EXPECT_EQ(setting("--kube-api-qps"), "--kube-api-qps (in the chart's extraArgs)");
}

}  // namespace
}  // namespace headroom::test
