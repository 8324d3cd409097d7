#include "base/text/text.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>

namespace headroom {
namespace {

constexpr std::string_view kSpace = " \t\r\n";

struct Control {
  uint32_t code = 0;
  size_t bytes = 0;  // 0 if the character is no control.
};

Control control_at(std::string_view text, size_t at) {
  const auto byte = [&](size_t i) -> uint32_t {
    return at + i < text.size() ? static_cast<unsigned char>(text[at + i]) : 0U;
  };
  const uint32_t first = byte(0);
  if (first < 0x20U || first == 0x7FU) return {first, 1};
  if (first == 0xC2U && byte(1) >= 0x80U && byte(1) < 0xA0U) return {byte(1), 2};
  if (first != 0xE2U || (byte(1) & 0xC0U) != 0x80U || (byte(2) & 0xC0U) != 0x80U) return {};
  const uint32_t code = 0x2000U | ((byte(1) & 0x3FU) << 6U) | (byte(2) & 0x3FU);
  const bool directs = (code >= 0x202AU && code <= 0x202EU) || (code >= 0x2066U && code <= 0x2069U);
  return directs ? Control{code, 3} : Control();
}

std::string escape_controls(std::string_view text, std::string (*escape)(uint32_t code)) {
  std::string safe;
  size_t copied = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const Control control = control_at(text, at);
    if (control.bytes == 0) continue;
    safe.append(text.substr(copied, at - copied)).append(escape(control.code));
    copied = at + control.bytes;
  }
  safe.append(text.substr(copied));
  return safe;
}

}  // namespace

std::optional<int64_t> parse_integer(std::string_view text, int base) {
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

std::optional<double> parse_double(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

std::optional<double> parse_share(std::string_view text) {
  if (!text.ends_with('%')) return parse_double(trim(text));
  const std::optional<double> percent = parse_double(trim(text.substr(0, text.size() - 1)));
  return percent ? std::optional(*percent / 100) : std::nullopt;
}

std::string_view trim(std::string_view text) {
  const size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string lowercase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t start = 0; start <= text.size();) {
    const size_t end = std::min(text.find(separator, start), text.size());
    parts.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

std::string_view truncate(std::string_view text, size_t bytes) {
  if (text.size() <= bytes) return text;
  const auto continues_a_character = [](char c) { return (static_cast<unsigned char>(c) & 0xC0U) == 0x80U; };
  while (bytes > 0 && continues_a_character(text[bytes])) --bytes;
  return text.substr(0, bytes);
}

std::string printable(std::string_view text) {
  return escape_controls(text, [](uint32_t code) -> std::string {
    if (code == '\n') return "\n";
    return code < 0x80U ? fmt::format("\\x{:02x}", code) : fmt::format("\\u{:04x}", code);
  });
}

std::string printable_document(std::string_view document) {
  return escape_controls(document, [](uint32_t code) {
    return code == '\n' ? std::string("\n") : fmt::format("\\u{:04x}", code);
  });
}

std::string one_line(std::string_view text) {
  std::string line;
  for (const char c : printable(text)) line.append(c == '\n' ? "\\n" : std::string_view(&c, 1));
  return line;
}

std::string quote(std::string_view text) {
  constexpr size_t kLongest = 120;
  return fmt::format("\"{}{}\"", one_line(truncate(text, kLongest)), text.size() > kLongest ? "..." : "");
}

std::string shell_word(std::string_view text) {
  constexpr std::string_view kPlain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./:";
  if (!text.empty() && text.find_first_not_of(kPlain) == std::string_view::npos) return std::string(text);
  std::string quoted = "'";
  for (const char c : one_line(text)) quoted += c == '\'' ? std::string(R"('\'')") : std::string(1, c);
  return quoted + "'";
}

std::string value_of(const std::map<std::string, std::string>& values, const std::string& name) {
  const auto found = values.find(name);
  return found == values.end() ? "" : found->second;
}

uint32_t stable_hash(std::string_view text) {
  uint32_t hash = 2166136261U;
  for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 16777619U;
  return hash;
}

std::string base64_encode(std::string_view bytes) {
  const std::vector<unsigned char> in(bytes.begin(), bytes.end());
  std::vector<unsigned char> out((in.size() * 2) + 4);
  const int length = EVP_EncodeBlock(out.data(), in.data(), static_cast<int>(in.size()));
  return {out.begin(), out.begin() + length};
}

Result<std::string> base64_decode(std::string_view text) {
  std::vector<unsigned char> in(text.begin(), text.end());
  std::erase_if(in, [](unsigned char c) { return std::isspace(c) != 0; });
  std::vector<unsigned char> out(in.size());
  int length = EVP_DecodeBlock(out.data(), in.data(), static_cast<int>(in.size()));
  // OpenSSL decodes padding as zero bytes.
  length -= static_cast<int>(std::ranges::count(in, '='));
  if (length < 0) return fail("it is not base64");
  return std::string(out.begin(), out.begin() + length);
}

}  // namespace headroom
