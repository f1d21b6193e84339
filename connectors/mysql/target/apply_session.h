#pragma once

#include <absl/container/flat_hash_set.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "codecs/sql/value_writer.h"
#include "connectors/mysql/connection.h"
#include "connectors/mysql/target/target_table.h"

namespace millrace {

/// A row is at fault, and not the target as a whole.
class RowRefusal final : public Failure {
 public:
  /// `code` is the server's, if it reported an error.
  explicit RowRefusal(const Failure& failure, unsigned code = 0) : Failure(failure), code_(code) {}
  [[nodiscard]] bool duplicate() const;
  [[nodiscard]] bool lacks_a_parent() const;

 private:
  unsigned code_;
};

/// What a statement needs, and what must be true of its result.
struct StatementTerms {
  /// The rows that it must find.
  uint64_t finds = 0;
  /// It is an upsert, whose rows count as found if they were there.
  bool upsert = false;
  bool foreign_keys = false;
  /// The server may round the table's generated columns, and note that.
  bool generated_columns = false;
  /// The server may cut and coerce values. The caller must then check what it has stored.
  bool lax = false;
};

/// A connection that writes rows in a strict session, with foreign keys off. Statements wait until there are enough
/// for a packet, so any call may throw for an earlier one: RowRefusal, or else MysqlFailure. Used by one thread at a
/// time.
class ApplySession {
 public:
  explicit ApplySession(const MysqlEndpoint& endpoint);

  MysqlConnection& connection() { return connection_; }
  [[nodiscard]] bool row_aliases() const { return row_aliases_; }
  /// Whether several such sessions can write to one table without locking gaps.
  [[nodiscard]] bool reads_committed() const { return reads_committed_; }
  /// The size beyond which a statement should take no more rows.
  [[nodiscard]] size_t full_statement() const { return full_statement_; }
  [[nodiscard]] bool in_transaction() const { return in_transaction_; }

  /// Empties and returns the place for the next statement's text.
  SqlText& start();
  void finish(const StatementTerms& terms);
  /// Follows a write to `table`, whose lock then keeps its definition until the commit. If someone has altered it, a
  /// transient MysqlFailure follows. `table` must stay until the next `flush`.
  void confirm(const TargetTable& table);
  /// The same question at once, and without a lock.
  void require_unaltered(const TargetTable& table);
  /// Sends what waits, and returns how many rows the last statement found.
  uint64_t flush();

  /// Begins a transaction, or else sets the point that `undo` goes back to. `shared` says that other sessions of the
  /// lane may hold locks that it needs, and wait for it in turn.
  void checkpoint(bool shared);
  /// Returns false if the server has undone more than that, as it does after a deadlock.
  [[nodiscard]] bool undo();
  void commit();
  /// Frees the memory that it keeps for large statements.
  void shrink();

 private:
  struct Waiting {
    bool writes_rows = false;
    uint32_t warnings = 0;
    StatementTerms terms;
    /// The table whose definition it shows.
    const TargetTable* shows = nullptr;
  };

  void add(std::string_view sql, const Waiting& waiting);
  void ask_for_definition(const TargetTable& table);
  void check_result(const Waiting& waiting);
  void check_definition(const TargetTable& table);
  void drop_results();
  [[noreturn]] void throw_error();

  MysqlConnection connection_;
  bool row_aliases_ = false;
  bool reads_committed_ = false;
  size_t largest_packet_ = 0;
  size_t full_statement_ = 0;
  size_t full_packet_ = 0;
  /// Puts back what a statement's terms have changed.
  std::string usual_settings_;

  SqlText statement_;
  Buffer packet_;
  std::vector<Waiting> waiting_;
  /// In this transaction.
  absl::flat_hash_set<std::string> confirmed_;
  uint64_t found_ = 0;
  bool in_transaction_ = false;
  bool has_savepoint_ = false;
  bool shared_ = false;
};

}  // namespace millrace
