#pragma once

#include <optional>
#include <string>

#include "base/http/message.h"
#include "base/http/url.h"
#include "base/process.h"

namespace headroom::kube {

// Given inline, or in a file that is read again from time to time, so that it can be rotated.
struct InlineOrFile {
  std::string content;
  std::string path;

  bool empty() const { return content.empty() && path.empty(); }
};

struct ExecPlugin {
  std::string api_version;
  Command command;
  std::string install_hint;
  bool wants_cluster_info = false;
  std::string cluster_extension;  // JSON, or empty.
};

// How to reach one cluster as one user.
struct ClientConfig {
  std::string origin;  // Where it came from, for messages.
  std::string ns = "default";

  http::Url server;
  std::optional<http::Url> proxy;
  InlineOrFile authority;
  std::string tls_server_name;
  bool skip_verification = false;

  InlineOrFile certificate;
  InlineOrFile key;
  InlineOrFile token;
  http::Headers headers;  // For basic authentication and impersonation.
  std::optional<ExecPlugin> exec;
  bool secrets_need_tls = true;
};

struct ConfigSearch {
  std::string kubeconfig;  // The --kubeconfig flag.
  std::string context;     // The --context flag.
  Environment environment = startup_environment();
  std::string service_account_folder = "/var/run/secrets/kubernetes.io/serviceaccount";
};

// Looks where kubectl does: the flag, KUBECONFIG, ~/.kube/config, and last the pod's service account.
Result<ClientConfig> find_config(const ConfigSearch& search);

}  // namespace headroom::kube
