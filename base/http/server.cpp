#include "base/http/server.h"

#include <utility>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/beast/core.hpp>
#include <boost/beast/http.hpp>

#include "base/async/activity.h"
#include "base/http/limits.h"
#include "base/http/tls.h"
#include "base/http/url.h"
#include "base/text/text.h"

namespace headroom::http {
namespace {

namespace asio = boost::asio;
namespace wire = boost::beast::http;
using boost::system::error_code;
using Tcp = asio::ip::tcp;

constexpr auto kTimeout = 90s;  // To send a request, with the idle time before it; and again to be answered.
constexpr uint64_t kLargestBody = uint64_t{4} << 20U;

// Anyone who reaches the port can hold these, before anything is known of them.
constexpr int64_t kMostConnections = 2000;
constexpr size_t kMostUnfinishedBytes = size_t{64} << 20U;

// What connections need, for as long as any is open.
struct Service {
  Server::AsyncHandler handler;
  bool secure = false;
  asio::ssl::context tls{asio::ssl::context::tls_server};
};

asio::ssl::context context_for(const ServerIdentity& identity) {
  asio::ssl::context tls(asio::ssl::context::tls_server);
  tls.use_certificate_chain(asio::buffer(identity.certificate));
  tls.use_private_key(asio::buffer(identity.key), asio::ssl::context::pem);
  SSL_CTX* native = tls.native_handle();
  SSL_CTX_set_min_proto_version(native, TLS1_2_VERSION);
  // Any chain gets through the handshake: whom to trust changes over time, so the handler judges it.
  SSL_CTX_set_verify(native, SSL_VERIFY_PEER, [](int, X509_STORE_CTX*) { return 1; });
  // A resumed session would not show that chain.
  SSL_CTX_set_session_cache_mode(native, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_options(native, SSL_OP_NO_TICKET | SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_num_tickets(native, 0);
  return tls;
}

// The chain that the client has shown, as PEM.
std::string client_certificates_of(const SSL* session) {
  X509* own = SSL_get0_peer_certificate(session);
  if (own == nullptr) return "";
  std::string pem = to_pem(own);
  const auto* issuers = SSL_get_peer_cert_chain(session);
  for (int i = 0; i < sk_X509_num(issuers); ++i) pem += to_pem(sk_X509_value(issuers, i));
  return pem;
}

// One type for every handler, so that Asio's templates are compiled once.
using Completion = std::function<void(error_code, size_t)>;
using Parser = wire::request_parser<wire::string_body>;

Request to_request(Parser::value_type message) {
  Request request{std::string(message.method_string()), std::string(message.target())};
  for (const auto& field : message) {
    const auto [header, is_first] = request.headers.try_emplace(lowercase(std::string(field.name_string())));
    header->second += (is_first ? "" : "\n") + std::string(field.value());
  }
  request.body = std::move(message.body());
  return request;
}

// How a request wants its reply.
struct Framing {
  bool keep_alive = false;
  bool with_body = true;
  bool knows_chunks = true;  // In HTTP/1.0, a body of unknown length ends with the connection.
};

std::string head_of(const Response& response, Framing framing) {
  const std::string reason(wire::obsolete_reason(wire::int_to_status(response.status)));
  std::string text = fmt::format("HTTP/1.1 {} {}\r\n", response.status, reason);
  if (!response.rest) text += fmt::format("content-length: {}\r\n", response.body.size());
  if (response.rest && framing.knows_chunks) text += "transfer-encoding: chunked\r\n";
  for (const auto& [name, value] : response.headers) text += fmt::format("{}: {}\r\n", name, one_line(value));
  return text + (framing.keep_alive ? "\r\n" : "connection: close\r\n\r\n");
}

// An empty chunk ends the body.
std::string chunk_of(const Part& part) {
  const char* end = part.next ? "" : "0\r\n\r\n";
  return part.text.empty() ? end : fmt::format("{:x}\r\n{}\r\n{}", part.text.size(), part.text, end);
}

class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Tcp::socket socket, std::shared_ptr<Service> service, std::shared_ptr<size_t> unfinished_bytes)
      : service_(std::move(service)),
        all_unfinished_(std::move(unfinished_bytes)),
        stream_(std::move(socket), service_->tls),
        deadline_(stream_.get_executor()) {}
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() { *all_unfinished_ -= unfinished_; }

  void start() {
    error_code ignored;
    ignored = stream_.next_layer().set_option(Tcp::no_delay(true), ignored);
    restart_deadline();
    if (!service_->secure) return begin_request();
    stream_.async_handshake(asio::ssl::stream_base::server, [self = shared_from_this()](error_code error) {
      if (error) return;
      self->client_certificates_ = client_certificates_of(self->stream_.native_handle());
      self->begin_request();
    });
  }

 private:
  void restart_deadline() {
    deadline_.expires_after(kTimeout);
    deadline_.async_wait([weak = weak_from_this()](error_code error) {
      if (const auto self = weak.lock(); self && !error) error = self->stream_.next_layer().close(error);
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
      send({.status = 400, .body = error.message() + "\n"}, {});
    } else if (parser_->is_done()) {
      *all_unfinished_ -= std::exchange(unfinished_, 0);
      restart_deadline();
      const Framing framing{parser_->get().keep_alive(), parser_->get().method() != wire::verb::head,
                            parser_->get().version() > 10};
      Request request = to_request(parser_->release());
      request.client_certificates = client_certificates_;
      const Activity activity("request for", std::string(path_of(request.target)));
      service_->handler(request, [self = shared_from_this(), framing](Response response) {
        self->send(std::move(response), framing);
      });
    } else {
      read();
    }
  }

  void read() {
    constexpr size_t kBlock = 16384;
    const Completion done = [self = shared_from_this()](error_code error, size_t bytes) {
      self->received_.commit(bytes);
      self->unfinished_ += bytes;
      *self->all_unfinished_ += bytes;
      const bool has_room =
          self->unfinished_ <= kLargestHeader || *self->all_unfinished_ <= kMostUnfinishedBytes;
      if (!error && has_room && self->received_.size() <= kLargestBody) self->parse();
    };
    const asio::mutable_buffer room = received_.prepare(kBlock);
    if (service_->secure) {
      stream_.async_read_some(room, done);
    } else {
      stream_.next_layer().async_read_some(room, done);
    }
  }

  void send(Response response, Framing framing) {
    if (response.rest && !framing.knows_chunks) framing.keep_alive = false;
    std::string head = head_of(response, framing);
    if (!framing.with_body) return write(std::move(head), {}, framing);
    if (!response.rest) return write(std::move(response.body.insert(0, head)), {}, framing);
    send_part(head, {std::move(response.body), std::move(response.rest)}, framing);
  }

  void send_part(const std::string& head, const Part& part, Framing framing) {
    write(head + (framing.knows_chunks ? chunk_of(part) : part.text), part.next, framing);
  }

  void ask_for_part(const Part::Next& next, Framing framing) {
    const Callback<Part> on_part = [self = shared_from_this(), framing](const Result<Part>& part) {
      if (part) return self->send_part("", *part, framing);
      error_code ignored;
      ignored = self->stream_.next_layer().close(ignored);
    };
    next(on_part);
  }

  void write(std::string text, const Part::Next& next, Framing framing) {
    outgoing_ = std::move(text);
    const Completion done = [self = shared_from_this(), next, framing](error_code error, size_t) {
      std::string().swap(self->outgoing_);  // A large reply must not stay for as long as the connection.
      if (error) return;
      if (next) return self->ask_for_part(next, framing);
      if (framing.keep_alive) self->begin_request();
    };
    if (service_->secure) {
      asio::async_write(stream_, asio::buffer(outgoing_), done);
    } else {
      asio::async_write(stream_.next_layer(), asio::buffer(outgoing_), done);
    }
  }

  std::shared_ptr<Service> service_;
  // Bytes of requests that have begun, on all connections and on this one.
  std::shared_ptr<size_t> all_unfinished_;
  size_t unfinished_ = 0;
  asio::ssl::stream<Tcp::socket> stream_;  // A plain service uses only the socket below it.
  asio::steady_timer deadline_;
  boost::beast::flat_buffer received_;
  std::unique_ptr<Parser> parser_;
  std::string client_certificates_;
  std::string outgoing_;
};

class Listener final : public Server {
 public:
  Listener(RealLoop& loop, const Tcp::endpoint& endpoint, std::shared_ptr<Service> service)
      : loop_(loop), acceptor_(loop.context(), endpoint), service_(std::move(service)) {
    accept();
  }

  Result<> present(const ServerIdentity& identity) override {
    try {
      asio::ssl::context tls = context_for(identity);
      if (SSL_CTX_check_private_key(tls.native_handle()) != 1)
        return fail("the key does not belong to the certificate");
      service_ = std::make_shared<Service>(Service{service_->handler, true, std::move(tls)});
      return {};
    } catch (const boost::system::system_error& error) {
      return fail("the certificate and key cannot be used: {}", error.code().message());
    }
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
      if (unfinished_bytes_.use_count() <= kMostConnections)
        std::make_shared<Connection>(std::move(socket), service_, unfinished_bytes_)->start();
      accept();
    });
  }

  RealLoop& loop_;
  Tcp::acceptor acceptor_;
  std::shared_ptr<Service> service_;
  std::shared_ptr<size_t> unfinished_bytes_ = std::make_shared<size_t>();  // Each connection holds a copy.
  Handle retry_;
};

// Both IP versions where the machine has them.
std::string every_interface(asio::io_context& context) {
  error_code error;
  return Tcp::socket(context).open(Tcp::v6(), error) ? "0.0.0.0" : "[::]";
}

Result<std::unique_ptr<Server>> open(RealLoop& loop, const std::string& address, Service service) {
  if (address.find(':') == std::string::npos) return fail("{} is not host:port", quote(address));
  const auto url =
      parse_url(address.starts_with(':') ? every_interface(loop.context()) + address : address, "http");
  if (!url) return fail(url.error());
  try {
    const auto ip = asio::ip::make_address(url->host == "localhost" ? "127.0.0.1" : url->host);
    return std::make_unique<Listener>(loop, Tcp::endpoint(ip, static_cast<uint16_t>(url->port)),
                                      std::make_shared<Service>(std::move(service)));
  } catch (const boost::system::system_error& error) {
    return fail("cannot listen on {}: {}", address, error.code().message());
  }
}

}  // namespace

Result<std::unique_ptr<Server>> Server::listen(RealLoop& loop, const std::string& address, Handler handler,
                                               const std::optional<ServerIdentity>& identity) {
  const auto at_once = [answer = std::move(handler)](const Request& request, const Respond& respond) {
    respond(answer(request));
  };
  Result<std::unique_ptr<Server>> server = open(loop, address, {at_once});
  if (!server || !identity) return server;
  return (*server)->present(*identity).map([&] { return std::move(*server); });
}

Result<std::unique_ptr<Server>> Server::listen_plain(RealLoop& loop, const std::string& address,
                                                     AsyncHandler handler) {
  return open(loop, address, {.handler = std::move(handler)});
}

Result<std::unique_ptr<Server>> Server::listen_tls(RealLoop& loop, const std::string& address,
                                                   AsyncHandler handler) {
  return open(loop, address, {.handler = std::move(handler), .secure = true});
}

}  // namespace headroom::http
