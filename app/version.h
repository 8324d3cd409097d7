#pragma once

#include <string_view>

namespace headroom::app {

std::string_view version();

}  // namespace headroom::app
