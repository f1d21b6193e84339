#include "codecs/ddl/follower.h"

#include <fmt/core.h>

#include <algorithm>

#include "codecs/ddl/column_resolver.h"
#include "codecs/ddl/key_editor.h"
#include "codecs/ddl/lost_knowledge.h"
#include "codecs/ddl/parser.h"
#include "codecs/ddl/renamer.h"
#include "codecs/ddl/shadow_tables.h"
#include "codecs/ddl/table_editor.h"
#include "codecs/ddl/tokens.h"
#include "codecs/ddl/value_changes.h"
#include "model/failure.h"

namespace millrace {
namespace {

constexpr std::string_view move_past =
    "pass over it with `millrace skip`, after which the definitions are read anew; if it changed rows, copy their "
    "table again with `millrace resnapshot`";

[[noreturn]] void refuse_statement_format(const std::string& what, const TableName& table = {}) {
  throw Unfollowable(
      what + " was logged as a statement, without its rows; it or a trigger may have changed a captured table",
      "set binlog_format = ROW on the server and in every session; then pass over this statement with "
      "`millrace skip`, and copy any table that it changed again with `millrace resnapshot`",
      table);
}

class Follower {
 public:
  Follower(const LoggedStatement& statement, const Dialect& dialect, Catalog& catalog)
      : statement_(statement), dialect_(dialect), catalog_(catalog), editor_(statement, dialect) {}

  std::vector<SchemaChange> take_changes() { return std::move(changes_); }

  void operator()(const OtherStatement& /*unused*/) {}

  void operator()(const CreateTable& create) {
    // Its query may call a stored function, which may write anywhere.
    if (create.from_query) refuse_statement_format("CREATE TABLE ... SELECT for " + create.name.dotted(), create.name);
    if (create.temporary) {
      catalog_.update(create.name, [](TableDefinition& table) { table.has_temporary_twin = true; });
      return;
    }
    const bool certain = !create.if_not_exists || statement_.committed_as_ddl;
    const bool creates = certain || (!catalog_.find(create.name) && catalog_.scope().selects(create.name));
    if (creates && worth_keeping(create)) catalog_.put(create.name, created_table(create));
    record(Operation::ddl, create.name, creates ? TableEffect::created : TableEffect::none);
  }

  void operator()(const AlterTable& alter) {
    require_no_twin(alter.name);
    const DefinitionPtr old = catalog_.find(alter.name);
    std::vector<std::string> origins;
    std::string rows_changed = alter_definition(alter, origins);
    if (!alter.edit.moves_rows.empty()) rows_changed = move_rows(alter);
    if (!alter.new_name || alter.new_name == alter.name) {
      record(Operation::ddl, alter.name, TableEffect::altered);
    } else {
      (*this)(RenameTables{{{alter.name, *alter.new_name}}});
    }
    for (SchemaChange& change : changes_) {
      if (change.table->name != alter.new_name.value_or(alter.name)) continue;
      if (change.rows_changed.empty()) change.rows_changed = rows_changed;
      if (change.effect != TableEffect::altered || !change.origins.empty()) continue;
      change.before = make_table(alter.name, old ? *old : TableDefinition{});
      change.origins = origins;
    }
  }

  void operator()(const RenameTables& rename) {
    Renamer renamer(catalog_);
    for (const auto& [from, to] : rename.steps) {
      require_no_twin(from);
      renamer.rename(from, to);
    }
    changes_ = renamer.changes();
  }

  void operator()(const DropTables& drop) {
    for (const TableName& name : drop.names) {
      if (drop.temporary) {
        catalog_.update(name, [](TableDefinition& table) { table.has_temporary_twin = false; });
      } else {
        drop_table(name);
      }
    }
  }

  void operator()(const TruncateTable& truncate) {
    require_no_twin(truncate.name);
    catalog_.update(truncate.name, [](TableDefinition& table) {
      table.known_empty = true;
      table.options.erase("auto_increment");
    });
    record(Operation::truncate, truncate.name, TableEffect::none);
  }

  void operator()(const CreateTrigger& trigger) {
    catalog_.update(trigger.table, [](TableDefinition& table) { table.known_without_triggers = false; });
  }

  void operator()(const CreateDatabase& create) {
    if (create.replaces) (*this)(DropDatabase{create.name});
    const bool certain = !create.if_not_exists || statement_.committed_as_ddl;
    if (certain || !catalog_.database(create.name)) set_default(create.name, create.charset, server_collation());
  }

  void operator()(const AlterDatabase& alter) {
    const bool resets = alter.charset.charset == "default";
    set_default(alter.name, alter.charset, resets ? server_collation() : database_collation(alter.name));
  }

  void operator()(const DropDatabase& drop) {
    for (const TableName& name : catalog_.tables_in(drop.name)) drop_table(name);
    catalog_.put_database(drop.name, std::nullopt);
  }

  void operator()(const StatementWrite& write) {
    if (!write.only_table) refuse_statement_format("a change of rows");
    const TableName& name = *write.only_table;
    const DefinitionPtr table = catalog_.find(name);
    if (table && table->engine == "memory" &&
        statement_.sql == fmt::format("DELETE FROM `{}`.`{}`", name.database, name.table)) {
      // So 5.7 says that a restart has emptied the table.
      (*this)(TruncateTable{name});
      return;
    }
    // The server allows no triggers in its own database.
    const bool isolated = name.database == "mysql" || (table && table->known_without_triggers);
    if (!isolated || catalog_.captures(name) || !catalog_.children_of(name).empty()) {
      refuse_statement_format(fmt::format("a write to {} ({})", name.dotted(), write.verb), name);
    }
    catalog_.update(name, [](TableDefinition& written) { written.known_empty = false; });
  }

 private:
  [[nodiscard]] bool worth_keeping(const CreateTable& create) const {
    return catalog_.scope().covers(create.name.database) || catalog_.find(create.name) ||
           !catalog_.children_of(create.name).empty() || (create.like && catalog_.captures(*create.like));
  }

  [[nodiscard]] TableDefinition created_table(const CreateTable& create) const {
    const std::string shadow_of =
        shadowed_table(create.name, [&](const TableName& name) { return catalog_.find(name) != nullptr; });
    TableDefinition table;
    if (create.like) {
      table = copy_of(*create.like);
      if (!dialect_.mariadb) number_checks(table, create.name);
    } else {
      try {
        table = editor_.create(create.name, create.edit, database_collation(create.name.database));
      } catch (const DdlError& error) {
        if (shadow_of.empty()) refuse_if_captured(create.name, error.what());
      }
    }
    table.shadow_of = shadow_of;
    // A MERGE table writes to others.
    table.known_without_triggers = table.trusted && table.engine != "mrg_myisam";
    table.known_empty = true;
    return table;
  }

  [[nodiscard]] TableDefinition copy_of(const TableName& name) const {
    const DefinitionPtr model = catalog_.find(name);
    TableDefinition copy = model && !model->has_temporary_twin ? *model : TableDefinition{};
    copy.foreign_keys.clear();
    copy.copy_of = name;
    copy.options.erase("auto_increment");
    for (ColumnDefinition& column : copy.columns) column.former_name.clear();
    return copy;
  }

  static void number_checks(TableDefinition& table, const TableName& name) {
    std::ranges::sort(table.checks, {}, &Check::name);
    for (size_t i = 0; i < table.checks.size(); ++i) table.checks[i].name = fmt::format("{}_chk_{}", name.table, i + 1);
  }

  /// Returns why values may have changed.
  std::string alter_definition(const AlterTable& alter, std::vector<std::string>& origins) {
    const DefinitionPtr old = catalog_.find(alter.name);
    if (!old) return "";
    try {
      EditedTable edited = editor_.alter(alter.name, *old, alter.edit, database_collation(alter.name.database));
      const std::string why = old->known_empty ? "" : why_rows_change(*old, edited, alter.edit);
      origins = std::move(edited.origins);
      catalog_.put(alter.name, std::move(edited.table));
      if (!edited.renamed_columns.empty()) rename_referenced_columns(alter.name, edited.renamed_columns);
      return why;
    } catch (const DdlError& error) {
      refuse_if_captured(alter.name, error.what());
      catalog_.put(alter.name, distrusted(*old));
      return "";
    }
  }

  [[nodiscard]] std::string why_rows_change(const TableDefinition& old, const EditedTable& edited,
                                            const TableEdit& edit) const {
    if (edit.engine == "blackhole" && old.engine != edit.engine) return "the BLACKHOLE engine dropped its rows";
    if (!edit.ignores_errors) return why_values_change(old, edited.table, edited.origins, statement_.sql_mode);
    if (std::ranges::any_of(edit.indexes, [](const Index& index) { return index.kind <= IndexKind::unique; })) {
      return "ALTER IGNORE dropped any duplicates in its new unique key";
    }
    return why_values_change(old, edited.table, edited.origins, 0);
  }

  void rename_referenced_columns(const TableName& parent, const std::vector<Renaming>& renamed) {
    for (const TableName& child : catalog_.children_of(parent)) {
      catalog_.update(child, [&](TableDefinition& table) {
        for (ForeignKey& key : table.foreign_keys) {
          if (key.parent != parent) continue;
          for (std::string& column : key.parent_columns) follow_renaming(column, renamed);
        }
      });
    }
  }

  /// Returns why the altered table's rows may have changed.
  std::string move_rows(const AlterTable& alter) {
    std::string why = alter.edit.moves_rows + " added or removed rows without logging them";
    const auto may_have_rows = [](TableDefinition& table) { table.known_empty = false; };
    const DefinitionPtr table = catalog_.find(alter.name);
    const bool only_removes = !alter.partner && !alter.edit.moves_rows.starts_with("IMPORT");
    if (table && table->known_empty && only_removes) return "";
    catalog_.update(alter.name, may_have_rows);
    if (alter.partner) {
      catalog_.update(*alter.partner, may_have_rows);
      record(Operation::ddl, *alter.partner,
             alter.edit.moves_rows.starts_with("CONVERT") ? TableEffect::created : TableEffect::none, why);
    }
    return why;
  }

  void drop_table(const TableName& name) {
    // A table without known columns has given no record, and may never have existed.
    if (const DefinitionPtr table = catalog_.find(name); table && !table->columns.empty()) {
      record(Operation::ddl, name, TableEffect::removed);
    }
    catalog_.put(name, nullptr);
  }

  void set_default(const std::string& database, const CharsetChoice& choice, const std::string& inherited) {
    if (!catalog_.scope().covers(database) && !catalog_.database(database)) return;
    const ColumnResolver resolver(dialect_, statement_.default_utf8mb4_collation);
    catalog_.put_database(database, resolver.collation(choice, inherited));
  }

  [[nodiscard]] std::string database_collation(const std::string& database) const {
    return catalog_.database(database).value_or("");
  }

  [[nodiscard]] std::string server_collation() const {
    return statement_.server_collation == 0 ? "" : dialect_.charsets->collation(statement_.server_collation).name;
  }

  void require_no_twin(const TableName& name) {
    const DefinitionPtr table = catalog_.find(name);
    if (!table || !table->has_temporary_twin || !statement_.uses_temporary_table) return;
    refuse_if_captured(name, "it may be meant for a temporary table of the same name");
    catalog_.put(name, TableDefinition{.has_temporary_twin = true});
  }

  void refuse_if_captured(const TableName& name, std::string_view why) const {
    if (!catalog_.captures(name)) return;
    throw Unfollowable(fmt::format("cannot follow DDL on table {}: {}", name.dotted(), why), std::string(move_past),
                       name);
  }

  void record(Operation operation, const TableName& name, TableEffect effect, std::string rows_changed = "") {
    if (!catalog_.captures(name)) return;
    changes_.push_back({operation, catalog_.table(name), "", std::move(rows_changed), effect});
  }

  const LoggedStatement& statement_;
  const Dialect& dialect_;
  Catalog& catalog_;
  TableEditor editor_;
  std::vector<SchemaChange> changes_;
};

Statement parse_or_refuse(const LoggedStatement& statement, const Dialect& dialect) {
  try {
    return parse_sql(statement, dialect);
  } catch (const DdlError& error) {
    throw Unfollowable(fmt::format("cannot tell which tables a statement changes: {}", error.what()),
                       std::string(move_past));
  }
}

}  // namespace

std::vector<SchemaChange> follow_statement(const LoggedStatement& statement, const Dialect& dialect, Catalog& catalog) {
  Follower follower(statement, dialect, catalog);
  std::visit(follower, parse_or_refuse(statement, dialect));
  std::vector<SchemaChange> changes = follower.take_changes();
  if (changes.empty()) return changes;
  const std::string sql = text_of(statement, dialect);
  LoggedStatement session = statement;
  session.sql = {};
  for (SchemaChange& change : changes) {
    change.sql = sql;
    change.session = session;
  }
  return changes;
}

}  // namespace millrace
