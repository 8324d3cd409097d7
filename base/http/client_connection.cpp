#include "base/http/client_connection.h"

#include <utility>

#include <boost/asio/connect.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>

#include "base/async/activity.h"
#include "base/text/text.h"

namespace headroom::http {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;
using Tcp = asio::ip::tcp;

std::optional<asio::ip::address> parse_address(const std::string& host) {
  error_code error;
  const asio::ip::address address = asio::ip::make_address(host, error);
  return error ? std::nullopt : std::optional(address);
}

// A Service with no endpoints refuses too, as does a firewall.
Error connect_failure(error_code error) {
  return {fmt::format("cannot connect: {}{}", lowercase(error.message()),
                      error == asio::error::connection_refused ? ", or no route to it" : "")};
}

class SocketLink final : public ClientConnection, public std::enable_shared_from_this<SocketLink> {
 public:
  SocketLink(RealLoop& loop, const Endpoint& endpoint, SSL_CTX* tls);

  void send(std::string bytes, Reader reader) override;
  bool is_spoiled() override;
  void close() override;

 private:
  using Step = void (SocketLink::*)();

  void post(Step step);
  void open();
  void connect(const std::vector<Tcp::endpoint>& addresses);
  void write();
  void read();
  void wait_or_fail(Step step);
  std::string describe_failure() const;
  bool deliver(Result<std::string_view> block);

  Loop& loop_;
  std::string host_;
  uint16_t port_;
  std::string server_name_;
  Tcp::socket socket_;
  std::shared_ptr<BIO> stream_;
  SSL* session_ = nullptr;  // The stream's.
  std::string unsent_;
  Reader reader_;
};

SocketLink::SocketLink(RealLoop& loop, const Endpoint& endpoint, SSL_CTX* tls)
    : loop_(loop),
      host_(endpoint.url.host),
      port_(static_cast<uint16_t>(endpoint.url.port)),
      server_name_(endpoint.server_name()),
      socket_(loop.context()) {
  BIO* stream = BIO_new(BIO_s_socket());
  if (tls != nullptr) {
    stream = BIO_push(BIO_new_ssl(tls, /*client=*/1), stream);
    BIO_get_ssl(stream, &session_);
    expect_server(SSL_get0_param(session_), server_name_);
    if (!parse_address(server_name_)) SSL_set_tlsext_host_name(session_, server_name_.c_str());
    SSL_set_quiet_shutdown(session_, 1);  // By then the descriptor may be another connection's.
  }
  stream_.reset(stream, BIO_free_all);
}

void SocketLink::send(std::string bytes, Reader reader) {
  unsent_ = std::move(bytes);
  reader_ = std::move(reader);
  post(socket_.is_open() ? &SocketLink::write : &SocketLink::open);
}

// Through the loop's queue, so that thousands of replies hold up no server's socket.
void SocketLink::post(Step step) {
  loop_.post([self = shared_from_this(), step] {
    if (self->reader_) std::invoke(step, *self);
  });
}

bool SocketLink::is_spoiled() {
  pollfd readable{socket_.native_handle(), POLLIN, 0};
  return (session_ != nullptr && SSL_has_pending(session_) == 1) || poll(&readable, 1, 0) != 0;
}

void SocketLink::close() {
  reader_ = nullptr;
  error_code ignored;
  ignored = socket_.close(ignored);
}

void SocketLink::open() {
  if (const std::optional<asio::ip::address> address = parse_address(host_)) {
    connect({{*address, port_}});
    return;
  }
  const auto resolver = std::make_shared<Tcp::resolver>(socket_.get_executor());
  resolver->async_resolve(
      host_, std::to_string(port_), Tcp::resolver::numeric_service,
      [self = shared_from_this(), resolver](error_code error, const Tcp::resolver::results_type& found) {
        if (error) self->deliver(fail("its name cannot be resolved"));
        if (self->reader_) self->connect({found.begin(), found.end()});
      });
}

void SocketLink::connect(const std::vector<Tcp::endpoint>& addresses) {
  asio::async_connect(socket_, addresses,
                      [self = shared_from_this()](error_code error, const Tcp::endpoint&) {
                        if (!error) error = self->socket_.native_non_blocking(true, error);
                        if (!error) error = self->socket_.set_option(Tcp::no_delay(true), error);
                        if (error) self->deliver(fail(connect_failure(error)));
                        if (!self->reader_) return;
                        BIO_set_fd(self->stream_.get(), self->socket_.native_handle(), BIO_NOCLOSE);
                        self->post(&SocketLink::write);
                      });
}

// The first write also makes the handshake.
void SocketLink::write() {
  const Activity activity("writing to", host_);
  while (!unsent_.empty()) {
    ERR_clear_error();
    const int count = BIO_write(stream_.get(), unsent_.data(), static_cast<int>(unsent_.size()));
    if (count <= 0) {
      wait_or_fail(&SocketLink::write);
      return;
    }
    unsent_.erase(0, count);
  }
  unsent_.shrink_to_fit();
  read();
}

void SocketLink::read() {
  const Activity activity("reading from", host_);
  const auto end_of_slice = std::chrono::steady_clock::now() + Loop::kSlice;
  std::array<char, SSL3_RT_MAX_PLAIN_LENGTH> block;
  while (std::chrono::steady_clock::now() < end_of_slice) {
    ERR_clear_error();
    const int count = BIO_read(stream_.get(), block.data(), block.size());
    if (count < 0) {
      wait_or_fail(&SocketLink::read);
      return;
    }
    if (!deliver(std::string_view(block.data(), count))) return;
  }
  post(&SocketLink::read);
}

void SocketLink::wait_or_fail(Step step) {
  if (!BIO_should_retry(stream_.get())) {
    deliver(fail(Error{describe_failure()}));
    return;
  }
  socket_.async_wait(
      BIO_should_write(stream_.get()) ? Tcp::socket::wait_write : Tcp::socket::wait_read,
      [self = shared_from_this(), step](error_code /*the step meets it again*/) { self->post(step); });
}

std::string SocketLink::describe_failure() const {
  const char* reason = ERR_reason_error_string(ERR_get_error());
  ERR_clear_error();
  const std::string cause = reason == nullptr ? "" : fmt::format(": {}", reason);
  if (session_ == nullptr || SSL_is_init_finished(session_) == 1) return "the connection broke" + cause;
  const int64_t verdict = SSL_get_verify_result(session_);
  if (verdict != X509_V_OK && SSL_get_verify_mode(session_) != SSL_VERIFY_NONE)
    return describe_distrust(server_name_, verdict);
  return "the TLS handshake failed" + cause;
}

// The reader is taken out meanwhile, as it may close this link or send on it again.
bool SocketLink::deliver(Result<std::string_view> block) {
  Reader reader = std::exchange(reader_, nullptr);
  const bool more_can_come = block && !block->empty();
  const bool goes_on = reader && reader(std::move(block)) && more_can_come;
  if (goes_on) reader_ = std::move(reader);
  return goes_on;
}

}  // namespace

std::shared_ptr<ClientConnection> ClientConnection::to(const Endpoint& endpoint, SSL_CTX* tls,
                                                       RealLoop& loop) {
  return std::make_shared<SocketLink>(loop, endpoint, tls);
}

}  // namespace headroom::http
