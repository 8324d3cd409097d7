#include <csignal>
#include <iostream>

#include <malloc.h>
#include <sys/resource.h>

#include "app/command_line.h"
#include "base/http/tls.h"

namespace {

// The pages of a list are large and brief. Left to itself, glibc would keep their memory for good, once for
// each thread that handled one.
void tune_allocator() {
  // NOLINTBEGIN(concurrency-mt-unsafe): no other thread exists yet.
  mallopt(M_MMAP_THRESHOLD, 512 * 1024);
  mallopt(M_TRIM_THRESHOLD, 4 * 1024 * 1024);
  mallopt(M_ARENA_MAX, 1);
  // NOLINTEND(concurrency-mt-unsafe)
}

// Each kubelet that is being scraped takes one, and the usual soft limit is 1,024.
void allow_all_descriptors() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

int main(int argc, char** argv) {
  tune_allocator();
  allow_all_descriptors();
  headroom::http::skip_default_ca_bundle();
  // A log reader that goes away must not stop the controllers.
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  return headroom::app::run_command_line({argv + 1, argv + argc}, std::cout, std::cerr);
}
