#pragma once

#include "kube/serving/delegated_auth.h"
#include "kube/serving/https_router.h"

namespace headroom::kube {

// A request that has been authenticated and authorized. With no resource it asks for a version's discovery.
struct ApiCall {
  Access access;
  http::Query query;
  bool wants_table = false;

  // That of a query parameter, which may be absent.
  Result<Selector> selector(const std::string& parameter) const;
};

// The APIs that the API server hands on to this process, under /apis.
class AggregatedApis {
 public:
  struct Version {
    std::string group;
    std::string version;
    std::function<void(const ApiCall&, const Callback<http::Part>& json)> serve;
    std::function<void(int status)> on_answer;  // If set, it hears of refusals too.
  };

  explicit AggregatedApis(HttpsRouter& router) : router_(router) {}
  AggregatedApis(const AggregatedApis&) = delete;
  AggregatedApis& operator=(const AggregatedApis&) = delete;

  // A group's preferred version comes first.
  void add(Version version);
  bool empty() const { return versions_.empty(); }
  bool serves(const std::string& group) const;

  // Until this is called, every request is told to try again.
  void open(DelegatedAuth& auth) { auth_ = &auth; }

 private:
  void serve(const http::Request& request, const http::Server::Respond& respond) const;
  Result<std::string> describe_groups(const Access& access) const;

  HttpsRouter& router_;
  std::vector<Version> versions_;
  DelegatedAuth* auth_ = nullptr;
};

}  // namespace headroom::kube
