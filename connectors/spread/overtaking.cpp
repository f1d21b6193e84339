#include "connectors/spread/overtaking.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "codecs/ddl/schema_change.h"
#include "codecs/formats/statement_kind.h"
#include "model/text.h"

namespace millrace {
namespace {

/// Then the part, a slash, and the table.
constexpr std::string_view newest_prefix = "spread/newest/";

class NewestRows final : public Mapper {
 public:
  NewestRows(std::unique_ptr<Mapper> next, std::string part) : next_(std::move(next)), part_(std::move(part)) {}

  void map(Batch& batch) override {
    std::map<TableName, int64_t> newest;
    const Table* table = nullptr;
    int64_t* time = nullptr;
    for (const Change& change : batch.decoded.changes) {
      if (std::exchange(table, change.table) != change.table || time == nullptr) time = &newest[table->name];
      *time = std::max(*time, change.commit_time);
    }
    for (const auto& [name, latest] : newest) {
      batch.progress.entries[fmt::format("{}{}/{}", newest_prefix, part_, name.dotted())] = std::to_string(latest);
    }
    next_->map(batch);
  }

 private:
  std::unique_ptr<Mapper> next_;
  std::string part_;
};

/// The rows that a statement must not come after.
struct Reach {
  std::vector<std::string> tables;
  /// Set for all tables of a database, and ends in a dot.
  std::string database;
  int64_t from_time = 0;

  [[nodiscard]] bool covers(std::string_view table, int64_t time) const {
    return time >= from_time &&
           (std::ranges::count(tables, table) > 0 || (!database.empty() && table.starts_with(database)));
  }
};

/// A later row fits the old table only if that had another column of such a name.
bool names_columns_anew(const SchemaChange& change) {
  return !change.origins.empty() && !std::ranges::equal(change.origins, change.table->columns, {}, {}, &Column::name);
}

Reach reach_of(const Change& change, bool keeps_tables) {
  const TableName& name = change.table->name;
  Reach table{.tables = {name.dotted()}, .from_time = change.commit_time};
  Reach database{.database = name.database + '.', .from_time = change.commit_time};
  if (change.operation == Operation::truncate) return std::move(name.table.empty() ? database : table);
  const SchemaChange* const known = change.statement;
  if (known == nullptr || known->effect == TableEffect::unknown) {
    // Its text may name more tables than its record does.
    const StatementKind kind = kind_of_statement(change);
    const bool removes = kind == StatementKind::rename_table || kind == StatementKind::drop_table ||
                         kind == StatementKind::drop_database;
    if (removes) return database;
    return lower_case(change.sql).find("partition") == std::string::npos ? Reach() : table;
  }
  if (known->effect == TableEffect::none) return {};
  if (known->effect != TableEffect::altered || !known->rows_changed.empty()) return table;
  if (known->before->name != name) {
    return {.tables = {name.dotted(), known->before->name.dotted()}, .from_time = change.commit_time};
  }
  if (!keeps_tables || !names_columns_anew(*known)) return {};
  return {.tables = table.tables, .from_time = change.commit_time + 1};
}

}  // namespace

std::unique_ptr<Mapper> noting_newest_rows(std::unique_ptr<Mapper> next, std::string part) {
  return std::make_unique<NewestRows>(std::move(next), std::move(part));
}

void require_not_overtaken(const Batch& batch, const Entries& noted, bool keeps_tables) {
  if (noted.empty()) return;
  for (const Change& change : batch.decoded.changes) {
    if (!is_statement(change.operation)) return;
    const Reach reach = reach_of(change, keeps_tables);
    const std::string own_part =
        change.message == nullptr ? "" : fmt::format("{}-{}", change.message->topic, change.message->partition);
    for (const auto& [key, time] : noted) {
      if (!key.starts_with(newest_prefix)) continue;
      const std::string_view rest = std::string_view(key).substr(newest_prefix.size());
      const std::string_view part = rest.substr(0, rest.find('/'));
      const std::string_view table = rest.substr(part.size() + 1);
      if (part == own_part || !reach.covers(table, parse_number<int64_t>(time).value_or(0))) continue;
      throw Failure(Fault::blocked,
                    fmt::format("{} has {} of {}, but {} has already delivered rows of {} that may have followed it",
                                own_part, change.operation == Operation::truncate ? "a TRUNCATE" : "DDL",
                                change.table->name.dotted(), part, table),
                    fmt::format("remove env.spread, and read again from that moment with `millrace state set JOB "
                                "--timestamp {}`",
                                change.commit_time / 1000));
    }
  }
}

}  // namespace millrace
