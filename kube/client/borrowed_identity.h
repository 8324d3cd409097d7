#pragma once

#include <optional>

#include "base/ticker.h"
#include "kube/client/client.h"
#include "kube/objects/meta.h"

namespace headroom::kube {

// The credentials of a service account that may do less than we may, for servers that should not learn our
// own.
class BorrowedIdentity {
 public:
  // What to give where that account is not to be had. If it is our own credentials, a warning says so.
  enum class Otherwise : uint8_t { OurOwn, None };

  // The client must not wait for a Lease.
  BorrowedIdentity(Loop& loop, Client& client, ObjectKey account, Otherwise otherwise = Otherwise::OurOwn);

  // Null until there is a token, or until our own stand in for it.
  const Credentials* credentials() const;

 private:
  void renew_if_due();
  void on_token(const Result<std::string>& token);

  Loop& loop_;
  Client& client_;
  ObjectKey account_;
  Otherwise otherwise_;
  std::optional<Credentials> borrowed_;
  bool unavailable_ = false;
  Duration renew_at_{};
  Ticker ticker_;
};

}  // namespace headroom::kube
