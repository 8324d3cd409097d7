#pragma once

#include <utility>

#include <boost/asio/ip/tcp.hpp>

#include "base/http/client.h"

namespace headroom::http {

// A connection to a server, which opens when it is first used. OpenSSL works on the socket itself, so that no
// buffer is held between uses.
class Link : public std::enable_shared_from_this<Link> {
 public:
  // Gets each block that arrives, for as long as it returns true. The last is empty, or a failure.
  using Reader = std::function<bool(Result<std::string_view>)>;

  // Without a `tls` context it is plain.
  Link(boost::asio::io_context& context, const Endpoint& endpoint, SSL_CTX* tls);

  void send(std::string bytes, Reader reader);

  // Also stops whatever is under way.
  void close();

 private:
  using Tcp = boost::asio::ip::tcp;

  void open();
  void connect(const std::vector<Tcp::endpoint>& addresses);
  void write();
  void read();
  void wait_or_fail(void (Link::*step)());
  std::string describe_failure() const;
  bool deliver(Result<std::string_view> block);

  std::string host_;
  uint16_t port_;
  std::string server_name_;
  Tcp::socket socket_;
  std::shared_ptr<BIO> stream_;
  SSL* session_ = nullptr;  // The stream's.
  std::string unsent_;
  Reader reader_;
};

}  // namespace headroom::http
