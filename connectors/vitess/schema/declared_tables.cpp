#include "connectors/vitess/schema/declared_tables.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "codecs/ddl/expressions.h"
#include "codecs/ddl/names.h"
#include "codecs/text/stored_json.h"
#include "connectors/transfer.h"
#include "connectors/url.h"
#include "model/failure.h"
#include "model/text.h"

namespace millrace::vitess {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeclaredColumn, name, type)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeclaredTable, columns, key, metadata_id)

namespace {

using Json = nlohmann::json;
using Fit = bool (*)(ColumnType);

constexpr std::string_view declare_again =
    "correct the schema block; a job that has run takes it up with `millrace resnapshot` or `millrace state set`";

bool is_whole(ColumnType type) {
  return is_integer(type) || type == ColumnType::year || type == ColumnType::bit;
}

bool is_number(ColumnType type) {
  using enum ColumnType;
  return is_whole(type) || type == decimal || type == float32 || type == float64;
}

bool is_binary(ColumnType type) {
  using enum ColumnType;
  return is_bytes(type) || is_text(type) || type == bit || type == geometry || type == vector;
}

template <ColumnType... Types>
bool is_one_of(ColumnType type) {
  return ((type == Types) || ...);
}

/// Null for a type that is not known. Its size and its sign do not count, since values stay as MySQL has them.
Fit fit_of(std::string_view type) {
  using enum ColumnType;
  static const std::vector<std::pair<std::string_view, Fit>> kinds = {
      {"boolean tinyint smallint int bigint byte short integer long", is_whole},
      {"float double decimal", is_number},
      {"bytes binary fixed", is_binary},
      {"string char varchar uuid external unparsed", [](ColumnType) { return true; }},
      {"date", is_one_of<date>},
      {"time", is_one_of<time>},
      {"timestamp timestamp_tz", is_one_of<datetime, timestamp>},
      {"array list map struct", is_one_of<json, set>},
  };
  const std::string word = lower_case(trimmed(type.substr(0, type.find_first_of("(< ", 1))));
  for (const auto& [words, fit] : kinds) {
    if (std::ranges::count(split(words, ' '), word) > 0) return fit;
  }
  return nullptr;
}

void put_key(TableDefinition& table, const std::vector<std::string>& names) {
  Index key{.name = "PRIMARY", .kind = IndexKind::primary};
  for (const std::string& name : names) {
    const auto column =
        std::ranges::find_if(table.columns, [&](const auto& each) { return same_name(each.name, name); });
    if (column == table.columns.end()) throw Failure(Fault::blocked, fmt::format("its key has no column `{}`", name));
    key.parts.push_back({.column = column->name});
  }
  if (table.key() != nullptr && table.key()->parts == key.parts) return;
  std::erase_if(table.indexes, [](const Index& index) { return index.kind == IndexKind::primary; });
  table.indexes.insert(table.indexes.begin(), std::move(key));
}

std::string fetch(const std::string& url) {
  Transfer transfer({.url = url, .patience = std::chrono::seconds(30), .most_reply_bytes = size_t{16} << 20});
  Transfer::Reply reply = transfer.send(Transfer::Request{.headers = {"Accept: application/vnd.gravitino.v1+json"}});
  if (!reply.trouble.empty()) throw Failure(Fault::environment, reply.trouble);
  if (reply.status != 200) throw Failure(Fault::environment, fmt::format("it answers with status {}", reply.status));
  return std::move(reply.body);
}

void read_answer(const std::string& body, DeclaredTable& declared) {
  try {
    const Json table = Json::parse(body).at("table");
    for (const Json& column : table.at("columns")) {
      const Json& type = column.at("type");
      declared.columns.push_back({column.at("name"), type.is_object() ? type.at("type") : type});
    }
    for (const Json& index : table.value("indexes", Json::array())) {
      if (!declared.key.empty() || lower_case(index.at("indexType").get<std::string>()) != "primary_key") continue;
      for (const Json& path : index.at("fieldNames")) declared.key.push_back(path.at(0));
    }
  } catch (const Json::exception&) {
    declared.columns.clear();
  }
  if (declared.columns.empty()) throw Failure(Fault::environment, "its answer describes no table");
}

}  // namespace

bool is_known_type(std::string_view type) {
  return fit_of(type) != nullptr;
}

TableDefinition declared_part(const TableName& name, TableDefinition table, const DeclaredTable& declared) try {
  std::vector<std::string> kept;
  for (const auto& [column_name, type] : declared.columns) {
    const ColumnDefinition* const column = table.column(column_name);
    if (column == nullptr) throw Failure(Fault::blocked, fmt::format("it has no column `{}`", column_name));
    if (const Fit fits = fit_of(type); fits != nullptr && !fits(column->type)) {
      throw Failure(Fault::blocked, fmt::format("`{}` is {}, not {}", column_name, declared_type(*column), type));
    }
    kept.push_back(column->name);
  }
  for (const ColumnDefinition& column : std::vector(table.columns)) {
    if (contains_name(kept, column.name)) continue;
    std::erase_if(table.columns, [&](const ColumnDefinition& each) { return each.name == column.name; });
    forget_column(table, column.name);
  }
  if (!declared.key.empty()) put_key(table, declared.key);
  return table;
} catch (const Failure& failure) {
  throw Failure(Fault::blocked, fmt::format("{} is not as declared: {}", name.dotted(), failure.cause()),
                std::string(declare_again));
}

std::string encode(const DeclaredTables& tables) {
  return Json(tables).dump();
}

DeclaredTables decode_declared(const std::string& text) try {
  return parse_stored(text).get<DeclaredTables>();
} catch (const Json::exception&) {
  throw Failure(Fault::blocked, "the stored `schema` blocks are damaged",
                "restore the job's state, or start it anew with `millrace state reset`");
}

void look_up(DeclaredTables& tables, const std::string& url) {
  for (auto& [name, declared] : tables) {
    if (declared.metadata_id.empty()) continue;
    const std::vector<std::string_view> parts = split(declared.metadata_id, '.');
    try {
      read_answer(fetch(fmt::format("{}{}{}/schemas/{}/tables/{}", url, url.ends_with('/') ? "" : "/",
                                    url_escaped(parts.at(0)), url_escaped(parts.at(1)), url_escaped(parts.at(2)))),
                  declared);
    } catch (const Failure& failure) {
      // The address may hold a login.
      throw Failure(failure.fault(),
                    fmt::format("cannot get {} from Gravitino: {}", declared.metadata_id, failure.cause()),
                    "check metalake_url and metadata_table_id");
    }
  }
}

}  // namespace millrace::vitess
