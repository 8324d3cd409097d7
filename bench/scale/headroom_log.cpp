#include "bench/scale/headroom_log.h"

#include <algorithm>
#include <fstream>
#include <sstream>

#include "base/text/text.h"

namespace headroom::bench {
namespace {

std::string without_digits(std::string text) {
  std::erase_if(text, is_digit);
  return text;
}

}  // namespace

bool HeadroomLog::has_said(const std::string& word) {
  read_on();
  return said_.contains(word);
}

std::vector<SlowTurns> HeadroomLog::take_turns() {
  read_on();
  std::vector<SlowTurns> all;
  all.reserve(turns_.size());
  for (const auto& [cause, turns] : turns_) all.push_back(turns);
  turns_.clear();
  std::ranges::sort(all, std::greater(), &SlowTurns::longest_ms);
  return all;
}

// A last line without its end is still being written.
void HeadroomLog::read_on() {
  std::ifstream file(file_);
  file.seekg(offset_);
  for (std::string line; std::getline(file, line) && !file.eof(); offset_ += std::ssize(line) + 1) note(line);
}

void HeadroomLog::note(const std::string& line) {
  constexpr std::string_view kTook = " took=";
  constexpr std::string_view kCause = " cause=";
  std::istringstream words(line);
  std::string time;
  std::string level;
  std::string message;
  std::getline(words >> time >> level >> std::ws, message);
  if (message.starts_with("a slow turn of the event loop")) {
    const int64_t took = std::stoll(message.substr(message.find(kTook) + kTook.size()));
    const std::string cause = message.substr(message.find(kCause) + kCause.size());
    SlowTurns& turns = turns_[without_digits(cause)];
    ++turns.count;
    if (took > turns.longest_ms) turns = {turns.count, took, cause};
  } else if (level == "info") {
    said_.insert(message.substr(0, message.find(' ')));
  } else if (level != "debug") {
    ++warnings_[without_digits(std::string(truncate(message, 200)))];
  }
}

}  // namespace headroom::bench
