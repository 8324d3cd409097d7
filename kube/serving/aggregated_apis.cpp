#include "kube/serving/aggregated_apis.h"

#include <algorithm>

#include "base/formats/json_writer.h"
#include "base/http/router.h"
#include "base/text/text.h"

namespace headroom::kube {

Result<Selector> ApiCall::selector(const std::string& parameter) const {
  return Selector::parse(value_of(query, parameter)).map_error([&](const Error& error) {
    return Error{fmt::format("{}: {}", parameter, error.message), http::kBadRequest};
  });
}

void AggregatedApis::add(Version version) {
  if (empty())
    router_.add({"/apis", kApiServices,
                 [this](const auto& request, const auto& respond) { serve(request, respond); }});
  versions_.push_back(std::move(version));
}

bool AggregatedApis::serves(const std::string& group) const {
  return std::ranges::count(versions_, group, &Version::group) > 0;
}

void AggregatedApis::serve(const http::Request& request, const http::Server::Respond& respond) const {
  const Result<Access> access = auth_ == nullptr ? fail("Headroom is starting") : access_of(request);
  if (!access) return respond(status_response(access.error()));
  const auto found = std::ranges::find_if(versions_, [&](const Version& served) {
    return served.group == access->group && served.version == access->version;
  });
  const Version* api = found == versions_.end() ? nullptr : &*found;
  const Callback<http::Part> done = [api, respond](Result<http::Part> body) {
    http::Response response = body ? http::json_response(std::move(*body)) : status_response(body.error());
    if (api != nullptr && api->on_answer) api->on_answer(response.status);
    respond(std::move(response));
  };
  const std::string accept = value_of(request.headers, "accept");
  const ApiCall call{*access, http::query_of(request.target), accept.find("as=Table") < accept.find(',')};
  auth_->admit(request, *access, [this, api, call, done](const Result<>& admitted) {
    if (!admitted) return done(fail(admitted.error()));
    if (api == nullptr) return done(describe_groups(call.access));
    api->serve(call, done);
  });
}

// The API server asks /apis for the aggregated form, and falls back to these lists when it gets this one.
Result<std::string> AggregatedApis::describe_groups(const Access& access) const {
  std::map<std::string, Json> groups;
  for (const Version& served : versions_) {
    const Json version{{"groupVersion", served.group + "/" + served.version}, {"version", served.version}};
    const Json group{
        {"kind", "APIGroup"}, {"apiVersion", "v1"}, {"name", served.group}, {"preferredVersion", version}};
    groups.emplace(served.group, group).first->second["versions"].push_back(version);
  }
  if (access.version.empty() && groups.contains(access.group)) return to_text(groups[access.group]);
  if (!access.group.empty()) return not_found();
  Json list{{"kind", "APIGroupList"}, {"apiVersion", "v1"}};
  for (const auto& [name, group] : groups) list["groups"].push_back(group);
  return to_text(list);
}

}  // namespace headroom::kube
