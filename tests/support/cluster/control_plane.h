#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/process.h"
#include "tests/support/scratch.h"

namespace headroom::test {

// A real etcd and kube-apiserver on loopback, with Kubernetes's default feature gates.
class ControlPlane {
 public:
  ControlPlane();

  const Scratch& files() const { return files_; }
  int port() const { return port_; }
  std::string admin_kubeconfig() const { return files_.path("kubeconfig"); }

  // `user` and `cluster_extras` are the insides of YAML flow maps. It gives the file's path.
  std::string write_kubeconfig(const std::string& name, const std::string& user,
                               const std::string& cluster_extras = "") const;

  // Its output goes to NAME.log.
  Process start(const std::string& name, std::vector<std::string> arguments,
                Environment environment = {}) const;

  // The stock kube-controller-manager, with only these controllers.
  Process start_controllers(const std::string& controllers, std::vector<std::string> flags = {}) const;

  // Runs as the admin, and gives the output. It throws on failure.
  std::string kubectl(std::vector<std::string> arguments) const;
  void apply(const std::string& yaml) const;

  void restart_etcd();
  int etcd_port() const;
  pid_t api_server_pid() const { return api_server_.value().pid(); }
  void kill_api_server() { api_server_.reset(); }
  void start_api_server(const Environment& environment = {});

 private:
  Scratch files_;
  int port_;
  std::string etcd_url_;
  std::string peer_url_;
  std::optional<Process> etcd_;
  std::optional<Process> api_server_;
};

// One of those that `./dev` links into build/kubernetes.
std::string fetched_program(const std::string& name);

int free_port();

}  // namespace headroom::test
