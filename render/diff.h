#pragma once

#include <string>
#include <string_view>

namespace headroom::render {

// As `diff -u` prints it. It is empty if the texts are the same.
std::string unified_diff(std::string_view old_name, std::string_view old_text, std::string_view new_name,
                         std::string_view new_text);

}  // namespace headroom::render
