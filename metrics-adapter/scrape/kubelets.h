#pragma once

#include <string>
#include <vector>

#include "base/async/loop.h"
#include "kube/client/service_account_credentials.h"
#include "kube/store.h"
#include "metrics-adapter/provider.h"
#include "metrics-adapter/scrape/scraper.h"
#include "metrics-adapter/scrape/usage_store.h"

namespace headroom::metrics {

constexpr const char* kKubeletAccountFlag = "--kubelet-service-account";

struct KubeletOptions {
  // The order of metrics-server's own manifests, and then the rest.
  std::vector<std::string> address_types{"InternalIP", "ExternalIP", "Hostname", "InternalDNS",
                                         "ExternalDNS"};
  std::string authority_file;  // Default: the cluster's authority.
  bool skip_verification = false;
  kube::ObjectKey account{"kube-system", "headroom-scraper"};  // Whose token they get.
};

class KubeletLocator {
 public:
  KubeletLocator(const Loop& loop, KubeletOptions options) : loop_(loop), options_(std::move(options)) {}

  Result<Scraper::Address> locate(const kube::Node& node, const kube::Credentials* credentials,
                                  const std::string& path);

 private:
  Result<std::string> authorities(const kube::Credentials& credentials);

  const Loop& loop_;
  KubeletOptions options_;
  Result<std::string> authority_file_;
  Duration read_again_ = Duration::min();
};

// A failed scrape, with what to do about it. `resource` is the page's name in RBAC.
std::string with_kubelet_remedy(const std::string& failure, std::string_view resource);

// Resource metrics from every node's kubelet.
class Kubelets final : public UsageProvider {
 public:
  Kubelets(Loop& loop, Telemetry& telemetry, kube::Store<kube::Node>& nodes,
           kube::CurrentCredentials credentials, const ScrapeOptions& scraping, KubeletOptions options);

  void usage_of(const std::vector<kube::PodPtr>& pods, Callback<Usages> done) override;
  void usage_of(const std::vector<NodePtr>& nodes, Callback<Usages> done) override;
  size_t most_at_once() const override { return 400; }
  bool warm() const override;

 private:
  template <class Object, class NodeOf>
  Result<Usages> look_up(const std::vector<Object>& objects, NodeOf node_of) const;

  Loop& loop_;
  const kube::Store<kube::Node>& nodes_;
  Duration interval_;
  Duration started_;
  UsageStore store_;
  Scraper scraper_;
};

}  // namespace headroom::metrics
