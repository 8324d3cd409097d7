#pragma once

#include <string>
#include <vector>

namespace headroom::app {

enum class Shell : uint8_t { Bash, Zsh, Fish };

struct CommandWords {
  std::string name;
  std::vector<std::string> flags;  // With their dashes.
};

// A script that completes commands, their flags, and else files.
std::string completion_script(Shell shell, const std::vector<CommandWords>& commands);

}  // namespace headroom::app
