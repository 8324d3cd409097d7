#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/async/ticker.h"
#include "base/http/server.h"
#include "kube/client/reflector.h"
#include "kube/objects/api_resource.h"

namespace headroom::kube {

// The certificate is self-signed and can sign nothing else, so it is what a client is told to trust.
Result<http::ServerIdentity> make_identity(const std::vector<std::string>& names, Time from, Time until);

// Whether the key belongs to the certificate, and that has the name and is valid at that time.
bool can_serve(const http::ServerIdentity& identity, const std::string& name, Time time);

// The serving certificates that all replicas share, in a Secret. Clients trust the last one and the next one
// too, so neither a replica nor a caBundle that lags a whole rotation behind is ever refused.
struct Keyring {
  static constexpr int64_t kVersion = 1;

  ObjectMeta meta;
  int64_t version = kVersion;
  Time rotated;
  std::string previous_certificate;
  http::ServerIdentity current;
  http::ServerIdentity next;

  std::string bundle() const { return previous_certificate + current.certificate + next.certificate; }
};

// What should take its place now, or nothing if it can stay. The API server will ask for
// SERVICE.NAMESPACE.svc.
Result<std::optional<Keyring>> rotate(const Keyring& keyring, const ObjectKey& service, Duration period,
                                      Time now);

// What cannot be read is left empty, and so gets replaced.
Keyring decode_keyring(JsonView secret);
std::string encode_keyring(const Keyring& keyring);

// The name of the Secret that holds a Service's keyring.
inline ObjectKey keyring_key(const ObjectKey& service) {
  return {service.ns, service.name + "-tls"};
}

// Makes the keyring, rotates it, and tells of each version. Any replica may do so, since the first write
// wins.
class CertificateRotator {
 public:
  CertificateRotator(Loop& loop, Client& client, Telemetry& telemetry, ObjectKey service, Duration period,
                     const std::function<void(const Keyring&)>& on_keyring);

 private:
  void rotate_if_due();

  Loop& loop_;
  Client& client_;
  ObjectKey service_;
  Duration period_;
  bool writing_ = false;
  Store<Keyring> stored_;
  Reflector reflector_;
  Ticker ticker_;
};

}  // namespace headroom::kube
