#pragma once

// app/ is the command line: flags, wiring and printing, and no domain logic. Each command has a file in
// commands/, and run/ connects the controllers to a real cluster.

#include <ostream>
#include <string>
#include <string_view>
#include <vector>

namespace headroom::app {

std::string_view version();

// `arguments` leaves out the program's name. The result is the exit code: 0, 1 for a failure, and 2 for
// a wrong call.
int run_command_line(std::vector<std::string> arguments, std::ostream& out, std::ostream& errors);

}  // namespace headroom::app
