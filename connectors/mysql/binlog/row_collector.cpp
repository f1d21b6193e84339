#include "connectors/mysql/binlog/row_collector.h"

#include "codecs/binlog/byte_reader.h"
#include "codecs/binlog/partial_update.h"
#include "codecs/binlog/table_map.h"
#include "connectors/mysql/binlog/unlogged_cascades.h"

namespace millrace {
namespace {

/// MariaDB logs a REPLACE as an update, and in a partial image leaves out the columns that it has reset.
void refuse_partial_update(const RowPlan& plan, std::string_view rows, HeldTransaction& into) {
  const Table& table = *plan.table();
  ByteReader event(rows);
  const size_t columns = ByteReader(rows).packed();
  const LoggedColumns after = read_images(Operation::update, event, columns).second;
  size_t column = 0;
  while (column < columns && after.has(column)) ++column;
  if (column == columns) return;
  Refusal{
      {Fault::blocked,
       table.name.dotted() + ": MariaDB has logged an update without the whole row, which hides what a REPLACE resets",
       "keep binlog_row_image at FULL in every session, and run `millrace resnapshot`; or, if it was an UPDATE, "
       "deliver it with `millrace skip`"},
      {.table = table.name, .operation = "event", .raw = std::string(rows)}}
      .add_to(into);
}

}  // namespace

void RowCollector::collect(EventRole role, const BinlogCursor& cursor, HeldTransaction& into) {
  switch (role) {
    case EventRole::table_map: {
      const TableMapHeader header = parse_table_map_header(cursor.event());
      statement_tables_.emplace_back(header.table_id, &table_described_by(header.description, cursor.event().family));
      break;
    }
    case EventRole::rows:
      collect_rows(parse_rows_event(cursor.event()), cursor.event().family, cursor.event_offset(), into);
      break;
    case EventRole::savepoint: into.set_savepoint(cursor.transaction().subject()); break;
    case EventRole::rollback_to_savepoint: into.roll_back_to(cursor.transaction().subject()); break;
    case EventRole::rollback: into.clear(); break;
    case EventRole::unreadable:
      refuse({unknown_changes("the binlog holds " + cursor.transaction().subject()),
              {.operation = "event", .raw = std::string(cursor.event().bytes)}},
             into);
      break;
    default: break;
  }
  // A rollback leaves tables without transactions as they are, so it does not undo a refusal.
  if (last_refusal_ && into.change_count() < changes_with_refusal_) refuse(*last_refusal_, into);
}

void RowCollector::refuse(Refusal refusal, HeldTransaction& into) {
  history_->note_unlogged_rows();
  refusal.add_to(into);
  last_refusal_ = std::move(refusal);
  changes_with_refusal_ = into.change_count();
}

void RowCollector::refuse_statement(const Failure& failure, const TableName& table, const LoggedStatement& statement,
                                    HeldTransaction& into) {
  DeadLetter letter{.table = table, .operation = "statement", .sql = history_->sql_of(statement)};
  if (letter.sql != statement.sql) letter.raw = statement.sql;
  refuse({failure, std::move(letter)}, into);
}

void RowCollector::forget_plans() {
  statement_tables_.clear();
  tables_.clear();
  plans_owner_ = plans_ = std::make_shared<std::deque<LoggedRows>>();
}

const RowCollector::MappedTable& RowCollector::table_described_by(std::string_view description, ServerFamily family) {
  if (const auto known = tables_.find(description); known != tables_.end()) return known->second;
  const TableMap map = parse_table_map(description, family);
  MappedTable table;
  if (history_->needs(map.name) && !ignores_(map.name)) {
    SchemaHistory::Resolved resolved = history_->resolve(map);
    if (resolved.table) {
      table = {&plans_->emplace_back(resolved.table, map, *charsets_), resolved.captured, std::move(resolved.traps)};
    }
  }
  return tables_.emplace(description, std::move(table)).first->second;
}

void RowCollector::collect_rows(const RowsEvent& event, ServerFamily family, uint64_t offset, HeldTransaction& into) {
  // The server may end a statement with an event that has this id and no rows.
  constexpr uint64_t no_table = 0xFFFF'FFFF'FFFF;
  const MappedTable* table = nullptr;
  for (const auto& [id, mapped] : statement_tables_) {
    if (id == event.table_id) table = mapped;
  }
  if (table == nullptr && event.table_id != no_table) throw_damaged("it holds rows of a table that no table map names");
  if (event.ends_statement) statement_tables_.clear();
  if (table == nullptr || table->rows == nullptr) return;

  const RowPlan& plan = table->rows->plan();
  std::string_view rows = event.rows;
  Buffer rewritten;
  if (event.partial_json) {
    append_whole_update(plan, rows, table->captured ? PatchedDocuments::rebuilt : PatchedDocuments::blank, rewritten);
    rows = rewritten.view();
  }
  const RowsMeasure measure = plan.measure(event.operation, rows);
  if (!table->traps.empty() && event.operation == Operation::update && event.foreign_key_checks) {
    refuse_cascades(plan, table->traps, rows, measure.count, into);
  }
  if (!table->captured) return;
  if (family == ServerFamily::mariadb && event.operation == Operation::update) refuse_partial_update(plan, rows, into);
  into.keep(plans_owner_);
  // Where the log has the rows that a cascade changed, a sink must not repeat it.
  const bool skips_foreign_keys = !event.foreign_key_checks || history_->logs_cascades();
  const auto size = static_cast<uint32_t>(rows.size());
  into.add({table->rows, measure.weight, size, measure.count, event.operation, offset, skips_foreign_keys}, rows);
}

}  // namespace millrace
