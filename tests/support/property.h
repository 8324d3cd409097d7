#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>

namespace headroom::test {

// Checks a RapidCheck property with the seed of ctest's environment (RC_PARAMS), so that runs repeat.
template <class Property>
void expect_property(Property property) {
  EXPECT_TRUE(rc::check(property));
}

// From `least` to `most`, both included, at any size.
inline int pick(int least, int most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}

}  // namespace headroom::test
