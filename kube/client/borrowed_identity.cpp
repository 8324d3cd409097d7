#include "kube/client/borrowed_identity.h"

#include "base/log.h"
#include "kube/objects/api_resource.h"

namespace headroom::kube {
namespace {

const ApiResource kServiceAccounts{"", "v1", "serviceaccounts", "ServiceAccount"};

constexpr Duration kLife = 1h;
constexpr Duration kRenewAfter = 5min;  // Leaves most of an hour for an outage of the API server.
constexpr Duration kRetryAfter = 10s;

}  // namespace

BorrowedIdentity::BorrowedIdentity(Loop& loop, Client& client, ObjectKey account, Otherwise otherwise)
    : loop_(loop),
      client_(client),
      account_(std::move(account)),
      otherwise_(otherwise),
      ticker_(loop, kRetryAfter, [this] { renew_if_due(); }) {}

const Credentials* BorrowedIdentity::credentials() const {
  if (borrowed_) return &*borrowed_;
  return unavailable_ ? client_.credentials() : nullptr;
}

void BorrowedIdentity::renew_if_due() {
  if (loop_.uptime() < renew_at_) return;
  client_.send(
      {.method = "POST",
       .path = kServiceAccounts.path(account_, "token"),
       .body = fmt::format(R"({{"spec":{{"expirationSeconds":{}}}}})", kLife / 1s),
       .timeout = kRetryAfter},
      [this](const Result<std::string>& body) {
        on_token(decode_reply(body, [](JsonView request) { return request["status"]["token"].string(); }));
      });
}

void BorrowedIdentity::on_token(const Result<std::string>& token) {
  if (token) {
    borrowed_ =
        Credentials{.endpoint = {.tls = {.authorities = client_.credentials()->endpoint.tls.authorities}},
                    .headers = {{"authorization", "Bearer " + *token}}};
    renew_at_ = loop_.uptime() + kRenewAfter;
    return;
  }
  const int status = token.error().http_status;
  if (borrowed_ || (status != http::kNotFound && status != http::kForbidden)) {
    log::warning("cannot get a token",
                 {{"serviceAccount", account_.text()}, {"error", token.error().message}});
    return;
  }
  renew_at_ = loop_.uptime() + kRenewAfter;
  if (otherwise_ == Otherwise::None || std::exchange(unavailable_, true)) return;
  log::warning(
      "Headroom's own credentials are sent in the place of a weaker service account's; the "
      "chart in manifests/chart has that account",
      {{"serviceAccount", account_.text()}, {"error", token.error().message}});
}

}  // namespace headroom::kube
