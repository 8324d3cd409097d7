#pragma once

// base/http/ is HTTP and TLS: a general client, a lean one for the API server and for scraping, and a
// server with a router.

#include <functional>
#include <map>
#include <string>
#include <utility>

#include "base/result.h"

namespace headroom::http {

// Names are in lower case. A server gets the values of a repeated header on lines of their own.
using Headers = std::map<std::string, std::string>;

struct Request {
  std::string method = "GET";
  std::string target;  // Path and query, already escaped.
  Headers headers;
  std::string body;
  size_t largest_reply = size_t{512} << 20U;  // For a client.

  // For a server: the chain, as PEM, whose key the client has proved to hold. Nothing says yet who issued it.
  std::string client_certificates;
};

// A piece of a body that is sent as it is made. `next` is called once the piece has been sent, and never if
// the caller has gone. A failure breaks the connection, since the status has been sent by then.
struct Part {
  using Next = std::function<void(const Callback<Part>&)>;

  static constexpr size_t kEnough = size_t{256} << 10U;  // Bytes to gather before sending.

  Part(std::string piece = "", Next rest = {})  // NOLINT(google-explicit-constructor)
      : text(std::move(piece)), next(std::move(rest)) {}

  std::string text;
  Next next;  // Null for the last.
};

struct Response {
  int status = 200;
  Headers headers;
  std::string body;
  Part::Next rest;  // For a server, if `body` is only the first part.

  bool succeeded() const { return status / 100 == 2; }
};

constexpr int kBadRequest = 400;
constexpr int kUnauthorized = 401;
constexpr int kForbidden = 403;
constexpr int kNotFound = 404;
constexpr int kMethodNotAllowed = 405;
constexpr int kConflict = 409;
constexpr int kGone = 410;
constexpr int kTooManyRequests = 429;
constexpr int kUnavailable = 503;

}  // namespace headroom::http
