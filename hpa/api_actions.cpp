
#include "base/formats/json_writer.h"
#include "hpa/actions.h"
#include "hpa/decision/settings.h"
#include "kube/client/calls.h"
#include "kube/client/client.h"
#include "kube/client/discovery.h"

namespace headroom::hpa {
namespace {

constexpr int kScaleAttempts = 5;

class ApiActions final : public Actions {
 public:
  ApiActions(kube::Client& client, kube::Discovery& discovery) : client_(client), discovery_(discovery) {}

  void get_scale(const std::string& ns, const kube::Reference& target, Callback<kube::Scale> done) override {
    scale_path(ns, target, [this, done](const Result<std::string>& path) {
      if (!path) return done(fail(path.error()));
      read_scale(*path, done);
    });
  }

  void set_scale(const kube::Reference& target, const kube::Scale& seen, int32_t replicas,
                 Callback<> done) override {
    scale_path(seen.meta.key.ns, target, [this, seen, replicas, done](const Result<std::string>& path) {
      if (!path) return done(fail(path.error()));
      patch_scale(*path, seen, replicas, kScaleAttempts, done);
    });
  }

  // Both kinds of patch merge conditions by type. A custom resource takes no strategic one.
  void set_status(const kube::Autoscaler& autoscaler, const std::string& version,
                  const kube::AutoscalerStatus& status, Callback<std::string> done) override {
    const kube::ApiResource& resource = kube::resource_of(autoscaler.kind);
    const bool custom = autoscaler.kind == kube::AutoscalerKind::Autoscaler;
    const Json patch{{"apiVersion", resource.api_version()},
                     {"kind", resource.kind},
                     {"metadata", {{"name", autoscaler.meta.key.name}, {"resourceVersion", version}}},
                     {"status", kube::encode_autoscaler_status(status)}};
    client_.send(
        {"PATCH", resource.path(autoscaler.meta.key, "status") + (custom ? "?force=true" : ""),
         to_text(patch), custom ? kube::kApplyPatch : kube::kStrategicMergePatch, kube::Lane::Status, "hpa"},
        kube::taking_version(std::move(done)));
  }

  void set_journal(const kube::Autoscaler& autoscaler, const std::string& version, const std::string& journal,
                   Callback<std::string> done) override {
    const Json patch{
        {"metadata", {{"resourceVersion", version}, {"annotations", {{kJournalAnnotation, journal}}}}}};
    client_.send({"PATCH", kube::resource_of(autoscaler.kind).path(autoscaler.meta.key), to_text(patch),
                  kube::kMergePatch, kube::Lane::Scale, "scale"},
                 kube::taking_version(std::move(done)));
  }

  void save_history(const kube::LoadHistory& history, const kube::Reference& workload,
                    const std::string& workload_uid, Callback<std::string> done) override {
    discovery_.find(
        workload.group(), workload.kind, "scale", [=, this](const Result<kube::ApiResource>& served) {
          if (!served) return done(fail(served.error()));
          Json object = kube::encode_load_history(history);
          // In a version that is served, or the garbage collector could not find the owner.
          object["metadata"]["ownerReferences"].push_back(
              kube::encode_owner({served->api_version(), workload.kind, workload.name}, workload_uid));
          kube::create_or_replace(client_, kube::kLoadHistories, history.meta, std::move(object), done);
        });
  }

 private:
  void scale_path(const std::string& ns, const kube::Reference& target, const Callback<std::string>& done) {
    discovery_.find(
        target.group(), target.kind, "scale", [ns, name = target.name, done](const auto& resource) {
          done(resource.map([&](const kube::ApiResource& found) { return found.path({ns, name}, "scale"); }));
        });
  }

  void read_scale(const std::string& path, Callback<kube::Scale> done) {
    client_.send(
        {.path = path, .flow = "scale", .timeout = 10s},
        [answer = std::move(done)](const auto& body) { answer(decode_reply(body, kube::decode_scale)); });
  }

  void patch_scale(const std::string& path, const kube::Scale& seen, int32_t replicas, int attempts_left,
                   const Callback<>& done) {
    const Json patch{{"metadata", {{"resourceVersion", seen.meta.resource_version}}},
                     {"spec", {{"replicas", replicas}}}};
    const auto on_written = [=, this](const Result<std::string>& written) {
      if (written || written.error().http_status != http::kConflict || attempts_left == 1)
        return done(written.map([](const std::string&) {}));
      // A workload's status changes all the time. The decision stands as long as its replicas have not.
      read_scale(path, [=, this](const Result<kube::Scale>& fresh) {
        if (!fresh || fresh->replicas != seen.replicas || fresh->meta.uid != seen.meta.uid)
          return done(fail(written.error()));
        patch_scale(path, *fresh, replicas, attempts_left - 1, done);
      });
    };
    client_.send({"PATCH", path, to_text(patch), kube::kMergePatch, kube::Lane::Scale, "scale"}, on_written);
  }

  kube::Client& client_;
  kube::Discovery& discovery_;
};

}  // namespace

std::unique_ptr<Actions> api_actions(kube::Client& client, kube::Discovery& discovery) {
  return std::make_unique<ApiActions>(client, discovery);
}

}  // namespace headroom::hpa
