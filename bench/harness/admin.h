#pragma once

#include <list>
#include <optional>
#include <string>
#include <vector>

#include "kube/client/reflector.h"
#include "tests/support/background.h"

namespace headroom::bench {

// A benchmark's own client of the API server. Its calls block, and throw on failure.
class Admin {
 public:
  explicit Admin(const std::string& kubeconfig);
  Admin(const Admin&) = delete;
  Admin& operator=(const Admin&) = delete;
  ~Admin() { background_.stop(); }

  std::string send(const kube::ApiRequest& request);

  // Several at a time, in no order.
  void send_all(const std::vector<kube::ApiRequest>& requests);

  // With the service account that its pods need.
  void add_namespace(const std::string& name);

  // `seen` gets each version of each object, on the thread of `background`.
  void watch(const kube::ApiResource& kind, const std::function<void(JsonView)>& seen);

  test::Background& background() { return background_; }

 private:
  test::Background background_;
  Telemetry telemetry_;
  std::optional<kube::Client> client_;
  std::list<kube::Reflector> reflectors_;
};

}  // namespace headroom::bench
