#pragma once

#include <deque>
#include <list>
#include <map>

#include "base/http/server.h"
#include "base/http/url.h"
#include "bench/scale/fleet.h"

namespace headroom::bench {

// Just enough of an API server and of metrics-server to feed a Fleet to the real client, at a size that a
// real one would need a larger machine for. A watch is answered after ten seconds, with all that has happened
// since.
class GeneratedApi {
 public:
  GeneratedApi(Loop& loop, Fleet& fleet) : loop_(loop), fleet_(fleet) {}

  void put(const kube::ApiResource& kind, const kube::ObjectKey& key, const std::string& json);
  void replace_pod(int number);
  void serve(const http::Request& request, const http::Server::Respond& respond);

 private:
  struct Address {
    std::string plural;
    kube::ObjectKey key;
    std::string subresource;
  };

  struct Collection {
    std::map<kube::ObjectKey, std::string> objects;
    std::deque<std::pair<int64_t, std::string>> events;  // With their versions.
  };

  static Address address_of(std::string_view path);
  std::string announce(const std::string& plural, const char* type, std::string json);
  std::optional<std::string> answer(const http::Request& request, const Address& address, http::Query& query);
  std::string list(const std::string& plural, http::Query& query);
  std::string events_since(const std::string& plural, http::Query& query);
  std::optional<std::string> write(const http::Request& request, Address address);

  Loop& loop_;
  Fleet& fleet_;
  std::map<std::string, Collection> collections_;  // By plural.
  std::list<Handle> watches_;
  int64_t version_ = 1;
};

}  // namespace headroom::bench
