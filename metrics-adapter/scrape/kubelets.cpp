#include "metrics-adapter/scrape/kubelets.h"

#include <algorithm>

#include "base/files.h"
#include "base/text/text.h"
#include "base/text/wording.h"

namespace headroom::metrics {
namespace {

constexpr int kUsualPort = 10250;

std::optional<std::string> address_of(const kube::Node& node, const std::vector<std::string>& types) {
  for (const std::string& type : types) {
    const auto found = std::ranges::find(node.addresses, type, &kube::NodeAddress::type);
    if (found != node.addresses.end()) return found->address;
  }
  return std::nullopt;
}

}  // namespace

// The file is read once a second, so that a replaced one is followed.
Result<std::string> KubeletLocator::authorities(const kube::Credentials& credentials) {
  if (options_.authority_file.empty()) return credentials.endpoint.tls.authorities;
  if (loop_.uptime() >= read_again_) {
    authority_file_ = read_file(options_.authority_file);
    read_again_ = loop_.uptime() + 1s;
  }
  return authority_file_;
}

Result<Scraper::Address> KubeletLocator::locate(const kube::Node& node, const kube::Credentials* credentials,
                                                const std::string& path) {
  if (credentials == nullptr) return fail("there are no credentials yet");
  const std::optional<std::string> address = address_of(node, options_.address_types);
  if (!address) return fail("it has no address of type {}", join(options_.address_types, ", "));
  Result<std::string> trusted = authorities(*credentials);
  if (!trusted) return fail(trusted.error());

  const http::Url url{
      .scheme = "https", .host = *address, .port = node.kubelet_port > 0 ? node.kubelet_port : kUsualPort};
  return Scraper::Address{
      {.url = url,
       .tls = {.authorities = std::move(*trusted), .skip_verification = options_.skip_verification}},
      path,
      credentials->headers};
}

std::string with_kubelet_remedy(const std::string& failure, std::string_view resource) {
  if (failure.find("certificate is not trusted") != std::string::npos)
    return fmt::format("{}; set {} or {}", failure, setting("--kubelet-insecure-tls"),
                       setting("--kubelet-certificate-authority"));
  if (!failure.ends_with("401") && !failure.ends_with("403")) return failure;
  return fmt::format("{}; {}", failure,
                     kube::account_remedy(kKubeletAccountFlag, fmt::format("get {}", resource)));
}

Kubelets::Kubelets(Loop& loop, Telemetry& telemetry, kube::Store<kube::Node>& nodes,
                   kube::CurrentCredentials credentials, const ScrapeOptions& scraping,
                   KubeletOptions options)
    : loop_(loop),
      nodes_(nodes),
      interval_(scraping.interval),
      started_(loop.uptime()),
      store_(loop, scraping.stale_after()),
      scraper_(loop, telemetry, scraping,
               {"kubelet",
                [&nodes, current = std::move(credentials),
                 locator = KubeletLocator(loop, std::move(options))](const kube::ObjectKey& key) mutable {
                  return locator.locate(*nodes.find(key), current(), "/metrics/resource");
                },
                [this](const kube::ObjectKey& key, const std::string& page) {
                  return store_.read(key.name, page);
                }}) {
  nodes.observe([this](const NodePtr& before, const NodePtr& after) {
    if (after) {
      scraper_.add(after->meta.key);
    } else {
      scraper_.remove(before->meta.key);
      store_.forget(before->meta.key.name);
    }
  });
}

bool Kubelets::warm() const {
  const Duration first_round = std::max(interval_, std::ssize(nodes_.all()) * Scraper::kBetweenHandshakes);
  return loop_.uptime() >= started_ + Scraper::kFirstDelay + first_round + interval_;
}

template <class Object, class NodeOf>
Result<Usages> Kubelets::look_up(const std::vector<Object>& objects, NodeOf node_of) const {
  Usages usages = store_.usage_of(objects);
  if (std::ranges::any_of(usages, &std::optional<Usage>::has_value)) return usages;
  for (const Object& object : objects) {
    const std::string& node = node_of(*object);
    const std::string failure = scraper_.failure_of({"", node});
    if (!failure.empty())
      return fail("cannot scrape the kubelet of {}: {}", node, with_kubelet_remedy(failure, "nodes/metrics"));
  }
  return usages;
}

void Kubelets::usage_of(const std::vector<kube::PodPtr>& pods, Callback<Usages> done) {
  done(look_up(pods, [](const kube::Pod& pod) { return pod.node_name; }));
}

void Kubelets::usage_of(const std::vector<NodePtr>& nodes, Callback<Usages> done) {
  done(look_up(nodes, [](const kube::Node& node) { return node.meta.key.name; }));
}

}  // namespace headroom::metrics
