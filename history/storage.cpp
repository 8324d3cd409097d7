#include "history/storage.h"

#include <algorithm>

#include "base/formats/json_writer.h"
#include "base/text/text.h"
#include "forecast/stored_format.h"
#include "kube/client/calls.h"
#include "kube/objects/api_resource.h"

namespace headroom::history {
namespace {

auto blob_reader(kube::Client& client, const kube::ApiResource& resource, const char* field,
                 const char* key) {
  const auto decode = [field, key](JsonView object) {
    const JsonView text = object[field][key];
    return Blob{kube::decode_meta(object), text.value_or_reject(base64_decode(text.view()))};
  };
  return
      [&client, &resource, decode](const kube::ObjectKey& name, const Callback<std::optional<Blob>>& done) {
        kube::get_if_there(client, resource.path(name), decode, done);
      };
}

}  // namespace

Storage<kube::LoadHistory> load_history_storage(kube::Client& client) {
  return {[&client](const kube::ObjectKey& key, const Callback<std::optional<kube::LoadHistory>>& done) {
            kube::get_if_there(client, kube::kLoadHistories.path(key), &kube::decode_load_history, done);
          },
          [&client](const kube::LoadHistory& history, Callback<std::string> done) {
            kube::create_or_replace(client, kube::kLoadHistories, history.meta,
                                    kube::encode_load_history(history), std::move(done));
          }};
}

Storage<Blob> secret_storage(kube::Client& client) {
  const auto write = [&client](const Blob& blob, Callback<std::string> done) {
    const Json labels{{"app.kubernetes.io/managed-by", "headroom"}};
    kube::create_or_replace(client, kube::kSecrets, blob.meta,
                            {{"apiVersion", kube::kSecrets.api_version()},
                             {"kind", kube::kSecrets.kind},
                             {"metadata", {{"name", blob.meta.key.name}, {"labels", labels}}},
                             {"type", "headroom.dev/history"},
                             {"data", {{"workloads", base64_encode(blob.bytes)}}}},
                            std::move(done));
  };
  return {blob_reader(client, kube::kSecrets, "data", "workloads"), write};
}

Storage<Blob> legacy_colocation_storage(kube::Client& client) {
  return {blob_reader(client, kube::kConfigMaps, "binaryData", "patterns")};
}

bool is_from_newer_version(const kube::LoadHistory& history) {
  const auto is_newer = [](const auto& series) { return forecast::has_newer_version(series.second); };
  return history.version > kube::LoadHistory::kVersion || std::ranges::any_of(history.series, is_newer);
}

}  // namespace headroom::history
