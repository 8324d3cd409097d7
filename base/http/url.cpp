#include "base/http/url.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>

#include <arpa/inet.h>

#include "base/process.h"
#include "base/text/text.h"

namespace headroom::http {
namespace {

bool is_unreserved(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '-' || c == '.' || c == '_' || c == '~';
}

std::pair<std::string_view, std::string_view> cut(std::string_view text, char separator) {
  const size_t at = text.find(separator);
  if (at == std::string_view::npos) return {text, {}};
  return {text.substr(0, at), text.substr(at + 1)};
}

// An address as a text of 0s and 1s, in which a network is a prefix. Empty for a name.
std::string address_bits(const std::string& host) {
  std::array<unsigned char, 16> bytes{};
  const bool v4 = inet_pton(AF_INET, host.c_str(), bytes.data()) == 1;
  if (!v4 && inet_pton(AF_INET6, host.c_str(), bytes.data()) != 1) return "";
  std::string bits;
  for (size_t i = 0; i < (v4 ? 4 : bytes.size()); ++i) bits += fmt::format("{:08b}", bytes.at(i));
  return bits;
}

// `network` is an address, with or without a prefix length.
bool is_in_network(const std::string& host, std::string_view network) {
  const std::vector<std::string_view> parts = split(network, '/');
  const std::string wanted = address_bits(std::string(parts.front()));
  const std::string bits = address_bits(host);
  const auto length = static_cast<size_t>(parse_integer(parts.back()).value_or(std::ssize(wanted)));
  return bits.size() == wanted.size() && bits.starts_with(wanted.substr(0, length));
}

bool exempts(std::string_view entry, const Url& server) {
  if (entry == "*") return true;
  if (!address_bits(std::string(cut(entry, '/').first)).empty()) return is_in_network(server.host, entry);
  const Result<Url> named = parse_url(entry.substr(entry.starts_with("*.") ? 1 : 0), server.scheme);
  if (!named || (entry.find(':') != std::string_view::npos && named->port != server.port)) return false;
  if (named->host.starts_with('.')) return server.host.ends_with(named->host);
  return server.host == named->host || server.host.ends_with("." + named->host);
}

std::string proxy_setting(const Environment& environment, const std::string& name) {
  const std::string value = value_of(environment, name);
  return value.empty() ? value_of(environment, lowercase(name)) : value;
}

}  // namespace

std::string Url::text() const {
  return fmt::format("{}://{}{}", scheme, host_and_port(host, port), path);
}

Result<Url> parse_url(std::string_view text, std::string_view default_scheme) {
  Url url{.scheme = std::string(default_scheme)};
  std::string_view rest = trim(text);
  if (const size_t at = rest.find("://"); at != std::string_view::npos) {
    url.scheme = lowercase(rest.substr(0, at));
    rest.remove_prefix(at + 3);
  }
  auto [authority, path] = cut(rest, '/');
  while (path.ends_with('/')) path.remove_suffix(1);
  if (!path.empty()) url.path = fmt::format("/{}", path);

  if (const size_t at = authority.rfind('@'); at != std::string_view::npos) {
    const auto [user, password] = cut(authority.substr(0, at), ':');
    url.user = unescape(user);
    url.password = unescape(password);
    authority.remove_prefix(at + 1);
  }
  const bool bracketed = authority.starts_with('[');
  auto [host, port] = bracketed ? cut(authority.substr(1), ']') : cut(authority, ':');
  if (bracketed && port.starts_with(':')) port.remove_prefix(1);
  url.host = lowercase(host);
  if (host.empty() || !std::ranges::all_of(host, [](char c) { return is_unreserved(c) || c == ':'; })) {
    return fail("{} is not a host name or address", quote(host));
  }
  const int64_t usual_port = url.scheme == "https" ? 443 : 80;
  const int64_t number = port.empty() ? usual_port : parse_integer(port).value_or(-1);
  if (number < 0 || number > UINT16_MAX) return fail("{} is not a port", quote(port));
  url.port = static_cast<int>(number);
  return url;
}

std::string host_and_port(std::string_view host, int port) {
  return host.find(':') == std::string_view::npos ? fmt::format("{}:{}", host, port)
                                                  : fmt::format("[{}]:{}", host, port);
}

std::string escape(std::string_view text) {
  // As a segment, "." or ".." would walk the path.
  const bool only_dots = text.find_first_not_of('.') == std::string_view::npos;
  std::string escaped;
  for (const char c : text) {
    if (is_unreserved(c) && !only_dots) {
      escaped += c;
    } else {
      escaped += fmt::format("%{:02X}", static_cast<unsigned char>(c));
    }
  }
  return escaped;
}

std::string unescape(std::string_view text) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    unsigned char byte = 0;
    const std::string_view hex = text.substr(i + 1, 2);
    if (text[i] == '%' && hex.size() == 2 &&
        std::from_chars(hex.begin(), hex.end(), byte, 16).ptr == hex.end()) {
      plain += static_cast<char>(byte);
      i += 2;
    } else {
      plain += text[i];
    }
  }
  return plain;
}

std::string with_query(std::string path, const Query& query) {
  char separator = path.find('?') == std::string::npos ? '?' : '&';
  for (const auto& [name, value] : query) {
    if (!value.empty()) path += fmt::format("{}{}={}", std::exchange(separator, '&'), name, escape(value));
  }
  return path;
}

Query query_of(std::string_view target) {
  std::string text(cut(target, '?').second);
  std::ranges::replace(text, '+', ' ');
  Query query;
  for (const std::string_view pair : split(text, '&')) {
    const auto [name, value] = cut(pair, '=');
    if (!name.empty()) query[unescape(name)] = unescape(value);
  }
  return query;
}

std::string_view path_of(std::string_view target) {
  return cut(target, '?').first;
}

Result<std::optional<Url>> proxy_from_environment(const Url& server, const Environment& environment) {
  const std::string variable = server.scheme == "https" ? "HTTPS_PROXY" : "HTTP_PROXY";
  const std::string proxy = proxy_setting(environment, variable);
  const std::string exemptions = "localhost,127.0.0.0/8,::1," + proxy_setting(environment, "NO_PROXY");
  const auto is_exempt = [&](std::string_view entry) { return exempts(trim(entry), server); };
  if (proxy.empty() || std::ranges::any_of(split(exemptions, ','), is_exempt)) return std::nullopt;
  const Result<Url> url = parse_url(proxy, "http");
  if (!url) return fail("{}: {}", variable, url.error().message);
  return *url;
}

bool is_loopback(std::string_view authority) {
  const Result<Url> url = parse_url(authority, "http");
  if (!url || authority.find_first_of("/@") != std::string_view::npos) return false;
  return url->host == "localhost" || is_in_network(url->host, "127.0.0.0/8") ||
         is_in_network(url->host, "::1");
}

}  // namespace headroom::http
