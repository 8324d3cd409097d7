#pragma once

#include <gmock/gmock.h>

#include "base/log.h"
#include "tests/support/cluster/scene.h"

namespace headroom::test {

// What `./dev sandbox` runs.
class InSandbox : public testing::Test, public Testbed {
 protected:
  InSandbox() { log::configure(log::Level::Error, log::Format::Text); }

  void TearDown() override {
    if (HasFailure()) std::cerr << files().read("headroom.log");
  }

  Scene scene{*this};
};

}  // namespace headroom::test
