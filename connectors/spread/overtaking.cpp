#include "connectors/spread/overtaking.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "codecs/ddl/names.h"
#include "codecs/ddl/schema_change.h"
#include "codecs/formats/statement_kind.h"
#include "model/text.h"
#include "transforms/statements/statement_view.h"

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

/// The same, where only the text tells.
bool names_columns_anew(const Change& change) {
  const std::optional<Statement> statement = parsed_statement_of(schema_change_of(change));
  const auto* alter = statement ? std::get_if<AlterTable>(&*statement) : nullptr;
  if (alter == nullptr) return false;
  const auto is_new = [](const ColumnSpec& spec) { return !same_name(spec.replaces, spec.column.name); };
  return !alter->edit.renamed_columns.empty() || std::ranges::any_of(alter->edit.columns, is_new);
}

Reach reach_of(const Change& change, bool keeps_tables) {
  const TableName& name = change.table->name;
  Reach table{.tables = {name.dotted()}, .from_time = change.commit_time};
  const Reach later_rows{.tables = table.tables, .from_time = change.commit_time + 1};
  Reach database{.database = name.database + '.', .from_time = change.commit_time};
  if (change.operation == Operation::truncate) return std::move(name.table.empty() ? database : table);
  const SchemaChange* const known = change.statement;
  if (known == nullptr || known->effect == TableEffect::unknown) {
    // Its text may name more tables than its record does.
    const StatementKind kind = kind_of_statement(change);
    const bool removes = kind == StatementKind::rename_table || kind == StatementKind::drop_table ||
                         kind == StatementKind::drop_database;
    if (removes) return database;
    if (removes_rows(change)) return table;
    return keeps_tables && names_columns_anew(change) ? later_rows : Reach();
  }
  if (known->effect == TableEffect::none) return {};
  if (known->effect != TableEffect::altered || !known->rows_changed.empty()) return table;
  if (known->before->name != name) {
    return {.tables = {name.dotted(), known->before->name.dotted()}, .from_time = change.commit_time};
  }
  return keeps_tables && names_columns_anew(*known) ? later_rows : Reach();
}

/// `deed` is what a person would call the change.
void require_none_in(const Reach& reach, const Entries& noted, const Change& change, std::string_view deed) {
  const std::string own_part =
      change.message == nullptr ? "" : fmt::format("{}-{}", change.message->topic, change.message->partition);
  for (const auto& [key, time] : noted) {
    if (!key.starts_with(newest_prefix)) continue;
    const std::string_view rest = std::string_view(key).substr(newest_prefix.size());
    const std::string_view part = rest.substr(0, rest.find('/'));
    const std::string_view table = rest.substr(part.size() + 1);
    if (part == own_part || !reach.covers(table, parse_number<int64_t>(time).value_or(0))) continue;
    // With the blame, the lane first delivers what is older, which the remedy would pass over.
    throw Failure(Fault::blocked,
                  fmt::format("{} has {} of {}, but {} has already delivered rows of {} that may have followed it",
                              own_part, deed, change.table->name.dotted(), part, table),
                  fmt::format("remove env.spread, and read again from that moment with `millrace state set JOB "
                              "--timestamp {}`",
                              change.commit_time / 1000))
        .blaming(change.ordinal);
  }
}

}  // namespace

std::unique_ptr<Mapper> noting_newest_rows(std::unique_ptr<Mapper> next, std::string part) {
  return std::make_unique<NewestRows>(std::move(next), std::move(part));
}

bool changes_key_in_one_record(const Batch& batch, const Change& change, uint64_t read_as) {
  if (change.operation != Operation::update || change.message == nullptr || change.before == nullptr) return false;
  const auto differs = [&](uint32_t place) {
    const Cell& before = change.before[place];
    return !is_absent(before) && !is_absent(change.after[place]) && !same_value(before, change.after[place]);
  };
  // A run is an update only if it ends one that came as a delete and an insert, each in its own key's partition.
  return std::ranges::any_of(change.table->key, differs) && batch.run_with(read_as).operation != change.operation;
}

void require_not_overtaken(const Batch& batch, const Entries& noted, bool keeps_tables) {
  if (noted.empty()) return;
  for (const Change& change : batch.decoded.changes) {
    if (is_statement(change.operation)) {
      const std::string_view deed = change.operation == Operation::truncate ? "a TRUNCATE" : "DDL";
      require_none_in(reach_of(change, keeps_tables), noted, change, deed);
    } else if (!keeps_tables) {
      return;
    } else if (changes_key_in_one_record(batch, change, change.ordinal)) {
      const Reach table{.tables = {change.table->name.dotted()}, .from_time = change.commit_time};
      require_none_in(table, noted, change, "an update of the key");
    }
  }
}

}  // namespace millrace
