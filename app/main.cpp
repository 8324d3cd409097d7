#include <csignal>
#include <iostream>

#include "app/command_line.h"
#include "base/http/tls.h"

int main(int argc, char** argv) {
  headroom::http::skip_default_ca_bundle();
  static_cast<void>(
      std::signal(SIGPIPE, SIG_IGN));  // A log reader that goes away must not stop the controllers.
  return headroom::app::run_command_line({argv + 1, argv + argc}, std::cout, std::cerr);
}
