#include "render/progress.h"

#include <algorithm>
#include <iostream>

#include <unistd.h>

#include "base/text/text.h"
#include "base/time/time.h"

namespace headroom::render {
namespace {

constexpr std::string_view kClearLine = "\r\x1b[K";
constexpr int kBarWidth = 24;

}  // namespace

Progress::Progress(std::ostream& errors, std::string label) : Progress(errors, std::move(label), 400ms) {
  if (&errors != &std::cerr || isatty(STDERR_FILENO) == 0) next_draw_ = Clock::time_point::max();
}

Progress::Progress(std::ostream& terminal, std::string label, std::chrono::milliseconds patience)
    : terminal_(terminal), label_(std::move(label)), next_draw_(Clock::now() + patience) {}

Progress::~Progress() {
  if (drawn_) terminal_ << kClearLine << std::flush;
}

bool Progress::take_turn() {
  const Clock::time_point now = Clock::now();
  if (now < next_draw_) return false;
  next_draw_ = now + 100ms;
  drawn_ = true;
  return true;
}

void Progress::show_bytes(size_t bytes) {
  if (take_turn())
    terminal_ << fmt::format("{}{}: {} MiB", kClearLine, one_line(label_), bytes >> 20U) << std::flush;
}

void Progress::show(double fraction) {
  if (!take_turn()) return;
  const double done = fraction > 0 ? std::min(fraction, 1.0) : 0;
  const std::string bar(static_cast<size_t>(done * kBarWidth), '#');
  terminal_ << fmt::format("{}{} [{:<{}}] {:3.0f}%", kClearLine, one_line(label_), bar, kBarWidth, done * 100)
            << std::flush;
}

}  // namespace headroom::render
