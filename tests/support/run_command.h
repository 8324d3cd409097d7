#pragma once

#include <sstream>

#include "app/command_line.h"

namespace headroom::test {

struct Outcome {
  int code = 0;
  std::string out;
  std::string errors;
};

// `headroom ARGUMENTS`, in this process.
inline Outcome run_headroom(std::vector<std::string> arguments) {
  std::ostringstream out;
  std::ostringstream errors;
  const int code = app::run_command_line(std::move(arguments), out, errors);
  return {code, out.str(), errors.str()};
}

}  // namespace headroom::test
