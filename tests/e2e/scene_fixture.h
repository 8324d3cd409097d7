#pragma once

#include <gmock/gmock.h>

#include "tests/support/cluster/scene.h"

namespace headroom::test {

// What `./dev sandbox` runs.
class InSandbox : public testing::Test, public Testbed {
 protected:
  void TearDown() override {
    if (HasFailure()) print_headroom_logs();
  }

  Scene scene{*this};
};

}  // namespace headroom::test
