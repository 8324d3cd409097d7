#pragma once

// base/text/ parses and prints text: numbers for people, words for a shell, and foreign text made safe for a
// terminal.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace headroom {

inline bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

std::optional<int64_t> parse_integer(std::string_view text, int base = 10);
std::optional<double> parse_double(std::string_view text);  // Also NaN and infinity.

// From `12.5%` or `0.125`.
std::optional<double> parse_share(std::string_view text);

std::string_view trim(std::string_view text);
std::string lowercase(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator);

// At most `bytes` long, and never cut inside a UTF-8 character.
std::string_view truncate(std::string_view text, size_t bytes);

// With escapes for what a terminal obeys: the ASCII controls, U+0080 to U+009F, and the characters that
// change the direction of what follows. Line breaks stay.
std::string printable(std::string_view text);

// For JSON, and for YAML that has such characters only in double quotes. There the escapes mean the same.
std::string printable_document(std::string_view document);

// As printable, with line breaks as escapes too, so that foreign text stays on its line.
std::string one_line(std::string_view text);

// Foreign text inside a message: quoted, on one line, and cut if long.
std::string quote(std::string_view text);

// One word to a shell, whatever it holds. For commands that are printed to be pasted.
std::string shell_word(std::string_view text);

// Of a variable, a header or a query's parameter. Empty if there is none of that name.
std::string value_of(const std::map<std::string, std::string>& values, const std::string& name);

// FNV-1a, for names and places that must come out the same in every build.
uint32_t stable_hash(std::string_view text);

std::string base64_encode(std::string_view bytes);
Result<std::string> base64_decode(std::string_view text);

}  // namespace headroom
