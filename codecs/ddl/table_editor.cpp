#include "codecs/ddl/table_editor.h"

#include <algorithm>
#include <utility>

#include "codecs/ddl/column_resolver.h"
#include "codecs/ddl/expressions.h"
#include "codecs/ddl/key_editor.h"
#include "codecs/ddl/names.h"
#include "codecs/ddl/partitions.h"
#include "codecs/ddl/tokens.h"

namespace millrace {
namespace {

/// Follows the server's order: first every old column is dropped, kept or replaced where it stands; then columns are
/// added and moved in the order of the clauses, by their new names.
class ColumnEditor {
 public:
  ColumnEditor(const TableEdit& edit, const ColumnResolver& resolver, const TableDefinition& table,
               const Dialect& dialect, const LoggedStatement& statement)
      : edit_(edit),
        resolver_(resolver),
        table_(table),
        dialect_(dialect),
        time_zone_(statement.time_zone),
        explicit_defaults_(statement.explicit_defaults_for_timestamp),
        sizes_by_old_column_(!dialect.mariadb && dialect.version >= 80000) {}

  void run(EditedTable& result) {
    for (const ColumnDefinition& column : table_.columns) carry_over(column);
    for (const ColumnSpec& spec : edit_.columns) place(spec);
    bool first_timestamp = true;
    for (Slot& slot : slots_) {
      if (slot.column.type == ColumnType::timestamp && std::exchange(first_timestamp, false)) promote(slot);
      if (!slot.origin.empty() && slot.origin != slot.column.name) {
        result.renamed_columns.push_back({slot.origin, slot.column.name});
      }
      if (!table_.shadow_of.empty() || !table_.copy_of.table.empty()) note_former_name(slot);
      result.origins.push_back(std::move(slot.origin));
      result.table.columns.push_back(std::move(slot.column));
    }
  }

  /// Of the table once edited, and of CONVERT TO.
  void set_collations(std::string table, std::string conversion) {
    collation_ = std::move(table);
    conversion_ = std::move(conversion);
  }

 private:
  struct Slot {
    ColumnDefinition column;
    std::string origin;
    const ColumnSpec* spec = nullptr;
  };

  void set_default(ColumnDefinition& column, const std::string& value) const {
    column.wording.default_value = same_name(value, "null") ? "" : value;
    const LoggedStatement literal{.sql = value, .time_zone = time_zone_};
    Tokens tokens(literal, dialect_);
    if (column.type != ColumnType::timestamp || tokens.peek().kind != TokenKind::string) return;
    Token time = tokens.take();
    tokens.move_to_utc(time);
    column.wording.default_value = tokens.transcript({&time, 1});
  }

  /// Without `explicit_defaults_for_timestamp`, the first TIMESTAMP follows the clock. MySQL gives half of that even to
  /// a column that the statement does not name.
  void promote(Slot& slot) const {
    ColumnDefinition& column = slot.column;
    const std::string now = "CURRENT_TIMESTAMP" + (column.scale == 0 ? "" : '(' + std::to_string(column.scale) + ')');
    if (slot.spec != nullptr && slot.spec->may_default_to_now) {
      column.varying_default = true;
      column.wording.default_value = column.wording.on_update = now;
    } else if (slot.spec == nullptr && !explicit_defaults_ && !dialect_.mariadb && !column.nullable &&
               column.generated_from.empty() && column.wording.default_value.empty()) {
      column.wording.on_update = now;
    }
  }

  void note_former_name(Slot& slot) const {
    const ColumnDefinition* old = table_.column(slot.origin);
    if (old == nullptr) return;
    const bool first_renaming = old->former_name.empty() && old->name != slot.column.name;
    slot.column.former_name = first_renaming ? old->name : old->former_name;
  }

  [[nodiscard]] ColumnDefinition resolve(ColumnSpec spec) const {
    if (conversion_.empty()) return resolver_.resolve(spec, collation_);
    if (resolver_.collation(spec.charset, collation_) != "binary") spec.charset = {};
    // Beside CONVERT TO, MySQL 8 sizes a TEXT or BLOB by the column that it replaces.
    const Column* old = table_.column(spec.replaces);
    const bool is_long = spec.column.type == ColumnType::long_text || spec.column.type == ColumnType::long_bytes;
    if (old != nullptr && sizes_by_old_column_ && is_long && spec.least_characters == 0) {
      spec.least_characters = resolver_.characters_of(*old);
    }
    return resolver_.resolve(spec, conversion_);
  }

  void carry_over(ColumnDefinition column) {
    const std::string origin = column.name;
    if (contains_name(edit_.dropped_columns, origin)) return;
    const auto spec =
        std::ranges::find_if(edit_.columns, [&](const ColumnSpec& s) { return same_name(s.replaces, origin); });
    if (spec != edit_.columns.end()) {
      slots_.push_back({resolve(*spec), origin, &*spec});
      return;
    }
    if (contains_name(edit_.columns_made_visible, origin)) column.invisible = false;
    if (contains_name(edit_.columns_made_invisible, origin)) column.invisible = true;
    follow_renaming(column.name, edit_.renamed_columns);
    for (const auto& [name, value] : edit_.defaults) {
      if (same_name(name, origin)) set_default(column, value);
    }
    if (!conversion_.empty()) resolver_.convert(column, conversion_);
    slots_.push_back({std::move(column), origin});
  }

  std::vector<Slot>::iterator slot_named(std::string_view name) {
    return std::ranges::find_if(slots_, [&](const Slot& slot) { return same_name(slot.column.name, name); });
  }

  void place(const ColumnSpec& spec) {
    if (spec.replaces.empty()) {
      if (spec.optional && table_.column(spec.column.name) != nullptr) return;
      if (slot_named(spec.column.name) == slots_.end()) {
        insert({resolve(spec), "", &spec});
      } else if (!spec.optional) {
        misfit("it already has a column " + spec.column.name);
      }
      return;
    }
    const auto found = std::ranges::find(slots_, &spec, &Slot::spec);
    if (found == slots_.end()) {
      replace_new_column(spec);
    } else if (spec.first || !spec.after.empty()) {
      Slot slot = std::move(*found);
      slots_.erase(found);
      insert(std::move(slot));
    }
  }

  /// MariaDB lets a statement modify a column that it has just added.
  void replace_new_column(const ColumnSpec& spec) {
    const auto added = slot_named(spec.replaces);
    if (spec.optional) return;
    if (added == slots_.end() || !added->origin.empty()) {
      misfit("it has no column " + spec.replaces);
      return;
    }
    slots_.erase(added);
    insert({resolve(spec), "", &spec});
  }

  void insert(Slot slot) {
    auto where = slot.spec->first ? slots_.begin() : slots_.end();
    if (!slot.spec->after.empty()) {
      where = slot_named(slot.spec->after);
      if (where == slots_.end()) {
        misfit("it has no column " + slot.spec->after);
      } else {
        ++where;
      }
    }
    slots_.insert(where, std::move(slot));
  }

  void misfit(const std::string& why) const {
    if (table_.trusted) throw DdlError("by the job's record of the table, " + why);
  }

  const TableEdit& edit_;
  const ColumnResolver& resolver_;
  const TableDefinition& table_;
  const Dialect& dialect_;
  std::string time_zone_;
  bool explicit_defaults_;
  bool sizes_by_old_column_;
  std::string collation_;
  std::string conversion_;
  std::vector<Slot> slots_;
};

std::string stored_engine(const std::string& name) {
  if (name == "heap") return "memory";
  if (name == "merge") return "mrg_myisam";
  return name == "innodb" ? "" : name;
}

}  // namespace

TableDefinition TableEditor::create(const TableName& name, const TableEdit& edit,
                                    const std::string& database_collation) const {
  return alter(name, {.collation = database_collation, .trusted = true}, edit, database_collation).table;
}

EditedTable TableEditor::alter(const TableName& name, const TableDefinition& table, const TableEdit& edit,
                               const std::string& database_collation) const {
  if (!edit.unreadable.empty()) throw DdlError(edit.unreadable);
  const ColumnResolver resolver(*dialect_, statement_->default_utf8mb4_collation);
  EditedTable result{table};
  TableDefinition& edited = result.table;

  const bool converts = !edit.conversion.empty();
  const std::string conversion = converts ? resolver.collation(edit.conversion, database_collation) : "";
  if (converts) edited.collation = conversion;
  if (edit.default_charset.charset == "default") edited.collation = database_collation;
  edited.collation = resolver.collation(edit.default_charset, edited.collation);
  if (!edit.engine.empty()) edited.engine = stored_engine(edit.engine);

  // Of a table without known columns, nothing is learnt from the few that a statement names.
  if (table.trusted || !table.columns.empty()) {
    edited.columns.clear();
    ColumnEditor columns(edit, resolver, table, *dialect_, *statement_);
    columns.set_collations(edited.collation, conversion);
    columns.run(result);
  }
  rename_in_expressions(edited, result.renamed_columns);
  edit_keys(edited, name, edit, result.renamed_columns);
  edit_checks(edited, dialect_->mariadb ? "CONSTRAINT_" : name.table + "_chk_", edit);
  edit_partitions(edited.partitioning, edit.partitions);
  for (const auto& [option, value] : edit.options) edited.options[option] = value;

  const auto is_unknown = [](const Column& column) {
    if (has_labels(column.type)) return column.collation.empty() || column.labels.empty();
    return is_text(column.type) && column.collation.empty();
  };
  if ((converts && conversion.empty()) || std::ranges::any_of(edited.columns, is_unknown)) edited.trusted = false;
  return result;
}

}  // namespace millrace
