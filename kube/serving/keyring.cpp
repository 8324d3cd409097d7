#include "kube/serving/keyring.h"

#include <openssl/err.h>
#include <openssl/x509v3.h>

#include "base/async/pacing.h"
#include "base/formats/json_writer.h"
#include "base/http/tls.h"
#include "base/log.h"
#include "base/text/text.h"

namespace headroom::kube {
namespace {

// One period in waiting and one in service. The rest is for the time that Headroom may be down.
constexpr int kPeriodsValid = 4;
constexpr Duration kClockSkew = 1h;

bool add_extension(X509* certificate, int id, const std::string& value) {
  const std::shared_ptr<X509_EXTENSION> extension(X509V3_EXT_conf_nid(nullptr, nullptr, id, value.c_str()),
                                                  X509_EXTENSION_free);
  return extension && X509_add_ext(certificate, extension.get(), -1) == 1;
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
                    ASN1_TIME_set(X509_getm_notBefore(certificate), unix_seconds(from)) != nullptr &&
                    ASN1_TIME_set(X509_getm_notAfter(certificate), unix_seconds(until)) != nullptr &&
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
  time_t epoch = unix_seconds(time);
  const bool usable = X509_check_private_key(certificate, key.get()) == 1 &&
                      X509_check_host(certificate, name.data(), name.size(), 0, nullptr) == 1 &&
                      X509_cmp_time(X509_get0_notBefore(certificate), &epoch) < 0 &&
                      X509_cmp_time(X509_get0_notAfter(certificate), &epoch) > 0;
  ERR_clear_error();
  return usable;
}

Result<std::optional<Keyring>> rotate(const Keyring& keyring, const ObjectKey& service, Duration period,
                                      Time now) {
  const std::string host = fmt::format("{}.{}.svc", service.name, service.ns);
  const auto usable = [&](const http::ServerIdentity& identity) {
    return can_serve(identity, host, now) && can_serve(identity, host, now + std::min(period, kClockSkew));
  };
  const bool next_usable = usable(keyring.next);
  const bool due = !usable(keyring.current) || !next_usable || now - keyring.rotated >= period;
  if (!due || keyring.version > Keyring::kVersion) return std::nullopt;

  const auto make = [&] {
    return make_identity({host, host + ".cluster.local", "localhost"}, now - kClockSkew,
                         now + kPeriodsValid * period + kClockSkew);
  };
  // A certificate that clients were never told of is the last resort.
  const http::ServerIdentity& trusted = next_usable ? keyring.next : keyring.current;
  const Result<http::ServerIdentity> current = usable(trusted) ? trusted : make();
  const Result<http::ServerIdentity> next = make();
  if (!current || !next) return fail(current ? next.error() : current.error());
  const bool hands_over = *current != keyring.current && can_serve(keyring.current, host, now);
  return Keyring{
      keyring.meta, Keyring::kVersion, now, hands_over ? keyring.current.certificate : "", *current, *next};
}

Keyring decode_keyring(JsonView secret) {
  const auto field = [&](std::string_view name) {
    return base64_decode(secret["data"][name].view()).value_or("");
  };
  return {.meta = decode_meta(secret),
          .version = parse_integer(field("version")).value_or(Keyring::kVersion),
          .rotated = parse_time(field("rotated")).value_or(Time{}),
          .previous_certificate = field("previous.crt"),
          .current = {field("current.crt"), field("current.key")},
          .next = {field("next.crt"), field("next.key")}};
}

std::string encode_keyring(const Keyring& keyring) {
  const ObjectMeta& meta = keyring.meta;
  return to_text(
      {{"metadata",
        {{"name", meta.key.name}, {"namespace", meta.key.ns}, {"resourceVersion", meta.resource_version}}},
       {"stringData",
        {{"version", std::to_string(keyring.version)},
         {"rotated", format_micro_time(keyring.rotated)},
         {"previous.crt", keyring.previous_certificate},
         {"current.crt", keyring.current.certificate},
         {"current.key", keyring.current.key},
         {"next.crt", keyring.next.certificate},
         {"next.key", keyring.next.key}}}});
}

CertificateRotator::CertificateRotator(Loop& loop, Client& client, Telemetry& telemetry, ObjectKey service,
                                       Duration period, const std::function<void(const Keyring&)>& on_keyring)
    : loop_(loop),
      client_(client),
      service_(std::move(service)),
      period_(period),
      reflector_(loop, client, telemetry, kSecrets, sink_into(stored_, decode_keyring),
                 {.on_synced = [this] { rotate_if_due(); }, .only = keyring_key(service_)}),
      ticker_(loop, std::min<Duration>(period / 4, 10s), [this] { rotate_if_due(); }) {
  stored_.observe([on_keyring](const auto& /*before*/, const auto& after) {
    if (after) on_keyring(*after);
  });
}

void CertificateRotator::rotate_if_due() {
  if (writing_ || !reflector_.synced()) return;
  const ObjectKey key = keyring_key(service_);
  const auto report = [key](const Error& error) {
    log::warning("cannot renew the serving certificate", {{"secret", key.text()}, {"error", error.message}});
  };
  const auto stored = stored_.find(key);
  const auto rotated = rotate(stored ? *stored : Keyring{{key}}, service_, period_, loop_.now());
  if (!rotated) report(rotated.error());
  if (!rotated || !*rotated) return;

  writing_ = true;
  const std::string body = encode_keyring(**rotated);
  client_.send(stored ? ApiRequest{"PATCH", kSecrets.path(key), body, kMergePatch}
                      : ApiRequest{"POST", kSecrets.path({key.ns}), body},
               [this, key, report](const Result<std::string>& written) {
                 writing_ = false;
                 if (written) log::info("made a serving certificate", {{"secret", key.text()}});
                 if (!written && written.error().http_status != http::kConflict) report(written.error());
               });
}

}  // namespace headroom::kube
