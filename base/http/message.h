#pragma once

#include <map>
#include <string>

namespace headroom::http {

using Headers = std::map<std::string, std::string>;  // Names in lower case.

struct Request {
  std::string method = "GET";
  std::string target;  // Path and query, already escaped.
  Headers headers;
  std::string body;
};

struct Response {
  int status = 200;
  Headers headers;
  std::string body;

  bool succeeded() const { return status / 100 == 2; }
};

constexpr int kUnauthorized = 401;
constexpr int kForbidden = 403;
constexpr int kNotFound = 404;
constexpr int kConflict = 409;
constexpr int kGone = 410;
constexpr int kTooManyRequests = 429;
constexpr int kUnavailable = 503;

}  // namespace headroom::http
