#include "connectors/mysql/target/target_marks.h"

#include <fmt/format.h>
#include <mysql/mysql.h>
#include <mysql/mysqld_error.h>
#include <xxhash.h>

#include <utility>
#include <vector>

#include "codecs/text/sql_text.h"
#include "model/crash_point.h"
#include "state/letter_pieces.h"
#include "state/mark_format.h"

namespace millrace {
namespace {

constexpr std::string_view source_entry = "source";
constexpr std::string_view sink_note = "sink";

std::string digest_of(std::string_view first, std::string_view second) {
  const std::string both = fmt::format("{}:{}{}", first.size(), first, second);
  const XXH128_hash_t hash = XXH3_128bits(both.data(), both.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

bool is_missing(const MysqlFailure& failure) {
  return failure.code() == ER_NO_SUCH_TABLE || failure.code() == ER_BAD_DB_ERROR;
}

Failure lost_lane(const MysqlConnection& connection) {
  return {Fault::transient, "the job's mark was taken over or removed on " + connection.address(),
          "run the job in one place only"};
}

/// Sends a list in as many statements as keep each of them small.
void send_list(MysqlConnection& connection, std::string_view opening, const std::vector<std::string>& items,
               std::string_view ending) {
  constexpr size_t full_statement = size_t{128} << 10;
  std::string list;
  for (const std::string& item : items) {
    list += (list.empty() ? "" : ",") + item;
    if (list.size() < full_statement && &item != &items.back()) continue;
    connection.query(fmt::format("{}{}{}", opening, std::exchange(list, {}), ending));
  }
}

}  // namespace

TargetMarks::TargetMarks(std::string_view database, std::string job, std::string lane)
    : database_(quote_name(database)), job_(std::move(job)), lane_(std::move(lane)), id_(digest_of(job_, lane_)) {}

TargetMarks TargetMarks::of_lane(std::string lane) const {
  TargetMarks other({}, job_, std::move(lane));
  other.database_ = database_;
  return other;
}

std::optional<MarkHead> TargetMarks::read_head(MysqlConnection& connection) const {
  return select_head(connection, "");
}

std::optional<MarkHead> TargetMarks::sign(MysqlConnection& connection) const {
  std::optional<MarkHead> head = select_head(connection, " FOR UPDATE");
  if (head) connection.query(fmt::format("UPDATE {}.marks SET commits = commits + 1 WHERE id = '{}'", database_, id_));
  return head;
}

std::optional<MarkHead> TargetMarks::select_head(MysqlConnection& connection, std::string_view ending) const try {
  const auto rows =
      connection.query(fmt::format("SELECT head FROM {}.marks WHERE id = '{}'{}", database_, id_, ending));
  if (rows.empty() || rows[0][0].empty()) return std::nullopt;
  return decode_mark_head(rows[0][0]);
} catch (const MysqlFailure& failure) {
  if (!is_missing(failure)) throw;
  return std::nullopt;
}

std::optional<TargetMarks::Stored> TargetMarks::read(MysqlConnection& connection) const {
  std::optional<MarkHead> head = read_head(connection);
  if (!head) return std::nullopt;
  Stored stored = read_entries(connection);
  stored.mark.head = std::move(*head);
  return stored;
}

void TargetMarks::read_other_jobs(MysqlConnection& connection,
                                  const std::function<void(const std::string&, const Entries&)>& use) const {
  for (const MysqlConnection::Row& lane :
       connection.query(fmt::format("SELECT job, id FROM {}.marks WHERE job <> {}", database_, quote_text(job_)))) {
    TargetMarks other = *this;
    other.id_ = lane[1];
    use(lane[0], other.read_entries(connection).notes);
  }
}

TargetMarks::Stored TargetMarks::read_entries(MysqlConnection& connection) const {
  Stored stored;
  for (MysqlConnection::Row& row : connection.query(
           fmt::format("SELECT owner, name, value FROM {}.mark_entries WHERE id = '{}'", database_, id_))) {
    (row[0] == sink_note ? stored.notes : stored.mark.entries).emplace(std::move(row[1]), std::move(row[2]));
  }
  return stored;
}

void TargetMarks::make_tables(MysqlConnection& connection) const {
  try {
    // Creating needs a grant even if they exist.
    connection.query(fmt::format("SELECT 1 FROM {0}.marks, {0}.mark_entries, {0}.dead_letters LIMIT 0", database_));
    return;
  } catch (const MysqlFailure& failure) {
    if (!is_missing(failure)) throw;
  }
  constexpr std::string_view digest = "CHAR(32) CHARACTER SET ascii NOT NULL";
  constexpr std::string_view options = "ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin";
  connection.query("CREATE DATABASE IF NOT EXISTS " + database_);
  connection.query(
      fmt::format("CREATE TABLE IF NOT EXISTS {}.marks (id {} PRIMARY KEY, fence BIGINT NOT NULL, commits BIGINT NOT "
                  "NULL, job TEXT NOT NULL, sink TEXT NOT NULL, head LONGTEXT NOT NULL) {}",
                  database_, digest, options));
  connection.query(
      fmt::format("CREATE TABLE IF NOT EXISTS {0}.mark_entries (id {1}, digest {1}, owner VARCHAR(8) NOT NULL, name "
                  "LONGBLOB NOT NULL, value LONGBLOB NOT NULL, PRIMARY KEY (id, digest)) {2}",
                  database_, digest, options));
  connection.query(
      fmt::format("CREATE TABLE IF NOT EXISTS {}.dead_letters (id {}, number BIGINT NOT NULL, piece INT NOT NULL, "
                  "letter MEDIUMBLOB NOT NULL, PRIMARY KEY (id, number)) {}",
                  database_, digest, options));
}

std::string TargetMarks::lock_name(size_t slot) const {
  return fmt::format("'millrace {} {}'", digest_of(database_, id_), slot);
}

bool TargetMarks::has_writer(MysqlConnection& connection) const {
  return !connection.query("SELECT IS_USED_LOCK(" + lock_name(0) + ')').at(0).at(0).empty();
}

void TargetMarks::end_enlisted(MysqlConnection& connection) const {
  std::vector<std::string> questions;
  questions.reserve(slots);
  for (size_t slot = 0; slot < slots; ++slot) questions.push_back("IS_USED_LOCK(" + lock_name(slot) + ')');
  const auto holders = connection.query(fmt::format("SELECT {}", fmt::join(questions, ",")));
  for (const std::string& holder : holders.at(0)) {
    try {
      if (!holder.empty()) connection.query("KILL " + holder);
    } catch (const MysqlFailure& failure) {
      // Another account's session is waited for.
      if (failure.code() != ER_NO_SUCH_THREAD && failure.code() != ER_KILL_DENIED_ERROR) throw;
    }
  }
}

void TargetMarks::enlist(MysqlConnection& connection, size_t slot) const {
  if (connection.query("SELECT GET_LOCK(" + lock_name(slot) + ", 5)").at(0).at(0) == "1") return;
  throw Failure(Fault::transient, "an earlier session of the job is still at work on " + connection.address(),
                "wait until the server has rolled it back, or end it with KILL");
}

uint64_t TargetMarks::read_fence(MysqlConnection& connection) const {
  const auto rows = connection.query(fmt::format("SELECT fence FROM {}.marks WHERE id = '{}'", database_, id_));
  return rows.empty() ? 0 : std::stoull(rows[0][0]);
}

void TargetMarks::require_lane(MysqlConnection& connection) const {
  enlist(connection, 0);
  if (read_fence(connection) != fence_) throw lost_lane(connection);
}

TargetMarks::Stored TargetMarks::take_over(MysqlConnection& connection, const std::function<void(uint64_t)>& admit) {
  make_tables(connection);
  admit(read_fence(connection));
  crash_point("mysql.before_fence");
  end_enlisted(connection);
  enlist(connection, 0);
  connection.query("BEGIN");
  connection.query(
      fmt::format("INSERT INTO {}.marks VALUES ('{}', 1, 0, {}, {}, '') ON DUPLICATE KEY UPDATE fence = "
                  "fence + 1",
                  database_, id_, quote_text(job_), quote_text(lane_)));
  const uint64_t fence = read_fence(connection);
  admit(fence - 1);
  fence_ = fence;
  Stored stored = read_entries(connection);
  stored.mark.head = read_head(connection).value_or(MarkHead());
  crash_point("mysql.during_fence");
  connection.query("COMMIT");
  crash_point("mysql.after_fence");
  return stored;
}

void TargetMarks::update_fenced(MysqlConnection& connection, std::string_view assignments) const {
  connection.query(fmt::format("UPDATE {}.marks SET commits = commits + 1{} WHERE id = '{}' AND fence = {}", database_,
                               assignments, id_, fence_));
  if (mysql_affected_rows(connection.handle()) == 1) return;
  throw lost_lane(connection);
}

void TargetMarks::write(MysqlConnection& connection, const MarkUpdate& update, const EntryChanges& notes) const {
  update_fenced(connection, ", head = " + quote_text(encode_mark_head(update.head)));
  write_entries(connection, source_entry, update.entries);
  write_entries(connection, sink_note, notes);
}

void TargetMarks::write_notes(MysqlConnection& connection, const EntryChanges& notes) const {
  update_fenced(connection, "");
  write_entries(connection, sink_note, notes);
}

void TargetMarks::write_entries(MysqlConnection& connection, std::string_view owner,
                                const EntryChanges& changes) const {
  std::vector<std::string> removed;
  std::vector<std::string> rows;
  for (const auto& [name, value] : changes) {
    const std::string digest = quote_text(digest_of(owner, name));
    if (value) {
      rows.push_back(
          fmt::format("('{}',{},'{}',_binary{},_binary{})", id_, digest, owner, quote_text(name), quote_text(*value)));
    } else {
      removed.push_back(digest);
    }
  }
  send_list(connection, fmt::format("DELETE FROM {}.mark_entries WHERE id = '{}' AND digest IN (", database_, id_),
            removed, ")");
  send_list(connection, fmt::format("INSERT INTO {}.mark_entries VALUES ", database_), rows,
            " ON DUPLICATE KEY UPDATE value = VALUES(value)");
}

void TargetMarks::write_letters(MysqlConnection& connection, std::vector<std::string> letters) {
  if (!last_piece_) {
    const std::string question = "SELECT COALESCE(MAX(number), 0) FROM " + database_ + ".dead_letters WHERE id = ";
    last_piece_ = std::stoull(connection.query(question + quote_text(id_)).at(0).at(0));
  }
  std::vector<std::string> rows;
  for (std::string& letter : letters) {
    for_each_piece(std::move(letter), [&](size_t index, std::string_view piece) {
      rows.push_back(fmt::format("('{}',{},{},_binary{})", id_, ++*last_piece_, index, quote_text(piece)));
    });
  }
  send_list(connection, fmt::format("INSERT INTO {}.dead_letters VALUES ", database_), rows, "");
}

void TargetMarks::read_letters(MysqlConnection& connection, const std::function<void(std::string_view)>& use) const
    try {
  LetterJoiner joiner(use);
  for (std::string after = "0";;) {
    const auto rows = connection.query(fmt::format(
        "SELECT number, piece, letter FROM {}.dead_letters WHERE id = '{}' AND number > {} ORDER BY number LIMIT 200",
        database_, id_, after));
    if (rows.empty()) return;
    for (const MysqlConnection::Row& row : rows) joiner.add(std::stoul(row[1]), row[2]);
    after = rows.back()[0];
  }
} catch (const MysqlFailure& failure) {
  if (!is_missing(failure)) throw;
}

}  // namespace millrace
