#include "base/http/server.h"

#include <utility>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/beast/core.hpp>
#include <boost/beast/http.hpp>

#include "base/http/url.h"
#include "base/text.h"

namespace headroom::http {
namespace {

namespace asio = boost::asio;
namespace wire = boost::beast::http;
using boost::system::error_code;
using Tcp = asio::ip::tcp;

constexpr auto kRequestTimeout = 90s;  // Includes the wait on a connection that is kept alive.
constexpr uint32_t kLargestHeader = 64 * 1024;
constexpr uint64_t kLargestBody = uint64_t{4} << 20U;

// What connections need, for as long as any is open.
struct Site {
  Server::Handler handler;
  asio::ssl::context tls{asio::ssl::context::tls_server};
  bool secure = false;
};

// Plain or TLS by choice at run time, so that Beast's templates are compiled once.
class Stream {
 public:
  using executor_type = Tcp::socket::executor_type;  // NOLINT(readability-identifier-naming)
  using Completion = std::function<void(error_code, size_t)>;

  Stream(Tcp::socket socket, Site& site) : tls_(std::move(socket), site.tls), secure_(site.secure) {}

  executor_type get_executor() { return socket().get_executor(); }
  Tcp::socket& socket() { return tls_.next_layer(); }

  void handshake(const std::function<void(error_code)>& done) {
    if (secure_) {
      tls_.async_handshake(asio::ssl::stream_base::server, done);
    } else {
      done({});
    }
  }

  void read_some(asio::mutable_buffer into, const Completion& done) {
    if (secure_) {
      tls_.async_read_some(into, done);
    } else {
      socket().async_read_some(into, done);
    }
  }

  void write(asio::const_buffer bytes, const Completion& done) {
    if (secure_) {
      asio::async_write(tls_, bytes, done);
    } else {
      asio::async_write(socket(), bytes, done);
    }
  }

 private:
  asio::ssl::stream<Tcp::socket> tls_;
  bool secure_;
};

using Parser = wire::request_parser<wire::string_body>;

Request to_request(Parser::value_type message) {
  Request request{std::string(message.method_string()), std::string(message.target())};
  for (const auto& field : message) {
    request.headers[lowercase(std::string(field.name_string()))] = std::string(field.value());
  }
  request.body = std::move(message.body());
  return request;
}

std::string serialize(const Response& response, bool keep_alive, bool with_body) {
  const std::string reason(wire::obsolete_reason(wire::int_to_status(response.status)));
  std::string text =
      fmt::format("HTTP/1.1 {} {}\r\ncontent-length: {}\r\n", response.status, reason, response.body.size());
  for (const auto& [name, value] : response.headers) text += fmt::format("{}: {}\r\n", name, one_line(value));
  text += keep_alive ? "\r\n" : "connection: close\r\n\r\n";
  return with_body ? text + response.body : text;
}

class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Tcp::socket socket, std::shared_ptr<Site> site)
      : site_(std::move(site)), stream_(std::move(socket), *site_), deadline_(stream_.get_executor()) {}

  void start() {
    error_code ignored;
    ignored = stream_.socket().set_option(Tcp::no_delay(true), ignored);
    restart_deadline();
    stream_.handshake([self = shared_from_this()](error_code error) {
      if (!error) self->begin_request();
    });
  }

 private:
  void restart_deadline() {
    deadline_.expires_after(kRequestTimeout);
    deadline_.async_wait([weak = weak_from_this()](error_code error) {
      if (const auto self = weak.lock(); self && !error) error = self->stream_.socket().close(error);
    });
  }

  void begin_request() {
    restart_deadline();
    parser_ = std::make_unique<Parser>();
    parser_->eager(true);
    parser_->header_limit(kLargestHeader);
    parser_->body_limit(kLargestBody);
    parse();
  }

  void parse() {
    error_code error;
    if (received_.size() > 0) received_.consume(parser_->put(received_.data(), error));
    if (error && error != wire::error::need_more) {
      send({.status = 400, .body = error.message() + "\n"}, /*keep_alive=*/false, /*with_body=*/true);
    } else if (parser_->is_done()) {
      const bool keep_alive = parser_->get().keep_alive();
      const Request request = to_request(parser_->release());
      send(site_->handler(request), keep_alive, request.method != "HEAD");
    } else {
      read();
    }
  }

  void read() {
    constexpr size_t kBlock = 16384;
    stream_.read_some(received_.prepare(kBlock), [self = shared_from_this()](error_code error, size_t bytes) {
      self->received_.commit(bytes);
      if (!error && self->received_.size() <= kLargestBody) self->parse();
    });
  }

  void send(const Response& response, bool keep_alive, bool with_body) {
    outgoing_ = serialize(response, keep_alive, with_body);
    stream_.write(asio::buffer(outgoing_), [self = shared_from_this(), keep_alive](error_code error, size_t) {
      if (!error && keep_alive) self->begin_request();
    });
  }

  std::shared_ptr<Site> site_;
  Stream stream_;
  asio::steady_timer deadline_;
  boost::beast::flat_buffer received_;
  std::unique_ptr<Parser> parser_;
  std::string outgoing_;
};

class Listener final : public Server {
 public:
  Listener(RealLoop& loop, const Tcp::endpoint& endpoint, std::shared_ptr<Site> site)
      : loop_(loop), acceptor_(loop.context(), endpoint), site_(std::move(site)) {
    accept();
  }

  int port() const override { return acceptor_.local_endpoint().port(); }

  std::string address() const override {
    return host_and_port(acceptor_.local_endpoint().address().to_string(), port());
  }

 private:
  void accept() {
    acceptor_.async_accept([this](error_code error, Tcp::socket socket) {
      if (error == asio::error::operation_aborted) return;
      if (error) {  // Out of descriptors, most likely: trying again at once would spin.
        retry_ = loop_.after(100ms, [this] { accept(); });
        return;
      }
      std::make_shared<Connection>(std::move(socket), site_)->start();
      accept();
    });
  }

  RealLoop& loop_;
  Tcp::acceptor acceptor_;
  std::shared_ptr<Site> site_;
  Handle retry_;
};

// Both IP versions where the machine has them.
std::string every_interface(asio::io_context& context) {
  error_code error;
  return Tcp::socket(context).open(Tcp::v6(), error) ? "0.0.0.0" : "[::]";
}

}  // namespace

Result<std::unique_ptr<Server>> Server::listen(RealLoop& loop, const std::string& address, Handler handler,
                                               const std::optional<ServerIdentity>& identity) {
  if (address.find(':') == std::string::npos) return fail("{} is not host:port", quote(address));
  const auto url =
      parse_url(address.starts_with(':') ? every_interface(loop.context()) + address : address, "http");
  if (!url) return fail(url.error());
  try {
    auto site = std::make_shared<Site>();
    site->handler = std::move(handler);
    if (identity) {
      site->secure = true;
      site->tls.use_certificate_chain(asio::buffer(identity->certificate));
      site->tls.use_private_key(asio::buffer(identity->key), asio::ssl::context::pem);
    }
    const auto ip = asio::ip::make_address(url->host == "localhost" ? "127.0.0.1" : url->host);
    return std::make_unique<Listener>(loop, Tcp::endpoint(ip, static_cast<uint16_t>(url->port)), site);
  } catch (const boost::system::system_error& error) {
    return fail("cannot listen on {}: {}", address, error.code().message());
  }
}

}  // namespace headroom::http
