#pragma once

#include <map>
#include <string>

#include "base/http/server.h"
#include "base/http/url.h"

namespace headroom::http {

// What one server answers, by path.
class Router {
 public:
  // Answers with a refusal, or with nothing to let the request through.
  using Guard = std::function<void(const Request&, std::function<void(std::optional<Response>)> verdict)>;

  void guard(std::string path, Guard guard) { guards_[std::move(path)] = std::move(guard); }
  void add(std::string path, Server::Handler handler);
  void add_async(std::string path, Server::AsyncHandler handler) {
    paths_[std::move(path)] = std::move(handler);
  }
  void add_for_other_paths(Server::AsyncHandler handler) { others_ = std::move(handler); }

  void serve(const Request& request, const Server::Respond& respond) const;

 private:
  std::map<std::string, Server::AsyncHandler, std::less<>> paths_;
  std::map<std::string, Guard, std::less<>> guards_;
  Server::AsyncHandler others_;
};

Response text_response(int status, std::string body);
Response json_response(Part body);

}  // namespace headroom::http
