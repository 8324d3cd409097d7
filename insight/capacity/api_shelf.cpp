#include "insight/capacity/api_shelf.h"

#include "base/json_writer.h"
#include "insight/capacity/stored_history.h"

namespace headroom::insight {

// A list tells an object that is missing from a kind that is.
void ApiShelf::read(Callback<kube::LoadHistory> done) {
  const std::string only = fmt::format("metadata.name={}", kClusterHistoryName);
  client_.send(
      {.path = http::with_query(kube::kLoadHistories.path({ns_, ""}), {{"fieldSelector", only}})},
      [done](const Result<std::string>& body) {
        if (!body && body.error().http_status == http::kNotFound)
          return done(fail(
              Error{"there is no kind LoadHistory; run `kubectl apply -k manifests/crds`", http::kNotFound}));
        done(decode_reply(body, [](JsonView list) {
          const std::vector<JsonView> items = list["items"].items();
          return items.empty() ? kube::LoadHistory() : kube::decode_load_history(items.front());
        }));
      });
}

void ApiShelf::write(const kube::LoadHistory& history, Callback<> done) {
  const bool exists = !history.meta.resource_version.empty();
  Json object = kube::encode_load_history(history);
  object["metadata"] = {{"name", kClusterHistoryName}, {"namespace", ns_}};
  if (exists) object["metadata"]["resourceVersion"] = history.meta.resource_version;
  client_.send({.method = exists ? "PUT" : "POST",
                .path = kube::kLoadHistories.path({ns_, exists ? kClusterHistoryName : ""}),
                .body = to_text(object),
                .lane = kube::Lane::Status,
                .flow = "history"},
               [done](const Result<std::string>& written) { done(written.map([](const std::string&) {})); });
}

}  // namespace headroom::insight
