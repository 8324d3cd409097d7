#include "kube/serving/certificates.h"

#include <array>

#include <openssl/err.h>
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <openssl/x509v3.h>

#include "base/async/pacing.h"
#include "base/http/tls.h"
#include "base/text/text.h"

namespace headroom::kube {
namespace {

time_t to_epoch(Time time) {
  return std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
}

bool add_extension(X509* certificate, int id, const std::string& value) {
  const std::shared_ptr<X509_EXTENSION> extension(X509V3_EXT_conf_nid(nullptr, nullptr, id, value.c_str()),
                                                  X509_EXTENSION_free);
  return extension && X509_add_ext(certificate, extension.get(), -1) == 1;
}

std::vector<std::string> subject_fields(X509* certificate, int id) {
  const X509_NAME* subject = X509_get_subject_name(certificate);
  std::vector<std::string> values;
  for (int i = -1; (i = X509_NAME_get_index_by_NID(subject, id, i)) >= 0;) {
    unsigned char* text = nullptr;
    const int size = ASN1_STRING_to_UTF8(&text, X509_NAME_ENTRY_get_data(X509_NAME_get_entry(subject, i)));
    if (size >= 0) values.emplace_back(text, text + size);
    OPENSSL_free(text);
  }
  return values;
}

}  // namespace

Result<http::ServerIdentity> make_identity(const std::vector<std::string>& names, Time from, Time until) {
  const std::shared_ptr<EVP_PKEY> key(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"), EVP_PKEY_free);
  const std::shared_ptr<X509> owned(X509_new(), X509_free);
  X509* certificate = owned.get();
  // Several are trusted at once, and clients look an issuer up by its name.
  const std::string text = "headroom-" + random_hex(16);
  const std::vector<unsigned char> common_name(text.begin(), text.end());
  X509_NAME* subject = X509_get_subject_name(certificate);
  const bool made = key && X509_set_version(certificate, X509_VERSION_3) == 1 &&
                    ASN1_INTEGER_set_int64(X509_get_serialNumber(certificate), 1) == 1 &&
                    ASN1_TIME_set(X509_getm_notBefore(certificate), to_epoch(from)) != nullptr &&
                    ASN1_TIME_set(X509_getm_notAfter(certificate), to_epoch(until)) != nullptr &&
                    X509_NAME_add_entry_by_NID(subject, NID_commonName, MBSTRING_ASC, common_name.data(),
                                               static_cast<int>(common_name.size()), -1, 0) == 1 &&
                    X509_set_issuer_name(certificate, subject) == 1 &&
                    X509_set_pubkey(certificate, key.get()) == 1 &&
                    add_extension(certificate, NID_basic_constraints, "critical,CA:FALSE") &&
                    add_extension(certificate, NID_ext_key_usage, "serverAuth") &&
                    add_extension(certificate, NID_subject_alt_name, "DNS:" + join(names, ",DNS:")) &&
                    X509_sign(certificate, key.get(), EVP_sha256()) > 0;
  if (made) return http::ServerIdentity{http::to_pem(certificate), http::to_pem(key.get())};
  const char* cause = ERR_reason_error_string(ERR_get_error());
  return fail("cannot make a certificate: {}", cause == nullptr ? "OpenSSL gives no cause" : cause);
}

bool can_serve(const http::ServerIdentity& identity, const std::string& name, Time time) {
  const http::Certificates chain = http::read_certificates(identity.certificate);
  const auto key = http::read_key(identity.key);
  if (chain.empty() || !key) return false;
  X509* certificate = chain.front().get();
  time_t epoch = to_epoch(time);
  const bool usable = X509_check_private_key(certificate, key.get()) == 1 &&
                      X509_check_host(certificate, name.data(), name.size(), 0, nullptr) == 1 &&
                      X509_cmp_time(X509_get0_notBefore(certificate), &epoch) < 0 &&
                      X509_cmp_time(X509_get0_notAfter(certificate), &epoch) > 0;
  ERR_clear_error();
  return usable;
}

Result<CertificateSubject> verify_client(const std::string& chain, const std::string& authorities, Time now) {
  const http::Certificates given = http::read_certificates(chain);
  if (given.empty()) return fail("it is not a certificate");
  const auto store = http::store_of(http::read_certificates(authorities));
  const std::shared_ptr<STACK_OF(X509)> issuers(sk_X509_new_null(), [](auto* stack) { sk_X509_free(stack); });
  for (size_t i = 1; i < given.size(); ++i) sk_X509_push(issuers.get(), given[i].get());

  const std::shared_ptr<X509_STORE_CTX> check(X509_STORE_CTX_new(), X509_STORE_CTX_free);
  X509* own = given.front().get();
  X509_STORE_CTX_init(check.get(), store.get(), own, issuers.get());
  X509_STORE_CTX_set_purpose(check.get(), X509_PURPOSE_SSL_CLIENT);
  X509_STORE_CTX_set_time(check.get(), 0, to_epoch(now));
  const bool verified = X509_verify_cert(check.get()) == 1;
  ERR_clear_error();
  if (!verified) return fail(Error{X509_verify_cert_error_string(X509_STORE_CTX_get_error(check.get()))});

  const std::vector<std::string> names = subject_fields(own, NID_commonName);
  return CertificateSubject{names.empty() ? "" : names.back(), subject_fields(own, NID_organizationName)};
}

Result<std::string> make_secret() {
  std::array<unsigned char, 32> bytes{};
  if (RAND_bytes(bytes.data(), bytes.size()) != 1) return fail("the system gives no random numbers");
  return base64_encode(std::string(bytes.begin(), bytes.end()));
}

std::string sha256(std::string_view bytes) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  EVP_Digest(bytes.data(), bytes.size(), digest.data(), nullptr, EVP_sha256(), nullptr);
  return {digest.begin(), digest.end()};
}

}  // namespace headroom::kube
