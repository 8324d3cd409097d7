#include "base/http/pem.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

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

}  // namespace headroom::http
