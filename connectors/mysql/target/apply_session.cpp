#include "connectors/mysql/target/apply_session.h"

#include <fmt/core.h>
#include <mysql/mysql.h>
#include <mysql/mysqld_error.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <utility>

#include "codecs/text/sql_text.h"
#include "connectors/mysql/schema/shown_tables.h"
#include "connectors/mysql/target/target_failure.h"
#include "model/text.h"

namespace millrace {
namespace {

constexpr std::string_view lax_mode = "NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES";
constexpr std::string_view row_remedy = "alter the target or the row in its way, or set this change aside";
constexpr size_t packet_overhead = 1024;

bool is_about_a_row(unsigned code, std::string_view state) {
  constexpr unsigned mariadb_check_failed = 4025;
  static constexpr auto codes =
      std::to_array<unsigned>({ER_NO_DEFAULT_FOR_FIELD, ER_TRUNCATED_WRONG_VALUE_FOR_FIELD, ER_INVALID_CHARACTER_STRING,
                               ER_CHECK_CONSTRAINT_VIOLATED, mariadb_check_failed, ER_NO_PARTITION_FOR_GIVEN_VALUE,
                               ER_WRONG_SRID_FOR_COLUMN, ER_CANT_AGGREGATE_2COLLATIONS, ER_CANT_AGGREGATE_3COLLATIONS,
                               ER_CANT_AGGREGATE_NCOLLATIONS, ER_CANNOT_CONVERT_STRING, ER_IMPOSSIBLE_STRING_CONVERSION,
                               ER_TOO_BIG_ROWSIZE, ER_FK_DEPTH_EXCEEDED, ER_UNDO_RECORD_TOO_BIG, ER_WRONG_VALUE});
  return state.starts_with("01") || state.starts_with("22") || state.starts_with("23") || state == "45000" ||
         std::ranges::count(codes, code) > 0;
}

/// The second number of "Records: 3  Duplicates: 2  Warnings: 0", in whichever language.
uint64_t duplicates_in(const char* info) {
  std::vector<uint64_t> numbers;
  for (const std::string_view word : split(info == nullptr ? "" : info, ' ')) {
    if (const auto number = parse_number<uint64_t>(word)) numbers.push_back(*number);
  }
  return numbers.size() > 1 ? numbers[1] : 0;
}

bool takes_row_aliases(MysqlConnection& connection) try {
  // MariaDB would miss a database before it met the alias.
  connection.query("PREPARE probe FROM 'INSERT INTO d.t VALUES (1) AS new ON DUPLICATE KEY UPDATE c = new.c'");
  return true;
} catch (const MysqlFailure& failure) {
  if (failure.fault() == Fault::transient) throw;
  return failure.code() != ER_PARSE_ERROR;
}

/// A packet waits for its reply, so the farther the server, the more it should hold. But the server's work for each
/// statement grows with the packet.
size_t packet_size_for(MysqlConnection& connection) {
  constexpr size_t bytes_a_microsecond = 200;
  auto round_trip = std::chrono::steady_clock::duration::max();
  for (int i = 0; i < 2; ++i) {
    const auto began = std::chrono::steady_clock::now();
    connection.query("DO 0");
    round_trip = std::min(round_trip, std::chrono::steady_clock::now() - began);
  }
  return std::clamp<size_t>(bytes_a_microsecond * (round_trip / std::chrono::microseconds(1)), 16 << 10, 4 << 20);
}

MysqlEndpoint counting_found_rows(MysqlEndpoint endpoint) {
  endpoint.client_flags = CLIENT_FOUND_ROWS | CLIENT_MULTI_STATEMENTS;
  return endpoint;
}

}  // namespace

bool RowRefusal::duplicate() const {
  return code_ == ER_DUP_ENTRY;
}

bool RowRefusal::lacks_a_parent() const {
  return code_ == ER_NO_REFERENCED_ROW || code_ == ER_NO_REFERENCED_ROW_2;
}

ApplySession::ApplySession(const MysqlEndpoint& endpoint) : connection_(counting_found_rows(endpoint)) {
  const MysqlConnection::Row server =
      connection_.query("SELECT @@max_allowed_packet, @@log_bin AND @@binlog_format = 'STATEMENT'").at(0);
  largest_packet_ = std::stoul(server[0]);
  full_statement_ = std::min(largest_packet_ / 4, size_t{256} << 10);
  full_packet_ = packet_size_for(connection_);
  reads_committed_ = server[1] == "0";
  // A server that logs statements notes every upsert as unsafe.
  usual_settings_ = fmt::format("SET sql_mode='STRICT_ALL_TABLES,{}',foreign_key_checks=0,sql_notes={:d}", lax_mode,
                                reads_committed_);
  row_aliases_ = takes_row_aliases(connection_);
  // The server reads strings up to three times as fast if it need not look for characters in them. They are still
  // utf8mb4 to it, and checked as such.
  connection_.query(usual_settings_ +
                    ",character_set_client=binary,unique_checks=1,sql_safe_updates=0,sql_auto_is_null=0,completion_"
                    "type=0,wait_timeout=2000000,"
                    "lock_wait_timeout=10,innodb_lock_wait_timeout=10");
  if (reads_committed_) connection_.query("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED");
}

SqlText& ApplySession::start() {
  statement_.clear();
  return statement_;
}

void ApplySession::finish(const StatementTerms& terms) {
  const size_t size = statement_.text.size();
  if (size + packet_overhead > largest_packet_) {
    throw RowRefusal(
        {Fault::blocked,
         fmt::format("its statement has {} bytes, and the target's max_allowed_packet is {}", size, largest_packet_),
         "raise max_allowed_packet on the target, or set this change aside"});
  }
  std::string settings;
  const bool lax = terms.lax || statement_.empty_labels > 0;
  if (lax) settings += fmt::format(",sql_mode='{}'", lax_mode);
  if (terms.foreign_keys) settings += ",foreign_key_checks=1";
  if (terms.generated_columns) settings += ",sql_notes=0";
  if (packet_.size() + size + packet_overhead > largest_packet_) flush();
  if (!settings.empty()) add("SET " + settings.substr(1), {});
  add(statement_.text.view(), {true, terms.lax ? UINT32_MAX : statement_.empty_labels, terms});
  // Going back to a strict mode gives a warning of its own, which would hide those of the statement.
  if (lax) flush();
  if (!settings.empty()) add(usual_settings_, {});
  statement_.clear();
  constexpr size_t usual_statements = 50;
  if (packet_.size() * std::max(waiting_.size(), usual_statements) >= full_packet_ * usual_statements) flush();
}

// Right after the write, the server still has the table open, and the question takes no round trip.
void ApplySession::confirm(const TargetTable& table) {
  if (confirmed_.insert(quoted(table.name)).second) ask_for_definition(table);
}

void ApplySession::require_unaltered(const TargetTable& table) {
  ask_for_definition(table);
  flush();
}

void ApplySession::ask_for_definition(const TargetTable& table) {
  add("SHOW CREATE TABLE " + quoted(table.name), {.shows = &table});
}

void ApplySession::add(std::string_view sql, const Waiting& waiting) {
  if (!waiting_.empty()) packet_.append(";");
  packet_.append(sql);
  waiting_.push_back(waiting);
}

uint64_t ApplySession::flush() {
  if (waiting_.empty()) return found_;
  MYSQL* const handle = connection_.handle();
  const std::vector<Waiting> sent = std::exchange(waiting_, {});
  int status = mysql_real_query(handle, packet_.data(), packet_.size());
  if (packet_.capacity() > 16 * full_statement_ + full_packet_) packet_ = {};
  packet_.clear();
  try {
    for (size_t i = 0; status == 0; ++i, status = mysql_next_result(handle)) {
      if (sent.at(i).shows != nullptr) check_definition(*sent[i].shows);
      if (sent[i].writes_rows) check_result(sent[i]);
    }
  } catch (const RowRefusal&) {
    drop_results();
    throw;
  }
  if (status > 0) throw_error();
  return found_;
}

void ApplySession::drop_results() {
  MYSQL* const handle = connection_.handle();
  while (mysql_next_result(handle) == 0) mysql_free_result(mysql_store_result(handle));
}

void ApplySession::check_definition(const TargetTable& table) {
  if (fingerprint_of(connection_.read_rows().at(0).at(1)) == table.fingerprint) return;
  drop_results();
  throw altered_outside(table.name);
}

void ApplySession::check_result(const Waiting& waiting) {
  MYSQL* const handle = connection_.handle();
  found_ = mysql_affected_rows(handle);
  if (mysql_warning_count(handle) > waiting.warnings) {
    // SET leaves the last warnings in place, but a later statement that opens a table does not.
    drop_results();
    std::string cause = "the target would alter it";
    for (const MysqlConnection::Row& warning : connection_.query("SHOW WARNINGS LIMIT 3")) {
      cause += fmt::format(": {} (warning {})", warning[2], warning[1]);
    }
    throw RowRefusal({Fault::blocked, cause, std::string(row_remedy)});
  }
  const StatementTerms& terms = waiting.terms;
  if (terms.finds == 0) return;
  // An upsert of one row reports no duplicates, and counts 2 if it changed one.
  const uint64_t duplicates = terms.finds == 1 ? found_ - 1 : duplicates_in(mysql_info(handle));
  if ((terms.upsert ? duplicates : found_) < terms.finds) {
    throw RowRefusal({Fault::blocked, "the target has no such row",
                      "copy the table again with `millrace resnapshot`, or set this change aside"});
  }
}

void ApplySession::throw_error() {
  const MysqlFailure failure = connection_.last_failure();
  if (!is_about_a_row(failure.code(), mysql_sqlstate(connection_.handle()))) throw MysqlFailure(failure);
  throw RowRefusal({Fault::blocked, failure.cause(), std::string(row_remedy)}, failure.code());
}

void ApplySession::checkpoint(bool shared) {
  // The server cannot see a deadlock in which one session waits for its turn to commit.
  if (std::exchange(shared_, shared) != shared)
    add(fmt::format("SET innodb_lock_wait_timeout={}", shared ? 1 : 10), {});
  has_savepoint_ = std::exchange(in_transaction_, true);
  add(has_savepoint_ ? "SAVEPOINT millrace" : "BEGIN", {});
  // What `undo` drops unsent must not include this.
  flush();
}

bool ApplySession::undo() {
  waiting_.clear();
  packet_.clear();
  confirmed_.clear();
  add(usual_settings_, {});
  add(has_savepoint_ ? "ROLLBACK TO SAVEPOINT millrace" : "ROLLBACK", {});
  in_transaction_ = has_savepoint_;
  try {
    flush();
  } catch (const MysqlFailure& failure) {
    if (failure.code() != ER_SP_DOES_NOT_EXIST) throw;
    return false;
  }
  return true;
}

void ApplySession::commit() {
  add("COMMIT", {});
  flush();
  in_transaction_ = false;
  confirmed_.clear();
}

void ApplySession::shrink() {
  statement_ = {};
  if (waiting_.empty()) packet_ = {};
}

}  // namespace millrace
