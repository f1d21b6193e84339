#include "connectors/kafka/context_headers.h"

#include <algorithm>
#include <array>
#include <map>
#include <nlohmann/json.hpp>
#include <string>

#include "codecs/ddl/ddl_text.h"
#include "codecs/ddl/follower.h"
#include "codecs/ddl/parser.h"
#include "codecs/ddl/rewriter.h"
#include "codecs/text/unicode.h"
#include "connectors/kafka/mapped_records.h"
#include "model/json_text.h"

namespace millrace {
namespace {

/// Enough for statements that `create_statement` has written, which are in UTF-8 and name every collation.
class NamedCollations final : public CharsetCatalog {
 public:
  const Collation& collation(uint32_t /*id*/) override { return collation("utf8mb4_bin"); }
  const Collation& collation(std::string_view name) override {
    const Collation named{0, std::string(name), std::string(name.substr(0, name.find('_'))), 1, false};
    return known_.try_emplace(named.name, named).first->second;
  }
  const Collation& default_collation(std::string_view charset) override {
    return collation(charset == "binary" ? "binary" : std::string(charset) + "_bin");
  }
  std::shared_ptr<const Charset> charset(std::string_view /*name*/) override { return unicode_charset("utf8mb4"); }

 private:
  std::map<std::string, Collation> known_;
};

using Json = nlohmann::json;

constexpr std::array<std::string_view, 5> effect_names{"unknown", "none", "created", "altered", "removed"};

std::string create_or_nothing(const TablePtr& table) {
  return table && table->definition && table->definition->trusted ? create_statement(*table) : "";
}

LoggedStatement session_in(const Json& fields) {
  return {.database = fields.at("database"),
          .sql_mode = fields.at("sql_mode"),
          .explicit_defaults_for_timestamp = fields.at("explicit_defaults_for_timestamp"),
          .foreign_key_checks = fields.at("foreign_key_checks"),
          .time_zone = fields.at("time_zone")};
}

/// Without whole definitions, the effect stays unknown and a sink goes by the text.
void add_effect(const Json& fields, SchemaChange& change) {
  const auto* name = std::ranges::find(effect_names, fields.at("effect").get<std::string>());
  if (name == effect_names.end()) return;
  SchemaChange told = change;
  told.effect = static_cast<TableEffect>(name - effect_names.begin());
  told.rows_changed = fields.at("rows_changed");
  told.successor = {fields.at("successor").at(0), fields.at("successor").at(1)};
  if (told.effect == TableEffect::created || told.effect == TableEffect::altered) {
    told.table = read_table_header(fields.at("table").get<std::string>());
    if (!told.table || told.table->name != change.table->name) return;
  }
  if (told.effect == TableEffect::altered) {
    told.before = read_table_header(fields.at("before").get<std::string>());
    fields.at("origins").get_to(told.origins);
    const auto is_known = [&](const std::string& origin) {
      return origin.empty() || told.before->definition->column(origin) != nullptr;
    };
    if (!told.before || !std::ranges::all_of(told.origins, is_known)) return;
    if (!told.origins.empty() && told.origins.size() != told.table->columns.size()) return;
  }
  change = std::move(told);
}

}  // namespace

void append_table_header(const Table& table, Buffer& headers) {
  if (table.definition) append_header(table_header, create_statement(table), headers);
}

TablePtr read_table_header(std::string_view text) {
  constexpr unsigned long recent_version = 80400;
  NamedCollations collations;
  const Dialect dialect{.charsets = &collations,
                        .version = recent_version,
                        .stored_as = [](const auto& texts, const auto& /*charset*/) { return texts; }};
  const LoggedStatement statement{.sql = std::string(text)};
  const auto all = [](const auto& /*name*/) { return true; };
  Catalog catalog({all, all, all});
  try {
    const Statement parsed = parse_sql(statement, dialect);
    const auto* create = std::get_if<CreateTable>(&parsed);
    if (create == nullptr || create->like || create->from_query || !what_reaches_out(statement, dialect).empty())
      return nullptr;
    follow_statement(statement, dialect, catalog);
    const DefinitionPtr definition = catalog.find(create->name);
    return definition && definition->trusted ? make_table(create->name, *definition) : nullptr;
  } catch (const std::exception&) {
    return nullptr;
  }
}

void append_statement_header(std::span<const Change> changes, uint64_t ordinal, Buffer& headers) {
  const auto change = std::ranges::lower_bound(changes, ordinal, {}, &Change::ordinal);
  if (change == changes.end() || change->ordinal != ordinal || change->statement == nullptr) return;
  const SchemaChange& statement = *change->statement;
  const LoggedStatement& session = statement.session;
  const bool defines = change->operation == Operation::ddl;
  const Json fields{{"database", session.database},
                    {"sql_mode", session.sql_mode},
                    {"time_zone", session.time_zone},
                    {"foreign_key_checks", session.foreign_key_checks},
                    {"explicit_defaults_for_timestamp", session.explicit_defaults_for_timestamp},
                    {"effect", effect_names.at(static_cast<size_t>(defines ? statement.effect : TableEffect::unknown))},
                    {"table", defines ? create_or_nothing(statement.table) : ""},
                    {"before", defines ? create_or_nothing(statement.before) : ""},
                    {"origins", statement.origins},
                    {"successor", Json::array({statement.successor.database, statement.successor.table})},
                    {"rows_changed", statement.rows_changed}};
  append_header(statement_header, json_text(fields), headers);
}

SchemaChange with_statement_header(const SchemaChange& decoded, std::string_view text) {
  const auto flat_only = [](int depth, Json::parse_event_t /*event*/, const Json& /*value*/) { return depth <= 2; };
  SchemaChange change = decoded;
  try {
    const Json fields = Json::parse(text, flat_only);
    change.session = session_in(fields);
    if (change.operation == Operation::ddl) add_effect(fields, change);
  } catch (const Json::exception&) {
    return decoded;
  }
  return change;
}

}  // namespace millrace
