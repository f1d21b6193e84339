#include "connectors/mysql/connection.h"

#include <fmt/core.h>
#include <mysql/errmsg.h>
#include <mysql/mysql.h>
#include <mysql/mysqld_error.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <functional>
#include <new>
#include <system_error>
#include <thread>
#include <utility>

#include "connectors/mysql/unused_roots.h"
#include "model/clock.h"
#include "model/file.h"
#include "model/text.h"

namespace millrace {
namespace {

/// The library wants one call before any thread uses it, and one at the start and end of each that does.
MYSQL* new_handle() {
  static const bool library_ready = mysql_library_init(0, nullptr, nullptr) == 0;
  struct ThreadUse {
    ThreadUse() { mysql_thread_init(); }
    ~ThreadUse() { mysql_thread_end(); }
  };
  thread_local const ThreadUse use;
  MYSQL* handle = library_ready ? mysql_init(nullptr) : nullptr;
  if (handle == nullptr) throw std::bad_alloc();
  return handle;
}

unsigned ssl_mode_of(TlsMode mode) {
  switch (mode) {
    case TlsMode::disabled: return SSL_MODE_DISABLED;
    case TlsMode::preferred: return SSL_MODE_PREFERRED;
    case TlsMode::required: return SSL_MODE_REQUIRED;
    case TlsMode::verify_ca: return SSL_MODE_VERIFY_CA;
    case TlsMode::verify_identity: break;
  }
  return SSL_MODE_VERIFY_IDENTITY;
}

template <typename Value>
void set_option(MYSQL* handle, mysql_option option, Value value) {
  mysql_options(handle, option, &value);
}

void set_file(MYSQL* handle, mysql_option option, const std::filesystem::path& file) {
  if (!file.empty()) mysql_options(handle, option, file.c_str());
}

unsigned whole_seconds(std::chrono::milliseconds timeout) {
  return static_cast<unsigned>(std::chrono::ceil<std::chrono::seconds>(timeout).count());
}

void configure(MYSQL* handle, const MysqlEndpoint& endpoint) {
  constexpr unsigned long largest_packet = 1UL << 30;
  // Else "localhost" would mean the default Unix socket, whatever the port.
  set_option<unsigned>(handle, MYSQL_OPT_PROTOCOL, MYSQL_PROTOCOL_TCP);
  set_option(handle, MYSQL_OPT_CONNECT_TIMEOUT, whole_seconds(endpoint.connect_timeout));
  set_option(handle, MYSQL_OPT_READ_TIMEOUT, whole_seconds(endpoint.read_timeout));
  set_option(handle, MYSQL_OPT_WRITE_TIMEOUT, whole_seconds(endpoint.read_timeout));
  set_option(handle, MYSQL_OPT_MAX_ALLOWED_PACKET, largest_packet);
  set_option(handle, MYSQL_OPT_LOCAL_INFILE, 0U);
  set_option(handle, MYSQL_OPT_GET_SERVER_PUBLIC_KEY, true);
  if (endpoint.tls.mode != TlsMode::disabled) {
    set_file(handle, MYSQL_OPT_SSL_CA, endpoint.tls.ca_file);
    set_file(handle, MYSQL_OPT_SSL_CERT, endpoint.tls.cert_file);
    set_file(handle, MYSQL_OPT_SSL_KEY, endpoint.tls.key_file);
  }
  if (endpoint.tls.mode >= TlsMode::verify_ca && endpoint.tls.ca_file.empty()) {
    set_file(handle, MYSQL_OPT_SSL_CAPATH, "/etc/ssl/certs");
  }
  // Setting a certificate changes the mode, so this comes last.
  set_option(handle, MYSQL_OPT_SSL_MODE, ssl_mode_of(endpoint.tls.mode));
  mysql_options(handle, MYSQL_SET_CHARSET_NAME, "utf8mb4");
  mysql_options4(handle, MYSQL_OPT_CONNECT_ATTR_ADD, "program_name", "millrace");
}

/// The library turns keep-alive on, but the kernel's first probe comes after two hours. A session that waits for DDL
/// has no other way to notice a dead server, and a firewall would forget it meanwhile.
void probe_when_silent(int socket) {
  for (const auto& [option, value] : {std::pair{TCP_KEEPIDLE, 30}, {TCP_KEEPINTVL, 10}, {TCP_KEEPCNT, 6}})
    ::setsockopt(socket, IPPROTO_TCP, option, &value, sizeof value);
}

struct Advice {
  Fault fault;
  std::string_view remedy;
};

Advice advice_for(unsigned code, std::string_view message) {
  constexpr unsigned mariadb_connection_killed = 1927;
  switch (code) {
    case CR_SSL_CONNECTION_ERROR:
      // One number covers both a handshake that was cut short and a certificate that was refused.
      if (message.find("certificate") != std::string_view::npos || message.find("required") != std::string_view::npos ||
          message.find("SSL_CTX") != std::string_view::npos || message.find("key") != std::string_view::npos) {
        return {Fault::blocked, "check tls.mode and the files in the tls block against the server's certificate"};
      }
      [[fallthrough]];
    case CR_CONNECTION_ERROR:
    case CR_CONN_HOST_ERROR:
    case CR_SOCKET_CREATE_ERROR:
    case CR_IPSOCK_ERROR:
    case CR_SERVER_HANDSHAKE_ERR:
    case CR_UNKNOWN_HOST:
    case CR_SERVER_GONE_ERROR:
    case CR_SERVER_LOST:
    case CR_SERVER_LOST_EXTENDED:
    case ER_CON_COUNT_ERROR:
    case ER_CANT_CREATE_THREAD:
    case ER_OUT_OF_RESOURCES:
    case ER_TOO_MANY_CONCURRENT_TRXS:
    case ER_HANDSHAKE_ERROR:
    case ER_FORCING_CLOSE:
    case ER_ABORTING_CONNECTION:
    case ER_SESSION_WAS_KILLED:
    case ER_SERVER_ISNT_AVAILABLE:
    // A member of a Galera cluster or a replication group that is not ready, or has lost a conflict.
    case ER_UNKNOWN_COM_ERROR:
    case ER_TRANSACTION_ROLLBACK_DURING_COMMIT:
    case ER_TOO_MANY_USER_CONNECTIONS:
    case ER_USER_LIMIT_REACHED:
    case ER_SERVER_SHUTDOWN:
    case ER_SERVER_OFFLINE_MODE:
    case ER_QUERY_INTERRUPTED:
    case ER_QUERY_TIMEOUT:
    case ER_LOCK_WAIT_TIMEOUT:
    case ER_LOCK_DEADLOCK:
    case ER_NET_READ_ERROR:
    case ER_NET_READ_INTERRUPTED:
    case ER_NET_ERROR_ON_WRITE:
    case ER_NET_WRITE_INTERRUPTED:
    case ER_NET_PACKETS_OUT_OF_ORDER:
    case ER_CLIENT_INTERACTION_TIMEOUT:
    case mariadb_connection_killed:
      return {Fault::transient, "check the hostname and port, and that the server is up and takes connections"};
    case ER_ACCESS_DENIED_ERROR:
    case ER_ACCESS_DENIED_NO_PASSWORD_ERROR:
    // The server answers for an unknown user as if it had some plugin, which may be one that is switched off.
    case ER_PLUGIN_IS_NOT_LOADED:
      return {Fault::blocked, "check the username and password, and whether the account requires TLS or another host"};
    case ER_SECURE_TRANSPORT_REQUIRED: return {Fault::blocked, "set tls.mode to required or stricter"};
    case ER_DBACCESS_DENIED_ERROR:
    case ER_TABLEACCESS_DENIED_ERROR:
    case ER_COLUMNACCESS_DENIED_ERROR:
      return {Fault::blocked, "GRANT that to the user; `millrace check` lists what a job's users lack"};
    case ER_SPECIFIC_ACCESS_DENIED_ERROR:
      return {Fault::blocked, "GRANT SELECT, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO the job's user"};
    default: return {Fault::blocked, "mend what the server reports, then run the job again"};
  }
}

}  // namespace

/// Ends a blocked call from another thread, which the library has no way to do.
class MysqlConnection::Cutter {
 public:
  Cutter(int socket, const MysqlEndpoint& endpoint)
      : socket_(File::duplicate(socket, "the connection to MySQL")),
        on_stop_(endpoint.stop, [this, grace = endpoint.grace] { cut_after(grace); }) {}

 private:
  void cut() const { ::shutdown(socket_.descriptor(), SHUT_RDWR); }

  void cut_after(std::chrono::seconds grace) try {
    if (grace.count() == 0) {
      cut();
      return;
    }
    timer_ = std::jthread([this, grace](const std::stop_token& closed) {
      if (sleep_unless_stopped(grace, closed)) cut();
    });
  } catch (const std::system_error&) {
    cut();
  }

  /// Our own descriptor, since the library closes its one on any error.
  File socket_;
  std::jthread timer_;
  std::stop_callback<std::function<void()>> on_stop_;
};

std::string MysqlEndpoint::address() const {
  return host_and_port(host, port);
}

MysqlConnection::MysqlConnection(const MysqlEndpoint& endpoint)
    : address_(endpoint.address()), handle_(new_handle(), mysql_close) {
  if (endpoint.stop.stop_requested() && endpoint.grace.count() == 0) {
    throw MysqlFailure(CR_SERVER_LOST, {Fault::transient, "stopped before connecting to " + address_});
  }
  configure(handle(), endpoint);
  const SkipUnusedRoots verifying_modes_name_their_own;
  if (mysql_real_connect(handle(), endpoint.host.c_str(), endpoint.user.c_str(), endpoint.password.reveal().c_str(),
                         nullptr, endpoint.port, nullptr, endpoint.client_flags) == nullptr) {
    throw last_failure();
  }
  probe_when_silent(handle()->net.fd);
  if (endpoint.stop.stop_possible()) cutter_ = std::make_unique<Cutter>(handle()->net.fd, endpoint);
  // Whatever the server's defaults, every session must print a definition alike, and no answer may be cut short.
  const bool may_hide_keys = !is_mariadb() && version() >= 80030;
  query(
      fmt::format("SET NAMES utf8mb4, time_zone = '+00:00', sql_mode = '', autocommit = 1, sql_quote_show_create = 1, "
                  "sql_select_limit = 18446744073709551615, sql_big_selects = 1 /*!50708 , max_execution_time = 0 */ "
                  "/*M! , max_statement_time = 0 */{}",
                  may_hide_keys ? ", show_gipk_in_create_table_and_information_schema = ON" : ""));
  if (!endpoint.identity.empty() && ask_identity() != endpoint.identity) {
    throw MysqlFailure(CR_SERVER_LOST, {Fault::transient, fmt::format("{} now leads to another server", address_),
                                        "give the address of one server, not of a load balancer"});
  }
}

MysqlConnection::MysqlConnection(MysqlConnection&&) noexcept = default;
MysqlConnection& MysqlConnection::operator=(MysqlConnection&&) noexcept = default;
MysqlConnection::~MysqlConnection() = default;

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the session behind the handle.
std::vector<MysqlConnection::Row> MysqlConnection::query(std::string_view sql) {
  if (mysql_real_query(handle(), sql.data(), sql.size()) != 0) throw last_failure();
  return read_rows();
}

// NOLINTNEXTLINE(readability-make-member-function-const): the same.
std::vector<MysqlConnection::Row> MysqlConnection::next_rows() {
  if (mysql_next_result(handle()) > 0) throw last_failure();
  return read_rows();
}

std::vector<MysqlConnection::Row> MysqlConnection::read_rows() const {
  const std::unique_ptr<MYSQL_RES, void (*)(MYSQL_RES*)> result(mysql_use_result(handle()), mysql_free_result);
  std::vector<Row> rows;
  while (result) {
    MYSQL_ROW values = mysql_fetch_row(result.get());
    if (values == nullptr) break;
    const unsigned long* lengths = mysql_fetch_lengths(result.get());
    Row& row = rows.emplace_back(mysql_num_fields(result.get()));
    for (size_t i = 0; i < row.size(); ++i) {
      if (values[i] != nullptr) row[i].assign(values[i], lengths[i]);
    }
  }
  if (mysql_errno(handle()) != 0) throw last_failure();
  return rows;
}

unsigned long MysqlConnection::version() const {
  return mysql_get_server_version(handle());
}

std::string MysqlConnection::version_text() const {
  return mysql_get_server_info(handle());
}

bool MysqlConnection::is_mariadb() const {
  return version_text().find("MariaDB") != std::string::npos;
}

std::string MysqlConnection::ask_identity() {
  return query(is_mariadb() ? "SELECT CONCAT(@@server_id, '@', @@hostname, ':', @@port)" : "SELECT @@server_uuid")
      .at(0)
      .at(0);
}

bool MysqlConnection::encrypted() const {
  return mysql_get_ssl_cipher(handle()) != nullptr;
}

bool MysqlConnection::bytes_waiting() const {
  pollfd socket{.fd = handle()->net.fd, .events = POLLIN};
  return handle()->net.vio == nullptr || ::poll(&socket, 1, 0) > 0;
}

void MysqlConnection::cut() const {
  // After an error the library has closed the descriptor, and still holds its number.
  if (handle()->net.vio != nullptr) ::shutdown(handle()->net.fd, SHUT_RDWR);
}

MysqlFailure MysqlConnection::last_failure() const {
  const unsigned code = mysql_errno(handle());
  const std::string_view message = mysql_error(handle());
  const Advice advice = advice_for(code, message);
  return {
      code,
      {advice.fault, fmt::format("MySQL at {}: {} (error {})", address_, message, code), std::string(advice.remedy)}};
}

std::vector<MysqlConnection::Row> MysqlSession::query(std::string_view sql) {
  return read([&](MysqlConnection& open) { return open.query(sql); });
}

std::string MysqlSession::description() {
  const MysqlConnection& open = connection();
  return fmt::format("{} at {} as {}, {} TLS", open.version_text(), open.address(), endpoint_.user,
                     open.encrypted() ? "with" : "without");
}

MysqlConnection& MysqlSession::connection() {
  if (!connection_) connection_.emplace(endpoint_);
  if (endpoint_.identity.empty()) endpoint_.identity = connection_->ask_identity();
  return *connection_;
}

}  // namespace millrace
