#include "base/log.h"

#include <array>

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "base/formats/json_writer.h"
#include "base/text/abridged.h"
#include "base/text/text.h"

namespace headroom::log {
namespace {

constexpr size_t kLongestText = 4000;  // Of a message, and of each field.

struct Output {
  Output() { set(Level::Info, Format::Text); }

  void set(Level least, Format chosen) {
    format = chosen;
    logger.set_level(spdlog_level(least));
    logger.set_pattern(format == Format::Json ? R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l",%v})"
                                              : "%Y-%m-%dT%H:%M:%S.%eZ %-7l %v",
                       spdlog::pattern_time_type::utc);
  }

  static spdlog::level::level_enum spdlog_level(Level level) {
    constexpr std::array kLevels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                                 spdlog::level::err};
    return kLevels.at(static_cast<size_t>(level));
  }

  spdlog::logger logger{"headroom", std::make_shared<spdlog::sinks::stderr_sink_mt>()};
  Format format = Format::Text;
};

Output& output() {
  static Output instance;
  return instance;
}

std::string json_members(std::string_view message, Fields fields) {
  std::string line = "\"message\":" + to_text(abridged(message, kLongestText));
  for (const auto& [key, value] : fields)
    line += fmt::format(",{}:{}", to_text(key), to_text(abridged(value, kLongestText)));
  return line;
}

std::string text_line(std::string_view message, Fields fields) {
  std::string line = abridged(message, kLongestText);
  for (const auto& [key, whole] : fields) {
    const std::string value = abridged(whole, kLongestText);
    const bool bare = !value.empty() && value.find_first_of(" \"") == std::string::npos;
    line += fmt::format(" {}={}", key, bare ? value : to_text(value));
  }
  return one_line(line);
}

}  // namespace

void configure(Level least, Format format) {
  output().set(least, format);
}

void write(Level level, std::string_view message, Fields fields) {
  Output& out = output();
  if (!out.logger.should_log(Output::spdlog_level(level))) return;
  out.logger.log(Output::spdlog_level(level),
                 out.format == Format::Json ? json_members(message, fields) : text_line(message, fields));
}

}  // namespace headroom::log
