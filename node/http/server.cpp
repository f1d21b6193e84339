#include "node/http/server.h"

#include <fmt/core.h>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/ssl/context.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/core/tcp_stream.hpp>
#include <boost/beast/http.hpp>
#include <list>
#include <thread>
#include <utility>

#include "model/text.h"

namespace millrace {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using namespace std::chrono_literals;
using Connection = boost::beast::tcp_stream;
using ErrorCode = boost::system::error_code;
using Parser = http::request_parser<http::string_body>;
using Tcp = asio::ip::tcp;

// docs/limits.md states these limits.
constexpr uint32_t most_header_bytes = 32 << 10;
constexpr size_t most_waiting_connections = 512;
constexpr size_t most_handlers = 256;
constexpr auto header_patience = 5s;
constexpr auto body_patience = 10s;
constexpr auto reply_patience = 30s;

auto noting(ErrorCode& error) {
  return asio::redirect_error(asio::use_awaitable, error);
}

HttpRequest head_of(const Parser& parser) {
  HttpRequest request{.method = std::string(parser.get().method_string()),
                      .target = std::string(parser.get().target())};
  for (const auto& field : parser.get()) request.headers[lower_case(field.name_string())] = field.value();
  return request;
}

HttpRefusal too_large(size_t limit) {
  return {413, fmt::format("the request's body is over {} bytes", limit), "send less"};
}

/// Throws what the client is to be told, or else the error itself.
void require_read(const ErrorCode& error, size_t body_limit) {
  if (!error) return;
  if (error == http::error::body_limit) throw too_large(body_limit);
  if (error == http::error::header_limit) throw HttpRefusal(431, "the request's headers are too large", "send less");
  const bool malformed = error.category() == ErrorCode(http::error::bad_method).category() &&
                         error != http::error::end_of_stream && error != http::error::partial_message;
  if (malformed) throw HttpRefusal(400, "the request is not HTTP: " + error.message(), "check the client and the URL");
  throw boost::system::system_error(error);
}

http::response<http::string_body> reply_of(HttpResponse response, bool is_head, bool keep_alive) {
  http::response<http::string_body> reply;
  reply.result(static_cast<unsigned>(response.status));
  reply.set("Cache-Control", "no-store");
  reply.set("X-Content-Type-Options", "nosniff");
  if (!response.content_type.empty()) reply.set("Content-Type", response.content_type);
  for (const auto& [name, value] : response.headers) reply.set(name, value);
  reply.keep_alive(keep_alive);
  reply.content_length(response.body.size());
  if (!is_head) reply.body() = std::move(response.body);
  return reply;
}

std::unique_ptr<asio::ssl::context> tls_of(const ListenSettings& settings) {
  if (settings.cert_file.empty()) return nullptr;
  try {
    auto tls = std::make_unique<asio::ssl::context>(asio::ssl::context::tls_server);
    tls->set_options(asio::ssl::context::no_tlsv1 | asio::ssl::context::no_tlsv1_1);
    // OpenSSL would ask on the terminal.
    tls->set_password_callback([](size_t, asio::ssl::context::password_purpose) { return std::string(); });
    tls->use_certificate_chain_file(settings.cert_file);
    tls->use_private_key_file(settings.key_file, asio::ssl::context::pem);
    return tls;
  } catch (const boost::system::system_error& error) {
    throw Failure(Fault::usage,
                  fmt::format("cannot load {} and {}: {}", settings.cert_file.string(), settings.key_file.string(),
                              error.code().message()),
                  "give a PEM certificate and its unencrypted key");
  }
}

/// The connections that wait for their clients. Past the limit the oldest is closed, so slow ones keep no one out.
class WaitingRoom {
 public:
  class Seat {
   public:
    Seat(WaitingRoom& room, Connection& connection)
        : room_(&room), place_(room.seated_.insert(room.seated_.end(), &connection)) {
      if (room.seated_.size() - room.closing_ <= most_waiting_connections) return;
      Connection*& oldest = *std::ranges::find_if(room.seated_, std::identity());
      std::exchange(oldest, nullptr)->close();
      ++room.closing_;
    }
    Seat(const Seat&) = delete;
    Seat& operator=(const Seat&) = delete;
    ~Seat() {
      if (*place_ == nullptr) --room_->closing_;
      room_->seated_.erase(place_);
    }

   private:
    WaitingRoom* room_;
    std::list<Connection*>::iterator place_;
  };

 private:
  /// Null once closed.
  std::list<Connection*> seated_;
  size_t closing_ = 0;
};

}  // namespace

class HttpServer::Listener {
 public:
  explicit Listener(const ListenSettings& settings) : address_(checked_address(settings)), tls_(tls_of(settings)) {
    try {
      acceptor_ = Tcp::acceptor(context_,
                                *Tcp::resolver(context_).resolve(address_.host, std::to_string(address_.port)).begin());
    } catch (const boost::system::system_error& error) {
      throw Failure(Fault::environment,
                    fmt::format("cannot listen on {}: {}", settings.address, error.code().message()),
                    "choose a free port on an address of this machine");
    }
    address_.port = acceptor_.local_endpoint().port();
  }

  ~Listener() {
    context_.stop();
    if (thread_.joinable()) thread_.join();
    handlers_.clear();
  }

  [[nodiscard]] std::string url() const {
    return fmt::format("http{}://{}", tls_ ? "s" : "", host_and_port(address_.host, address_.port));
  }

  void serve(const Router& router) {
    router_ = &router;
    asio::co_spawn(context_, accept(), asio::detached);
    thread_ = std::thread([this] { context_.run(); });
  }

 private:
  asio::awaitable<void> accept() {
    for (asio::steady_timer pause(context_);;) {
      ErrorCode error;
      Tcp::socket socket = co_await acceptor_.async_accept(noting(error));
      if (error) {
        // Such as a lack of descriptors, which trying at once would not mend.
        pause.expires_after(100ms);
        co_await pause.async_wait(noting(error));
        continue;
      }
      std::ignore = socket.set_option(Tcp::no_delay(true), error);
      asio::co_spawn(context_, attend(Connection(std::move(socket))), asio::detached);
    }
  }

  /// A connection that breaks or times out ends this with an exception, which no one needs.
  asio::awaitable<void> attend(Connection connection) {
    if (tls_) {
      asio::ssl::stream<Connection&> secured(connection, *tls_);
      {
        const WaitingRoom::Seat seat(room_, connection);
        connection.expires_after(header_patience);
        co_await secured.async_handshake(asio::ssl::stream_base::server, asio::use_awaitable);
      }
      co_await converse(secured, connection);
    } else {
      co_await converse(connection, connection);
    }
    // Closing with unread bytes would reset the connection, and the client could lose the reply.
    const WaitingRoom::Seat seat(room_, connection);
    connection.socket().shutdown(Tcp::socket::shutdown_send);
    connection.expires_after(1s);
    for (std::string unread(size_t{16} << 10, '\0');;)
      co_await connection.async_read_some(asio::buffer(unread), asio::use_awaitable);
  }

  template <typename Stream>
  asio::awaitable<void> converse(Stream& stream, Connection& connection) {
    boost::beast::flat_buffer buffer(size_t{2} * most_header_bytes);
    for (bool keep_alive = true; keep_alive;) {
      Parser parser;
      HttpResponse response;
      try {
        HttpRequest request = co_await read(stream, connection, buffer, parser);
        keep_alive = parser.keep_alive();
        response = co_await answer(std::move(request));
      } catch (const Failure&) {
        keep_alive = false;
        response = current_error_response();
      }
      auto reply = reply_of(std::move(response), parser.get().method() == http::verb::head, keep_alive);
      const WaitingRoom::Seat seat(room_, connection);
      connection.expires_after(reply_patience);
      co_await http::async_write(stream, reply, asio::use_awaitable);
    }
  }

  template <typename Stream>
  asio::awaitable<HttpRequest> read(Stream& stream, Connection& connection, boost::beast::flat_buffer& buffer,
                                    Parser& parser) {
    const WaitingRoom::Seat seat(room_, connection);
    ErrorCode error;
    parser.header_limit(most_header_bytes);
    parser.body_limit(UINT64_MAX);
    connection.expires_after(header_patience);
    co_await http::async_read_header(stream, buffer, parser, noting(error));
    require_read(error, 0);
    HttpRequest request = head_of(parser);
    const size_t limit = router_->body_limit(request);
    if (parser.content_length().value_or(0) > limit) throw too_large(limit);
    parser.body_limit(limit);
    connection.expires_after(body_patience);
    if (lower_case(request.header("expect")) == "100-continue") {
      http::response<http::string_body> go_on(http::status::continue_, 11);
      co_await http::async_write(stream, go_on, asio::use_awaitable);
    }
    co_await http::async_read(stream, buffer, parser, noting(error));
    require_read(error, limit);
    request.body = std::move(parser.get().body());
    co_return request;
  }

  asio::awaitable<HttpResponse> answer(HttpRequest request) {
    if (handlers_.size() == most_handlers)
      throw Failure(Fault::transient, fmt::format("{} requests are at work already", most_handlers), "try again soon");
    HttpResponse response;
    asio::steady_timer answered(context_, asio::steady_timer::time_point::max());
    const auto handler = handlers_.emplace(handlers_.end(), [&] {
      response = router_->answer(std::move(request));
      asio::post(context_, [&] { answered.cancel(); });
    });
    ErrorCode cancelled;
    co_await answered.async_wait(noting(cancelled));
    handlers_.erase(handler);
    co_return response;
  }

  ListenAddress address_;
  std::unique_ptr<asio::ssl::context> tls_;
  /// Outlives the context, which owns the seats.
  WaitingRoom room_;
  asio::io_context context_{1};
  Tcp::acceptor acceptor_{context_};
  const Router* router_ = nullptr;
  std::list<std::jthread> handlers_;
  std::thread thread_;
};

HttpServer::HttpServer(const ListenSettings& settings) : listener_(std::make_unique<Listener>(settings)) {}

HttpServer::~HttpServer() = default;

std::string HttpServer::url() const {
  return listener_->url();
}

void HttpServer::serve(const Router& router) {
  listener_->serve(router);
}

}  // namespace millrace
