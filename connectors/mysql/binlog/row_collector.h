#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "connectors/mysql/binlog/binlog_cursor.h"
#include "connectors/mysql/binlog/logged_runs.h"
#include "connectors/mysql/binlog/refusal.h"
#include "connectors/mysql/schema/schema_history.h"
#include "state/held_transaction.h"

namespace millrace {

/// Picks the captured rows out of a transaction's events, each with the plan for its table's shape at that place.
class RowCollector {
 public:
  /// Tables that `ignores` accepts are passed over; `forget_plans` must follow a change in its answers.
  RowCollector(SchemaHistory& history, CharsetCatalog& charsets, std::function<bool(const TableName&)> ignores)
      : history_(&history), charsets_(&charsets), ignores_(std::move(ignores)) {}

  /// Acts on a table map, rows, a savepoint, a rollback or an unreadable event; others are left to the caller.
  void collect(EventRole role, const BinlogCursor& cursor, HeldTransaction& into);
  /// Adds something that may have changed rows unseen. No rollback before `end_transaction` takes it out.
  void refuse(Refusal refusal, HeldTransaction& into);
  void refuse_statement(const Failure& failure, const TableName& table, const LoggedStatement& statement,
                        HeldTransaction& into);
  void end_transaction() { last_refusal_.reset(); }
  /// To be called when definitions may have changed.
  void forget_plans();

 private:
  struct MappedTable {
    /// Null if its rows are of no interest.
    const LoggedRows* rows = nullptr;
    bool captured = false;
    std::vector<CascadeTrap> traps;
  };
  struct BytesHash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  const MappedTable& table_described_by(std::string_view description, ServerFamily family);
  void collect_rows(const RowsEvent& event, ServerFamily family, uint64_t offset, HeldTransaction& into);

  SchemaHistory* history_;
  CharsetCatalog* charsets_;
  std::function<bool(const TableName&)> ignores_;
  /// Batches share the ownership of these, which makes one count for many plans.
  std::shared_ptr<std::deque<LoggedRows>> plans_ = std::make_shared<std::deque<LoggedRows>>();
  std::shared_ptr<const void> plans_owner_ = plans_;
  /// Keyed by the bytes of the table map, since a table's id changes whenever the server reopens it.
  std::unordered_map<std::string, MappedTable, BytesHash, std::equal_to<>> tables_;
  std::vector<std::pair<uint64_t, const MappedTable*>> statement_tables_;
  std::optional<Refusal> last_refusal_;
  uint64_t changes_with_refusal_ = 0;
};

}  // namespace millrace
