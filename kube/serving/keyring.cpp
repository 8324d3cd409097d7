#include "kube/serving/keyring.h"

#include "base/formats/json_writer.h"
#include "base/log.h"
#include "base/text/text.h"
#include "kube/serving/certificates.h"

namespace headroom::kube {
namespace {

// One period in waiting and one in service. The rest is for the time that Headroom may be down.
constexpr int kPeriodsValid = 4;
constexpr Duration kClockSkew = 1h;

}  // namespace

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
