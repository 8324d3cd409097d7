#pragma once

#include <map>
#include <string>

#include "base/http/server.h"

namespace headroom::http {

// What one server answers, by path.
class Site {
 public:
  void add(std::string path, Server::Handler handler) { paths_[std::move(path)] = std::move(handler); }
  void add_for_other_paths(Server::AsyncHandler handler) { others_ = std::move(handler); }

  void serve(const Request& request, const Server::Respond& respond) const;

 private:
  std::map<std::string, Server::Handler, std::less<>> paths_;
  Server::AsyncHandler others_;
};

Response text_response(int status, std::string body);
Response json_response(std::string body);

// Whether `host` or `host:port` can only mean this machine. No name is looked up.
bool is_loopback(std::string_view authority);

}  // namespace headroom::http
