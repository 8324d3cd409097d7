#pragma once

#include <memory>
#include <mutex>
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

// A client's TLS settings, parsed once and applied to each new connection from any thread.
class ClientTls {
 public:
  static Result<std::shared_ptr<ClientTls>> load(const TlsSettings& settings, const std::string& server_name);

  void apply_to(SSL_CTX* context);

  // Why a server's certificate was last refused; empty if the last was accepted.
  std::string last_refusal() const;

 private:
  Result<> load_authorities(const std::string& pem);
  Result<> load_identity(const std::string& certificate, const std::string& key);
  static int verify(X509_STORE_CTX* chain, void* self);

  std::string server_name_;
  bool verifies_ = true;
  std::shared_ptr<X509_STORE> authorities_;
  std::vector<std::shared_ptr<X509>> chain_;
  std::shared_ptr<EVP_PKEY> key_;

  mutable std::mutex mutex_;
  std::string last_refusal_;
};

// Stops OpenSSL from parsing the system's CA bundle for each new context, which costs more than the
// handshake itself. It changes the environment, so call it before other threads start.
void skip_default_ca_bundle();

}  // namespace headroom::http
