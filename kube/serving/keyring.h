#pragma once

#include <optional>
#include <string>

#include "base/http/server.h"
#include "kube/objects/api_resource.h"

namespace headroom::kube {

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

}  // namespace headroom::kube
