// Compares a table map with a Table, and makes one from the other.

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "codecs/binlog/byte_reader.h"
#include "codecs/binlog/cells.h"
#include "codecs/binlog/labels.h"
#include "codecs/binlog/table_map.h"
#include "codecs/ddl/definition.h"

namespace millrace {
namespace {

constexpr uint32_t binary_collation = 63;

struct StringType {
  ColumnType bytes;
  ColumnType text;
};
constexpr std::array<StringType, 3> string_types{{{ColumnType::fixed_bytes, ColumnType::fixed_text},
                                                  {ColumnType::varying_bytes, ColumnType::varying_text},
                                                  {ColumnType::long_bytes, ColumnType::long_text}}};

ColumnType as_logged(ColumnType type) {
  const auto* found = std::ranges::find(string_types, type, &StringType::text);
  return found == string_types.end() ? type : found->bytes;
}

ColumnType as_text(ColumnType type) {
  const auto* found = std::ranges::find(string_types, type, &StringType::bytes);
  return found == string_types.end() ? type : found->text;
}

bool counts_characters(ColumnType type) {
  return type == ColumnType::fixed_text || type == ColumnType::varying_text;
}

std::string_view type_name(ColumnType type) {
  static constexpr std::array<std::string_view, 25> names{
      "TINYINT", "SMALLINT", "MEDIUMINT", "INT",  "BIGINT", "YEAR",      "BIT",      "DECIMAL",  "FLOAT",
      "DOUBLE",  "CHAR",     "VARCHAR",   "TEXT", "BINARY", "VARBINARY", "BLOB",     "GEOMETRY", "VECTOR",
      "ENUM",    "SET",      "JSON",      "DATE", "TIME",   "DATETIME",  "TIMESTAMP"};
  return names.at(static_cast<size_t>(type));
}

/// What is logged of one column; the rest is left at its default.
Column describe(const LoggedColumn& logged, CharsetCatalog& charsets) {
  Column column{.name = logged.name,
                .type = logged.type,
                .length = logged.type == ColumnType::json || logged.type == ColumnType::geometry ? 0 : logged.length,
                .scale = logged.scale,
                .is_unsigned = logged.type != ColumnType::year && logged.is_unsigned.value_or(false),
                .nullable = logged.nullable};
  if (!logged.collation || (*logged.collation == binary_collation && !has_labels(logged.type))) return column;
  const Collation& collation = charsets.collation(*logged.collation);
  column.type = as_text(logged.type);
  column.charset = collation.charset;
  column.collation = collation.name;
  if (counts_characters(column.type)) column.length /= collation.character_bytes;
  for (const std::string& label : logged.labels) {
    column.labels.push_back(charsets.charset(column.charset)->to_utf8(label));
  }
  return column;
}

/// One property of a column, as the log has it and as the definition does.
struct Difference {
  std::string logged;
  std::string expected;
};

template <typename Value>
std::optional<Difference> compare(fmt::format_string<const Value&> format, const Value& logged, const Value& expected) {
  if (logged == expected) return std::nullopt;
  return Difference{fmt::format(format, logged), fmt::format(format, expected)};
}

std::optional<Difference> compare_labels(const Column& column, const Column& described, uint8_t logged_size) {
  const size_t count = column.labels.size();
  if (described.labels.empty()) {
    const size_t set_size = count > 32 ? 8 : (count + 7) / 8;
    const size_t enum_size = count < 256 ? 1 : 2;
    return compare<size_t>("{}-byte values", logged_size, column.type == ColumnType::set ? set_size : enum_size);
  }
  if (auto difference = compare("{} labels", described.labels.size(), count)) return difference;
  for (size_t i = 0; i < count; ++i) {
    if (label_in_doubt(column, i)) continue;
    if (auto difference = compare("the label '{}'", described.labels[i], column.labels[i])) return difference;
  }
  return std::nullopt;
}

std::optional<Difference> compare_size(const Column& column, const LoggedColumn& logged, CharsetCatalog& charsets) {
  if (auto difference = compare<unsigned>("{} digits after the point", logged.scale, column.scale)) return difference;
  if (column.type == ColumnType::bit) return compare("{} bits", logged.length, column.length);
  if (column.type == ColumnType::decimal) return compare("{} digits", logged.length, column.length);
  if (as_text(logged.type) == logged.type && logged.type != ColumnType::vector) return std::nullopt;
  const uint32_t unit = counts_characters(column.type) ? charsets.default_collation(column.charset).character_bytes : 1;
  return compare("room for {} bytes", logged.length, column.length * unit);
}

std::optional<Difference> compare_column(const Column& column, const LoggedColumn& logged, CharsetCatalog& charsets) {
  if (is_json_in_text(column)) {
    Column text = column;
    text.type = ColumnType::long_text;
    return compare_column(text, logged, charsets);
  }
  const Column described = describe(logged, charsets);
  if (!logged.name.empty() && logged.name != column.name) return compare("the name `{}`", logged.name, column.name);
  if (described.type != (logged.collation ? column.type : as_logged(column.type))) {
    const ColumnType shown = logged.collation ? described.type : as_text(logged.type);
    return Difference{fmt::format("type {}", type_name(shown)), fmt::format("type {}", type_name(column.type))};
  }
  if (is_integer(column.type) && logged.is_unsigned && described.is_unsigned != column.is_unsigned) {
    return column.is_unsigned ? Difference{"a sign", "UNSIGNED"} : Difference{"UNSIGNED", "a sign"};
  }
  if (!described.charset.empty()) {
    if (auto difference = compare("character set {}", described.charset, column.charset)) return difference;
  }
  if (has_labels(column.type)) return compare_labels(column, described, logged.size);
  return compare_size(column, logged, charsets);
}

[[noreturn]] void throw_mismatch(const Table& table, const std::string& subject, const Difference& difference) {
  throw Failure(Fault::blocked,
                fmt::format("{}: {} has {} in the binlog, but {} in the definition that the job holds",
                            table.name.dotted(), subject, difference.logged, difference.expected),
                "the table was changed without a logged statement (sql_log_bin = 0); leave it out of the job, or "
                "copy the tables again with `millrace resnapshot`");
}

}  // namespace

TablePtr table_from_full_metadata(const TableMap& map, CharsetCatalog& charsets) {
  if (map.unreadable) throw Failure(*map.unreadable);
  if (!map.full_metadata) return nullptr;
  auto table = std::make_shared<Table>();
  table->name = map.name;
  table->key = map.key;
  for (const LoggedColumn& logged : map.columns) {
    if (has_labels(logged.type) && !logged.collation) throw_damaged("a table map has labels in no character set");
    if (has_labels(logged.type) && logged.labels.empty())
      throw_damaged("a table map has an ENUM or SET without labels");
    table->columns.push_back(describe(logged, charsets));
  }
  return table;
}

void check_table_fits(const Table& table, const TableMap& map, CharsetCatalog& charsets) {
  if (map.unreadable) throw Failure(*map.unreadable);
  if (const auto difference = compare("{} columns", map.columns.size(), table.columns.size())) {
    throw_mismatch(table, "the table", *difference);
  }
  for (size_t i = 0; i < table.columns.size(); ++i) {
    if (const auto difference = compare_column(table.columns[i], map.columns[i], charsets)) {
      throw_mismatch(table, fmt::format("column `{}`", table.columns[i].name), *difference);
    }
  }
}

}  // namespace millrace
