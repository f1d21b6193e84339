// Reads a binlog to its end, or tables' rows, and discards them: the rate that no client of this server can pass.
// usage: MYSQL_PWD=PASSWORD server_limit PORT USER (FILE OFFSET | --tables TABLE...). Prints the number of bytes, or of
// rows.

#include <mysql/mysql.h>

#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <span>
#include <string>

namespace {

void require(bool succeeded, MYSQL* connection) {
  if (succeeded) return;
  std::cerr << mysql_error(connection) << '\n';
  std::exit(1);
}

MYSQL* connect_without_tls(unsigned port, const char* user) {
  MYSQL* connection = mysql_init(nullptr);
  const unsigned ssl_mode = SSL_MODE_DISABLED;
  const bool fetch_key = true;
  mysql_options(connection, MYSQL_OPT_SSL_MODE, &ssl_mode);
  mysql_options(connection, MYSQL_OPT_GET_SERVER_PUBLIC_KEY, &fetch_key);
  require(mysql_real_connect(connection, "127.0.0.1", user, nullptr, nullptr, port, nullptr, 0), connection);
  return connection;
}

uint64_t drain_binlog(MYSQL* connection, const char* file, uint64_t offset) {
  require(mysql_query(connection, "SET @source_binlog_checksum = @@global.binlog_checksum") == 0, connection);
  // With no server id, the stream ends where the log does.
  MYSQL_RPL stream{.file_name = file, .start_position = offset};
  require(mysql_binlog_open(connection, &stream) == 0, connection);
  uint64_t bytes = 0;
  do {
    require(mysql_binlog_fetch(connection, &stream) == 0, connection);
    bytes += stream.size;
  } while (stream.size != 0);
  return bytes;
}

uint64_t drain_tables(MYSQL* connection, std::span<char*> tables) {
  uint64_t rows = 0;
  for (const char* table : tables) {
    require(mysql_query(connection, (std::string("SELECT * FROM ") + table).c_str()) == 0, connection);
    MYSQL_RES* result = mysql_use_result(connection);
    while (mysql_fetch_row(result) != nullptr) ++rows;
    mysql_free_result(result);
  }
  return rows;
}

}  // namespace

int main(int argc, char** argv) {
  const std::span arguments(argv, argc);
  if (arguments.size() < 5) return 2;
  MYSQL* connection = connect_without_tls(std::stoul(arguments[1]), arguments[2]);
  std::cout << (arguments[3] == std::string("--tables")
                    ? drain_tables(connection, arguments.subspan(4))
                    : drain_binlog(connection, arguments[3], std::stoull(arguments[4])))
            << '\n';
  mysql_close(connection);
}
