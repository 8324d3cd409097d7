#include "base/http/router.h"

#include "base/text/text.h"

namespace headroom::http {

void Router::add(std::string path, Server::Handler handler) {
  add_async(std::move(path),
            [answer = std::move(handler)](const Request& request, const Server::Respond& respond) {
              respond(answer(request));
            });
}

void Router::serve(const Request& request, const Server::Respond& respond) const {
  if (const auto found = paths_.find(path_of(request.target)); found != paths_.end()) {
    const auto guard = guards_.find(found->first);
    if (guard == guards_.end()) return found->second(request, respond);
    guard->second(request, [&handler = found->second, request, respond](std::optional<Response> refusal) {
      if (refusal) return respond(std::move(*refusal));
      handler(request, respond);
    });
  } else if (others_) {
    others_(request, respond);
  } else {
    std::vector<std::string> known;
    for (const auto& [path, handler] : paths_) known.push_back(path);
    respond(text_response(kNotFound, fmt::format("not found; try one of {}\n", join(known, ", "))));
  }
}

Response text_response(int status, std::string body) {
  return {status, {{"content-type", "text/plain; charset=utf-8"}}, std::move(body)};
}

Response json_response(Part body) {
  return {200, {{"content-type", "application/json"}}, std::move(body.text), std::move(body.next)};
}

}  // namespace headroom::http
