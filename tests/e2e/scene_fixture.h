#pragma once

#include <gmock/gmock.h>

#include "base/files.h"
#include "base/log.h"
#include "tests/support/cluster/scene.h"

namespace headroom::test {

// What `./dev sandbox` runs.
class InSandbox : public testing::Test, public Testbed {
 protected:
  InSandbox() { log::configure(log::Level::Error, log::Format::Text); }

  void TearDown() override {
    if (HasFailure()) std::cerr << read_file(files().path("headroom-2.log")).value_or("");
  }

  Scene scene{*this};
};

}  // namespace headroom::test
