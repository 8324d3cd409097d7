#pragma once

#include <memory>
#include <string>
#include <vector>

#include <openssl/types.h>

#include "base/result.h"

namespace headroom::http {

// Certificates and keys are PEM text.
struct TlsSettings {
  std::string authorities;  // The only ones trusted. If empty, the system's.
  std::string certificate;  // With its intermediates.
  std::string key;
  std::string server_name;  // The name to verify, if not the URL's host.
  bool skip_verification = false;

  bool operator==(const TlsSettings&) const = default;
};

// A client's authorities and identity, parsed once and applied to new contexts from any thread.
class ClientTls {
 public:
  static Result<ClientTls> load(const TlsSettings& settings);

  void apply_to(SSL_CTX* context) const;

 private:
  Result<> load_identity(const std::string& certificate, const std::string& key);

  std::shared_ptr<X509_STORE> authorities_;
  std::vector<std::shared_ptr<X509>> chain_;
  std::shared_ptr<EVP_PKEY> key_;
};

// `name` is a host name or an IP address. As in Go, a certificate's common name does not count.
void expect_server(X509_VERIFY_PARAM* checks, const std::string& name);

// For one of OpenSSL's X509_V_ERR codes.
std::string describe_distrust(const std::string& server_name, int64_t verdict);

// Stops OpenSSL from parsing the system's CA bundle for each new context, which costs more than the
// handshake itself. It changes the environment, so call it before other threads start.
void skip_default_ca_bundle();

}  // namespace headroom::http
