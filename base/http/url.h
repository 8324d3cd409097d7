#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"

namespace headroom::http {

struct Url {
  std::string scheme;
  std::string user;
  std::string password;
  std::string host;  // An IPv6 address without its brackets.
  int port = 0;      // The scheme's own when none was written.
  std::string path;  // No trailing slash.

  // The URL with no user or password, so fit for logs.
  std::string text() const;
  bool operator==(const Url&) const = default;
};

Result<Url> parse_url(std::string_view text, std::string_view default_scheme);

// `host:port`, with brackets around an IPv6 address.
std::string host_and_port(std::string_view host, int port);

// Makes any text safe as one segment of a path, or as a value in a query.
std::string escape(std::string_view text);
std::string unescape(std::string_view text);

using Query = std::map<std::string, std::string>;

// Empty values are left out.
std::string with_query(std::string path, const Query& query);
Query query_of(std::string_view target);
std::string_view path_of(std::string_view target);

// The proxy that HTTPS_PROXY, HTTP_PROXY and NO_PROXY choose for a server, by Go's rules.
Result<std::optional<Url>> proxy_from_environment(const Url& server,
                                                  const std::map<std::string, std::string>& environment);

// Whether `host` or `host:port` can only mean this machine. No name is looked up.
bool is_loopback(std::string_view authority);

}  // namespace headroom::http
