#include "base/http/tls.h"

#include <cstdlib>

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include "base/http/pem.h"
#include "base/process.h"

namespace headroom::http {
namespace {

std::shared_ptr<X509_STORE> system_authorities() {
  const auto setting = [](const char* variable, const char* otherwise) {
    const std::string value = value_of(startup_environment(), variable);
    return value.empty() ? otherwise : value;
  };
  std::shared_ptr<X509_STORE> store(X509_STORE_new(), X509_STORE_free);
  X509_STORE_load_file(store.get(),
                       setting(X509_get_default_cert_file_env(), X509_get_default_cert_file()).c_str());
  X509_STORE_load_path(store.get(),
                       setting(X509_get_default_cert_dir_env(), X509_get_default_cert_dir()).c_str());
  return store;
}

}  // namespace

Result<ClientTls> ClientTls::load(const TlsSettings& settings) {
  const Certificates authorities = read_certificates(settings.authorities);
  if (authorities.empty() && !settings.authorities.empty())
    return fail("the certificate authority holds no PEM certificate");
  ClientTls tls;
  tls.authorities_ =
      authorities.empty() && !settings.skip_verification ? system_authorities() : store_of(authorities);
  const Result<> loaded = tls.load_identity(settings.certificate, settings.key);
  ERR_clear_error();
  return loaded.map([&] { return tls; });
}

Result<> ClientTls::load_identity(const std::string& certificate, const std::string& key) {
  if (certificate.empty() && key.empty()) return {};
  chain_ = read_certificates(certificate);
  if (chain_.empty()) return fail("the client certificate is missing or not PEM");
  key_ = read_key(key);
  if (!key_) return fail("the client key is missing, encrypted or not PEM");
  if (X509_check_private_key(chain_.front().get(), key_.get()) != 1) {
    return fail("the client key does not belong to the client certificate");
  }
  return {};
}

void ClientTls::apply_to(SSL_CTX* context) const {
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS);
  SSL_CTX_set1_cert_store(context, authorities_.get());
  if (chain_.empty()) return;
  SSL_CTX_use_certificate(context, chain_.front().get());
  for (size_t i = 1; i < chain_.size(); ++i) SSL_CTX_add1_chain_cert(context, chain_[i].get());
  SSL_CTX_use_PrivateKey(context, key_.get());
}

void expect_server(X509_VERIFY_PARAM* checks, const std::string& name) {
  X509_VERIFY_PARAM_set_hostflags(checks, X509_CHECK_FLAG_NEVER_CHECK_SUBJECT);
  if (X509_VERIFY_PARAM_set1_ip_asc(checks, name.c_str()) != 1)
    X509_VERIFY_PARAM_set1_host(checks, name.c_str(), 0);
}

std::string describe_distrust(const std::string& server_name, int64_t verdict) {
  return fmt::format("its certificate is not trusted for {}: {}", server_name,
                     X509_verify_cert_error_string(verdict));
}

void skip_default_ca_bundle() {
  startup_environment();  // Child processes, and system_authorities, still get the user's setting.
  for (const char* variable : {X509_get_default_cert_file_env(), X509_get_default_cert_dir_env()})
    setenv(variable, "/dev/null", 1);  // NOLINT(concurrency-mt-unsafe)
}

}  // namespace headroom::http
