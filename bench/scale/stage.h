#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/http/tls.h"
#include "bench/harness/admin.h"
#include "bench/scale/generated_api.h"
#include "tests/support/cluster/control_plane.h"

namespace headroom::bench {

// All that is around Headroom: a Fleet in a generated or a real API server, its kubelets, and a Lease that
// another replica holds.
class Stage {
 public:
  Stage(int nodes, bool real);
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;
  ~Stage() { background_.stop(); }

  const test::Scratch& files() const { return plane_ ? plane_->files() : files_; }
  const std::string& kubeconfig() const { return kubeconfig_; }
  http::TlsSettings admin_tls() const;

  // What the API server would send to the webhook, for pods from all over the fleet.
  std::vector<std::string> reviews(int count);

  void release_lease();
  void double_some_load();

  // The new pods wait for a node.
  void replace_pods(int count);

 private:
  explicit Stage(int nodes) : fleet_(nodes) {}

  std::vector<int> start_kubelets(const http::ServerIdentity& identity);
  void start_generated_server(const std::vector<int>& ports);
  void fill_real_server(const std::vector<int>& ports);

  test::Scratch files_;
  std::optional<test::ControlPlane> plane_;
  test::Background background_;
  Fleet fleet_;
  GeneratedApi api_{background_.loop(), fleet_};
  std::vector<std::unique_ptr<http::Server>> servers_;
  std::string kubeconfig_;
  std::optional<Admin> admin_;
  int64_t replaced_ = 0;
};

}  // namespace headroom::bench
