#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "codecs/text/sql_text.h"
#include "model/credentials.h"
#include "model/failure.h"

struct MYSQL;

namespace millrace {

struct MysqlEndpoint {
  std::string host;
  uint16_t port = 3306;
  std::string user;
  Password password;
  TlsSettings tls;
  std::chrono::milliseconds connect_timeout{30'000};
  /// Silence for this long counts as a lost connection.
  std::chrono::milliseconds read_timeout{30'000};
  /// If set, a connection fails unless it reaches the server with this identity.
  std::string identity;
  /// CLIENT_ bits.
  unsigned long client_flags = 0;
  /// Each connection is cut `grace` after this fires, whatever it waits for. Only connecting cannot be cut short.
  std::stop_token stop;
  std::chrono::seconds grace{0};

  /// "host:port"
  [[nodiscard]] std::string address() const;
};

/// A Failure that MySQL or its client library reported.
class MysqlFailure : public Failure {
 public:
  MysqlFailure(unsigned code, Failure failure) : Failure(std::move(failure)), code_(code) {}
  /// An ER_ or CR_ number.
  [[nodiscard]] unsigned code() const { return code_; }

 private:
  unsigned code_;
};

/// A session in utf8mb4 and UTC, with an empty `sql_mode`. Used by one thread at a time. Calls throw MysqlFailure,
/// which is transient when the connection was lost or could not be made.
class MysqlConnection {
 public:
  /// NULL is read as the empty string.
  using Row = std::vector<std::string>;

  explicit MysqlConnection(const MysqlEndpoint& endpoint);
  MysqlConnection(MysqlConnection&&) noexcept;
  MysqlConnection& operator=(MysqlConnection&&) noexcept;
  ~MysqlConnection();

  /// Runs one statement and returns its rows, if it has any.
  std::vector<Row> query(std::string_view sql);
  /// The rows of the next of several statements that were sent together, once those before have been read.
  std::vector<Row> next_rows();

  /// As 80402 for 8.4.2.
  [[nodiscard]] unsigned long version() const;
  [[nodiscard]] std::string version_text() const;
  [[nodiscard]] bool is_mariadb() const;
  /// Tells one server from another that has taken over its address.
  std::string ask_identity();
  [[nodiscard]] bool encrypted() const;
  [[nodiscard]] const std::string& address() const { return address_; }

  /// Whether bytes are waiting in the socket. The library may hold some even when none are.
  [[nodiscard]] bool bytes_waiting() const;
  /// Makes every later call fail at once.
  void cut() const;

  /// For library calls that this class does not wrap; `last_failure` explains one that has failed.
  [[nodiscard]] MYSQL* handle() const { return handle_.get(); }
  [[nodiscard]] MysqlFailure last_failure() const;
  /// The result that is due of a statement sent through the handle.
  [[nodiscard]] std::vector<Row> read_rows() const;

 private:
  class Cutter;

  std::string address_;
  std::unique_ptr<MYSQL, void (*)(MYSQL*)> handle_;
  /// Null if nothing can stop it.
  std::unique_ptr<Cutter> cutter_;
};

/// A connection that is opened when first needed, and again if the server has closed it since: always to the same
/// server, whose identity the endpoint has from then on.
class MysqlSession {
 public:
  explicit MysqlSession(MysqlEndpoint endpoint) : endpoint_(std::move(endpoint)) {}

  /// What `work` returns for the connection. It must only read and need no session state, since it may run twice.
  template <typename Work>
  auto read(const Work& work) {
    if (connection_) {
      try {
        return work(*connection_);
      } catch (const MysqlFailure& failure) {
        if (failure.fault() != Fault::transient || endpoint_.stop.stop_requested()) throw;
        connection_.reset();
      }
    }
    return work(connection());
  }
  /// A `read` of one statement.
  std::vector<MysqlConnection::Row> query(std::string_view sql);
  MysqlConnection& connection();
  /// The server's version and address, the user, and whether there is TLS.
  std::string description();
  [[nodiscard]] const MysqlEndpoint& endpoint() const { return endpoint_; }

 private:
  MysqlEndpoint endpoint_;
  std::optional<MysqlConnection> connection_;
};

}  // namespace millrace
