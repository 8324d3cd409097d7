#include "base/http/tls.h"

#include <cstdlib>

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include "base/process.h"
#include "base/text/text.h"

namespace headroom::http {
namespace {

std::shared_ptr<BIO> reader_of(const std::string& text) {
  return {BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_free};
}

template <class Write>
std::string written_by(Write write) {
  const std::shared_ptr<BIO> memory(BIO_new(BIO_s_mem()), BIO_free);
  write(memory.get());
  char* bytes = nullptr;
  const auto size = static_cast<size_t>(BIO_get_mem_data(memory.get(), &bytes));
  return {bytes, size};
}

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

Certificates read_certificates(const std::string& pem) {
  const auto reader = reader_of(pem);
  Certificates certificates;
  while (X509* next = PEM_read_bio_X509(reader.get(), nullptr, nullptr, nullptr)) {
    X509_check_purpose(next, -1, 0);  // Fills its cache now, which threads would otherwise race to do.
    certificates.emplace_back(next, X509_free);
  }
  ERR_clear_error();  // The end of the text is reported as one.
  return certificates;
}

std::shared_ptr<EVP_PKEY> read_key(const std::string& pem) {
  const auto no_passphrase = [](char*, int, int, void*) { return 0; };
  EVP_PKEY* key = PEM_read_bio_PrivateKey(reader_of(pem).get(), nullptr, no_passphrase, nullptr);
  ERR_clear_error();
  return {key, EVP_PKEY_free};
}

std::shared_ptr<X509_STORE> store_of(const Certificates& authorities) {
  std::shared_ptr<X509_STORE> store(X509_STORE_new(), X509_STORE_free);
  for (const auto& authority : authorities) X509_STORE_add_cert(store.get(), authority.get());
  X509_STORE_set_flags(store.get(), X509_V_FLAG_PARTIAL_CHAIN);
  return store;
}

std::string to_pem(X509* certificate) {
  return written_by([&](BIO* out) { PEM_write_bio_X509(out, certificate); });
}

std::string to_pem(EVP_PKEY* key) {
  return written_by(
      [&](BIO* out) { PEM_write_bio_PrivateKey(out, key, nullptr, nullptr, 0, nullptr, nullptr); });
}

Result<ClientTls> ClientTls::load(const TlsSettings& settings) {
  const Certificates authorities = read_certificates(settings.authorities);
  if (authorities.empty() && !settings.authorities.empty())
    return fail("the certificate authority holds no PEM certificate");
  ClientTls tls;
  tls.authorities_ =
      authorities.empty() && !settings.skip_verification ? system_authorities() : store_of(authorities);
  ERR_clear_error();
  if (settings.certificate.empty() && settings.key.empty()) return tls;
  tls.chain_ = read_certificates(settings.certificate);
  if (tls.chain_.empty()) return fail("the client certificate is missing or not PEM");
  tls.key_ = read_key(settings.key);
  if (!tls.key_) return fail("the client key is missing, encrypted or not PEM");
  const bool belongs = X509_check_private_key(tls.chain_.front().get(), tls.key_.get()) == 1;
  ERR_clear_error();
  if (!belongs) return fail("the client key does not belong to the client certificate");
  return tls;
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
