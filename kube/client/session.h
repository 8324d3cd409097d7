#pragma once

#include <memory>
#include <vector>

#include "base/async/lifetime.h"
#include "base/async/mailbox.h"
#include "base/http/client.h"
#include "kube/client/config.h"

namespace headroom::kube {

struct Credentials {
  http::Endpoint endpoint;
  http::Headers headers;
  Time refresh_at = Time::max();
  Time expires = Time::max();
};

// Reads the config's files and runs its exec plugin, so it may block.
Result<Credentials> load_credentials(const ClientConfig& config, Time now);

// Sends HTTP requests to the API server under credentials that it keeps fresh.
class Session {
 public:
  Session(Loop& loop, ClientConfig config, http::Connector connect);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  // `still_wanted` is asked at the last moment, after any wait for credentials. After a 401 it gets new
  // credentials and tries once more.
  [[nodiscard]] Handle send(http::Request request, http::BlockHandler on_block, Callback<http::Response> done,
                            std::function<Result<>()> still_wanted = {});

  // As last loaded. Null until a request has been sent.
  const Credentials* credentials() const { return credentials_.get(); }

 private:
  struct Call;

  void start(const std::shared_ptr<Call>& call);
  void transmit(const std::shared_ptr<Call>& call);
  void refresh();
  void on_loaded(Result<Credentials> loaded);
  Result<> adopt(Result<Credentials> loaded);
  bool usable() const;

  Loop& loop_;
  ClientConfig config_;
  http::Connector connect_;
  std::shared_ptr<Mailbox> mailbox_;
  std::shared_ptr<Credentials> credentials_;
  std::shared_ptr<http::Client> transport_;
  bool refreshing_ = false;
  std::vector<std::weak_ptr<Call>> waiting_;
  Lifetime lifetime_;
};

}  // namespace headroom::kube
