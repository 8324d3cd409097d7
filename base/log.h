#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

namespace headroom::log {

enum class Level : uint8_t { Debug, Info, Warning, Error };
enum class Format : uint8_t { Text, Json };

using Fields = std::initializer_list<std::pair<std::string_view, std::string>>;

// Call before any other thread logs.
void configure(Level least, Format format);

// One line on standard error, whatever the text holds.
void write(Level level, std::string_view message, Fields fields);

inline void debug(std::string_view message, Fields fields = {}) {
  write(Level::Debug, message, fields);
}

inline void info(std::string_view message, Fields fields = {}) {
  write(Level::Info, message, fields);
}

inline void warning(std::string_view message, Fields fields = {}) {
  write(Level::Warning, message, fields);
}

inline void error(std::string_view message, Fields fields = {}) {
  write(Level::Error, message, fields);
}

}  // namespace headroom::log
