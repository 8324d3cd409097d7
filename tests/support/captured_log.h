#pragma once

#include <string>

#include <gtest/gtest.h>

#include "base/log.h"

namespace headroom::test {

// The warnings and errors that `work` logs.
template <class Work>
std::string warnings_of(Work work) {
  log::configure(log::Level::Warning, log::Format::Text);
  testing::internal::CaptureStderr();
  work();
  return testing::internal::GetCapturedStderr();
}

}  // namespace headroom::test
