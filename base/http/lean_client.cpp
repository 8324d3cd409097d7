#include "base/http/lean_client.h"

#include <csignal>
#include <list>
#include <utility>

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <openssl/ssl.h>

#include "base/http/client_connection.h"
#include "base/http/limits.h"
#include "base/text/text.h"

namespace headroom::http {
namespace {

namespace wire = boost::beast::http;

Result<std::shared_ptr<SSL_CTX>> make_context(const TlsSettings& settings) {
  const Result<ClientTls> tls = ClientTls::load(settings);
  if (!tls) return fail(tls.error());
  std::shared_ptr<SSL_CTX> context(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  tls->apply_to(context.get());
  SSL_CTX_set_verify(context.get(), settings.skip_verification ? SSL_VERIFY_NONE : SSL_VERIFY_PEER, nullptr);
  SSL_CTX_set_options(context.get(), SSL_OP_IGNORE_UNEXPECTED_EOF);  // HTTP tells whether all has come.
  SSL_CTX_clear_mode(context.get(), SSL_MODE_AUTO_RETRY);  // Endless tickets must not hold the loop.
  return context;
}

// A response, from its bytes as they arrive.
class Reply {
 public:
  Reply(size_t largest, bool streamed, bool to_head) : largest_(largest), streamed_(streamed) {
    parser_.header_limit(kLargestHeader);
    parser_.body_limit(largest);
    parser_.skip(to_head);
  }

  // An empty block is the end of the connection.
  Result<> add(std::string_view block) {
    if (block.empty() && !has_begun()) return fail("it hung up without an answer");
    received_ += block.size();
    held_ += block.size();
    unparsed_ += block;
    const boost::system::error_code error = block.empty() ? end() : parse();
    if (error == wire::error::body_limit || held_ > 2 * largest_ + kLargestHeader)
      return fail(reply_too_large(largest_));
    if (error == wire::error::partial_message) return fail("it hung up in the middle of its answer");
    if (error && error != wire::error::need_more) return fail("the answer is not HTTP: {}", error.message());
    return {};
  }

  bool has_begun() const { return received_ > 0; }
  bool is_whole() const { return parser_.is_done(); }
  bool leaves_link_usable() const {
    return parser_.keep_alive() && unparsed_.empty() && parser_.get().result_int() >= 200;
  }

  bool is_success() const { return parser_.is_header_done() && parser_.get().result_int() / 100 == 2; }

  // Takes what has come of the body.
  std::string take_body() {
    held_ = unparsed_.size();
    return std::exchange(parser_.get().body(), {});
  }

  Response take() {
    Response response{static_cast<int>(parser_.get().result_int()), {}, std::move(parser_.get().body())};
    for (const auto& field : parser_.get())
      response.headers[lowercase(std::string(field.name_string()))] = std::string(field.value());
    return response;
  }

 private:
  // Beast's eager mode would overlook a Content-Length past the limit.
  boost::system::error_code parse() {
    boost::system::error_code error;
    boost::asio::const_buffer rest = boost::asio::buffer(unparsed_);
    while (!error && rest.size() > 0 && !is_whole()) {
      // Not sooner, since Beast reserves as much as a Content-Length says.
      if (streamed_ && is_success()) parser_.body_limit(UINT64_MAX);
      rest += parser_.put(rest, error);
    }
    unparsed_.erase(0, unparsed_.size() - rest.size());
    return error;
  }

  boost::system::error_code end() {
    boost::system::error_code error = wire::error::partial_message;
    if (parser_.is_header_done()) parser_.put_eof(error);
    return error;
  }

  size_t largest_;
  bool streamed_;
  size_t received_ = 0;
  size_t held_ = 0;
  std::string unparsed_;
  wire::response_parser<wire::string_body> parser_;
};

// What the clients of one server and their calls share.
struct Route {
  using Link = std::shared_ptr<ClientConnection>;

  // The one used last, so that those which a burst has left grow old and go. Null if there is none.
  Link take_idle_link() {
    // A NAT or a load balancer may drop a connection without a word after four minutes.
    constexpr Duration kLongestIdle = 3min;
    while (!idle_links.empty() && loop.uptime() - idle_links.front().second > kLongestIdle)
      idle_links.pop_front();
    while (!idle_links.empty()) {
      Link link = std::move(idle_links.back().first);
      idle_links.pop_back();
      if (!link->is_spoiled()) return link;
    }
    return nullptr;
  }

  RealLoop& loop;
  Endpoint endpoint;
  std::shared_ptr<SSL_CTX> tls;
  std::list<std::pair<Link, Duration>> idle_links;  // With the uptime of their last use, oldest first.
};

// A gateway that routes by this header may not know the name with the usual port.
std::string host_field(const Url& url) {
  const std::string whole = host_and_port(url.host, url.port);
  return url.port == (url.scheme == "https" ? 443 : 80) ? whole.substr(0, whole.rfind(':')) : whole;
}

Result<std::string> serialize(const Request& request, const Url& url) {
  if (request.target.find_first_of(" \r\n") != std::string::npos) return fail("the path is not escaped");
  if (const Result<> sendable = check_sendable(request.headers); !sendable) return fail(sendable.error());
  std::string text = fmt::format("{} {}{} HTTP/1.1\r\nhost: {}\r\n", request.method, url.path, request.target,
                                 host_field(url));
  for (const auto& [name, value] : request.headers) text += fmt::format("{}: {}\r\n", name, value);
  if (request.method != "GET") text += fmt::format("content-length: {}\r\n", request.body.size());
  return std::move(text.append("\r\n").append(request.body));
}

// One request, kept alive by the caller's handle.
class LeanCall : public std::enable_shared_from_this<LeanCall> {
 public:
  LeanCall(std::shared_ptr<Route> route, std::string request, size_t largest_reply, BlockHandler on_block,
           Callback<Response> done)
      : route_(std::move(route)),
        request_(std::move(request)),
        reply_(largest_reply, on_block != nullptr, request_.starts_with("HEAD ")),
        on_block_(std::move(on_block)),
        done_(std::move(done)) {}
  LeanCall(const LeanCall&) = delete;
  LeanCall& operator=(const LeanCall&) = delete;

  ~LeanCall() {
    if (link_) link_->close();
  }

  void start() {
    link_ = route_->take_idle_link();
    // The server may be closing it just now. Only a GET is safe to repeat then: a write may have taken
    // effect.
    may_repeat_ = link_ != nullptr && request_.starts_with("GET ");
    if (!link_) link_ = ClientConnection::to(route_->endpoint, route_->tls.get(), route_->loop);
    link_->send(may_repeat_ ? request_ : std::move(request_),
                [weak = weak_from_this()](const Result<std::string_view>& block) {
                  const std::shared_ptr<LeanCall> self = weak.lock();
                  return self && self->take(block) && self->is_wanted();
                });
  }

 private:
  // While a block is taken, the reader holds it too.
  bool is_wanted() const { return weak_from_this().use_count() > 1; }

  bool take(const Result<std::string_view>& block) {
    const Result<> added = block ? reply_.add(*block) : fail(block.error());
    if (on_block_ && reply_.is_success()) stream();
    if (!is_wanted()) return false;
    if (added && !reply_.is_whole()) return true;
    const std::shared_ptr<ClientConnection> link = std::exchange(link_, nullptr);
    if (added) {
      if (reply_.leaves_link_usable()) route_->idle_links.emplace_back(link, route_->loop.uptime());
      done_(reply_.take());
    } else if (may_repeat_ && !reply_.has_begun()) {
      start();
    } else {
      done_(fail(added.error()));
    }
    return false;
  }

  void stream() {
    if (!std::exchange(streaming_, true)) on_block_("");
    if (const std::string body = reply_.take_body(); !body.empty() && is_wanted()) on_block_(body);
  }

  std::shared_ptr<Route> route_;
  std::string request_;
  Reply reply_;
  BlockHandler on_block_;
  Callback<Response> done_;
  std::shared_ptr<ClientConnection> link_;
  bool may_repeat_ = false;
  bool streaming_ = false;
};

class LeanClient final : public Client {
 public:
  explicit LeanClient(std::shared_ptr<Route> route) : route_(std::move(route)) {}

  Handle send(Request request, BlockHandler on_block, Callback<Response> done) override {
    Result<std::string> text = serialize(request, route_->endpoint.url);
    if (!text) return route_->loop.after(0s, [done, error = text.error()] { done(fail(error)); });
    auto call = std::make_shared<LeanCall>(route_, std::move(*text), request.largest_reply,
                                           std::move(on_block), std::move(done));
    call->start();
    return call;
  }

 private:
  std::shared_ptr<Route> route_;
};

// Those that are in use.
class Routes : public std::enable_shared_from_this<Routes> {
 public:
  Result<std::shared_ptr<Route>> to(const Endpoint& endpoint, RealLoop& loop) {
    const Result<std::shared_ptr<SSL_CTX>> tls =
        endpoint.url.scheme == "https" ? context_for(endpoint.tls) : nullptr;
    if (!tls) return fail(tls.error());
    const Key key{endpoint.url.text(), tls->get()};
    if (routes_.contains(key)) return routes_[key].lock();
    const Endpoint without_pem{.url = endpoint.url, .tls = {.server_name = endpoint.tls.server_name}};
    std::shared_ptr<Route> route(new Route{loop, without_pem, *tls},
                                 [self = shared_from_this(), key](Route* unused) {
                                   self->routes_.erase(key);
                                   delete unused;
                                 });
    routes_[key] = route;
    return route;
  }

 private:
  using Key = std::pair<std::string, SSL_CTX*>;

  // Servers with the same settings share one, as making it costs more than a handshake.
  Result<std::shared_ptr<SSL_CTX>> context_for(const TlsSettings& settings) {
    contexts_.remove_if([](const auto& entry) { return entry.second.expired(); });
    for (const auto& [known, context] : contexts_) {
      if (known == settings) return context.lock();
    }
    Result<std::shared_ptr<SSL_CTX>> made = make_context(settings);
    if (made) contexts_.emplace_back(settings, *made);
    return made;
  }

  std::list<std::pair<TlsSettings, std::weak_ptr<SSL_CTX>>> contexts_;
  std::map<Key, std::weak_ptr<Route>> routes_;
};

}  // namespace

Connector lean_connector(RealLoop& loop) {
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  return [&loop, routes = std::make_shared<Routes>()](Loop& /*the same*/, const Endpoint& endpoint) {
    if (endpoint.proxy) return connect(loop, endpoint);
    return routes->to(endpoint, loop)
        .map([&](const std::shared_ptr<Route>& route) -> std::unique_ptr<Client> {
          return std::make_unique<LeanClient>(route);
        });
  };
}

}  // namespace headroom::http
