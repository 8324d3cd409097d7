#pragma once

#include <memory>
#include <string>
#include <vector>

#include <openssl/types.h>

#include "base/result.h"

namespace headroom::http {

using Certificates = std::vector<std::shared_ptr<X509>>;

// Returns the certificates up to the first that cannot be read.
Certificates read_certificates(const std::string& pem);

// Null if it is encrypted or not PEM.
std::shared_ptr<EVP_PKEY> read_key(const std::string& pem);

// Trusts only these. As in Go, an intermediate authority may be the one that is trusted.
std::shared_ptr<X509_STORE> store_of(const Certificates& authorities);

std::string to_pem(X509* certificate);
std::string to_pem(EVP_PKEY* key);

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
  std::shared_ptr<X509_STORE> authorities_;
  Certificates chain_;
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
