#include "codecs/ddl/stored_catalog.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "codecs/text/stored_json.h"
#include "model/failure.h"
#include "model/json_text.h"

namespace millrace {
namespace {

using Json = nlohmann::json;

/// Enumerations are stored as numbers, so reordering one needs a new version.
constexpr int format_version = 1;
constexpr std::string_view table_prefix = "table:";
constexpr std::string_view database_prefix = "database:";
static_assert(static_cast<int>(ColumnType::timestamp) == 24);

// Each names the stored members of one type, for both directions.

void members(TableName* /*type*/, auto visit) {
  visit("database", &TableName::database);
  visit("table", &TableName::table);
}

void members(ColumnWording* /*type*/, auto visit) {
  visit("width", &ColumnWording::width);
  visit("own_collation", &ColumnWording::own_collation);
  visit("generated", &ColumnWording::generated);
  visit("stored", &ColumnWording::stored);
  visit("default", &ColumnWording::default_value);
  visit("on_update", &ColumnWording::on_update);
  visit("comment", &ColumnWording::comment);
  visit("srid", &ColumnWording::srid);
  visit("check", &ColumnWording::check);
}

void members(ColumnDefinition* /*type*/, auto visit) {
  visit("name", &Column::name);
  visit("type", &Column::type);
  visit("as", &ColumnDefinition::type_name);
  visit("length", &Column::length);
  visit("scale", &Column::scale);
  visit("unsigned", &Column::is_unsigned);
  visit("null", &Column::nullable);
  visit("charset", &Column::charset);
  visit("collation", &Column::collation);
  visit("labels", &Column::labels);
  visit("in_doubt", &Column::labels_in_doubt);
  visit("width", &ColumnDefinition::display_width);
  visit("zerofill", &ColumnDefinition::zerofill);
  visit("invisible", &ColumnDefinition::invisible);
  visit("json", &ColumnDefinition::checked_as_json);
  visit("auto", &ColumnDefinition::auto_increment);
  visit("varying", &ColumnDefinition::varying_default);
  visit("generated", &ColumnDefinition::generated_from);
  visit("sql", &ColumnDefinition::wording);
  visit("was", &ColumnDefinition::former_name);
}

void members(IndexPart* /*type*/, auto visit) {
  visit("column", &IndexPart::column);
  visit("prefix", &IndexPart::prefix);
  visit("desc", &IndexPart::descending);
  visit("expression", &IndexPart::expression);
}

void members(Index* /*type*/, auto visit) {
  visit("name", &Index::name);
  visit("kind", &Index::kind);
  visit("parts", &Index::parts);
  visit("implicit", &Index::implicit);
  visit("options", &Index::options);
  visit("invisible", &Index::invisible);
}

void members(ForeignKey* /*type*/, auto visit) {
  visit("name", &ForeignKey::name);
  visit("columns", &ForeignKey::columns);
  visit("parent", &ForeignKey::parent);
  visit("parent_columns", &ForeignKey::parent_columns);
  visit("on_delete", &ForeignKey::on_delete);
  visit("on_update", &ForeignKey::on_update);
  visit("idle_actions", &ForeignKey::idle_actions);
}

void members(Check* /*type*/, auto visit) {
  visit("name", &Check::name);
  visit("condition", &Check::condition);
  visit("enforced", &Check::enforced);
}

void members(Partition* /*type*/, auto visit) {
  visit("name", &Partition::name);
  visit("bounds", &Partition::bounds);
}

void members(Partitioning* /*type*/, auto visit) {
  visit("method", &Partitioning::method);
  visit("count", &Partitioning::count);
  visit("subdivision", &Partitioning::subdivision);
  visit("listed", &Partitioning::listed);
}

void members(TableDefinition* /*type*/, auto visit) {
  visit("columns", &TableDefinition::columns);
  visit("indexes", &TableDefinition::indexes);
  visit("foreign_keys", &TableDefinition::foreign_keys);
  visit("collation", &TableDefinition::collation);
  visit("engine", &TableDefinition::engine);
  visit("trusted", &TableDefinition::trusted);
  visit("empty", &TableDefinition::known_empty);
  visit("no_triggers", &TableDefinition::known_without_triggers);
  visit("twin", &TableDefinition::has_temporary_twin);
  visit("copy_of", &TableDefinition::copy_of);
  visit("shadow_of", &TableDefinition::shadow_of);
  visit("checks", &TableDefinition::checks);
  visit("options", &TableDefinition::options);
  visit("partitioning", &TableDefinition::partitioning);
}

template <typename T>
concept Record = requires(T* type) { members(type, [](auto...) {}); };

}  // namespace
}  // namespace millrace

/// Leaves out members that have their default value.
template <millrace::Record T>
struct nlohmann::adl_serializer<T> {
  static void to_json(json& out, const T& record) {
    static const T defaults{};
    out = json::object();
    millrace::members(static_cast<T*>(nullptr), [&](const char* key, auto member) {
      if (record.*member != defaults.*member) out[key] = record.*member;
    });
  }

  static void from_json(const json& in, T& record) {
    millrace::members(&record, [&](const char* key, auto member) {
      if (const auto found = in.find(key); found != in.end()) found->get_to(record.*member);
    });
  }
};

namespace millrace {
namespace {

std::string stored(Json value) {
  value["v"] = format_version;
  return json_text(value);
}

/// Plans and printers look these up in tables.
void check_restored(const TableDefinition& table) {
  for (const ColumnDefinition& column : table.columns) require_stored(column.type <= ColumnType::timestamp);
  for (const Index& index : table.indexes) require_stored(index.kind <= IndexKind::spatial);
  for (const ForeignKey& key : table.foreign_keys) {
    require_stored(std::max(key.on_delete, key.on_update) <= ReferenceAction::set_null);
  }
}

void restore_entry(std::string_view key, const std::string& text, Catalog& catalog) {
  const Json value = parse_stored(text);
  if (value.at("v") != format_version) {
    throw Failure(Fault::blocked, "the job's table definitions were stored by another version of Millrace",
                  "run the version that wrote them, or a newer one");
  }
  if (key.starts_with(database_prefix)) {
    catalog.put_database(std::string(key.substr(database_prefix.size())), value.at("collation").get<std::string>());
  } else {
    auto definition = value.get<TableDefinition>();
    check_restored(definition);
    catalog.put(table_of_entry(table_prefix, key), std::move(definition));
  }
}

}  // namespace

void restore_catalog(const Entries& entries, Catalog& catalog) {
  for (const auto& [key, text] : entries) {
    try {
      if (key.starts_with(table_prefix) || key.starts_with(database_prefix)) restore_entry(key, text, catalog);
    } catch (const Json::exception&) {
      throw Failure(Fault::blocked, "the job's stored definition " + key + " is damaged",
                    "set the job's position again with `millrace state set`, which reads the definitions anew");
    }
  }
  catalog.take_touched();
}

EntryChanges take_catalog_changes(Catalog& catalog) {
  const Catalog::Touched touched = catalog.take_touched();
  EntryChanges changes;
  for (const TableName& name : touched.tables) {
    auto& entry = changes[table_entry_key(table_prefix, name)];
    if (const DefinitionPtr definition = catalog.find(name)) entry = stored(*definition);
  }
  for (const std::string& name : touched.databases) {
    auto& entry = changes[std::string(database_prefix) + name];
    if (const auto collation = catalog.database(name)) entry = stored({{"collation", *collation}});
  }
  return changes;
}

}  // namespace millrace
