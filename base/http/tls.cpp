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

// Null if it holds none. Thousands of kubelets have one authority, and to parse it costs as much as a
// handshake.
std::shared_ptr<X509_STORE> authorities_in(const std::string& pem) {
  thread_local std::pair<std::string, std::shared_ptr<X509_STORE>> last;
  if (last.second && last.first == pem) return last.second;
  const auto certificates = read_certificates(pem);
  if (certificates.empty() && !pem.empty()) return nullptr;
  last = {pem, store_of(certificates)};
  return last.second;
}

}  // namespace

Result<std::shared_ptr<ClientTls>> ClientTls::load(const TlsSettings& settings,
                                                   const std::string& server_name) {
  auto tls = std::make_shared<ClientTls>();
  tls->server_name_ = server_name;
  tls->verifies_ = !settings.skip_verification;
  Result<> loaded = tls->load_authorities(settings.authorities);
  if (loaded) loaded = tls->load_identity(settings.certificate, settings.key);
  ERR_clear_error();
  if (!loaded) return fail(loaded.error());
  return tls;
}

Result<> ClientTls::load_authorities(const std::string& pem) {
  authorities_ = pem.empty() && verifies_ ? system_authorities() : authorities_in(pem);
  if (!authorities_) return fail("the certificate authority holds no PEM certificate");
  return {};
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

void ClientTls::apply_to(SSL_CTX* context) {
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS);
  SSL_CTX_set1_cert_store(context, authorities_.get());
  if (verifies_) SSL_CTX_set_cert_verify_callback(context, &ClientTls::verify, this);
  if (chain_.empty()) return;
  SSL_CTX_use_certificate(context, chain_.front().get());
  for (size_t i = 1; i < chain_.size(); ++i) SSL_CTX_add1_chain_cert(context, chain_[i].get());
  SSL_CTX_use_PrivateKey(context, key_.get());
}

int ClientTls::verify(X509_STORE_CTX* chain, void* self) {
  auto& tls = *static_cast<ClientTls*>(self);
  X509_VERIFY_PARAM* expected = X509_STORE_CTX_get0_param(chain);
  X509_VERIFY_PARAM_set_hostflags(expected, X509_CHECK_FLAG_NEVER_CHECK_SUBJECT);
  if (X509_VERIFY_PARAM_set1_ip_asc(expected, tls.server_name_.c_str()) != 1) {
    X509_VERIFY_PARAM_set1_host(expected, tls.server_name_.c_str(), 0);
  }
  // OpenSSL's verdict stands, in place of the HTTP library's looser check of the name.
  X509_STORE_CTX_set_verify_cb(chain, [](int verdict, X509_STORE_CTX*) { return verdict; });
  const bool accepted = X509_verify_cert(chain) == 1;
  const std::scoped_lock lock(tls.mutex_);
  tls.last_refusal_ = accepted ? ""
                               : fmt::format("its certificate is not trusted for {}: {}", tls.server_name_,
                                             X509_verify_cert_error_string(X509_STORE_CTX_get_error(chain)));
  return accepted ? 1 : 0;
}

std::string ClientTls::last_refusal() const {
  const std::scoped_lock lock(mutex_);
  return last_refusal_;
}

void skip_default_ca_bundle() {
  startup_environment();  // Child processes, and system_authorities, still get the user's setting.
  for (const char* variable : {X509_get_default_cert_file_env(), X509_get_default_cert_dir_env()})
    setenv(variable, "/dev/null", 1);  // NOLINT(concurrency-mt-unsafe)
}

}  // namespace headroom::http
