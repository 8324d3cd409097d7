#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/async/real_loop.h"
#include "base/http/url.h"
#include "kube/client/client.h"
#include "kube/objects/api_resource.h"

namespace headroom::inputs {

// A cluster as a command meets it: with the user's own credentials, and one call at a time.
class RemoteCluster {
 public:
  // Loads the kubeconfig, and sends no request yet.
  static Result<std::unique_ptr<RemoteCluster>> open(const kube::ConfigSearch& search);
  RemoteCluster(kube::ClientConfig config, std::string flags)
      : config_(std::move(config)), flags_(std::move(flags)) {}

  const kube::ClientConfig& config() const { return config_; }  // With the context's namespace.
  const std::string& flags() const { return flags_; }           // As cluster_flags() gives them.
  RealLoop& loop() { return loop_; }
  kube::Client& client() { return client_; }

  Result<std::string> send(const kube::ApiRequest& request);
  Result<std::string> get(const std::string& path) { return send({.path = path}); }

  // A failed request, with what to do about it.
  tl::unexpected<Error> failure(const Error& error) const;

  // Runs the loop, and asks at once and then every `period`. False if the time is up first.
  bool wait_until(Duration most, Duration period, const std::function<bool()>& is_done);

  // Page by page. An empty `ns` means all. It fails on a bad object, which a ClusterReader leaves out.
  Result<> list(const kube::ApiResource& kind, const std::string& ns,
                const std::function<void(JsonView)>& each, const http::Query& query = {});

  // An object of the insight API, or a list if the key has no name. An error says what to do about it.
  Result<std::string> ask_headroom(const std::string& plural, const kube::ObjectKey& key);

 private:
  Result<std::string> ask(const std::string& path, const http::Headers& headers = {});
  Result<std::string> ask_through_proxy(const kube::ApiResource& resource, const kube::ObjectKey& key,
                                        const std::string& path);

  kube::ClientConfig config_;
  std::string flags_;
  RealLoop loop_;
  Telemetry telemetry_;
  kube::Client client_{loop_, telemetry_, config_};
};

// A failed request, with what to do about it.
Error with_remedy(const Error& error, const std::string& origin);

// Whether ask_headroom() failed because no Headroom answers, or the user may not ask it. A command may then
// still work something out by itself.
bool is_out_of_reach(const Error& error);

// The flags that keep a pasted command on the same cluster. Each starts with a space.
std::string cluster_flags(const kube::ConfigSearch& search);

}  // namespace headroom::inputs
