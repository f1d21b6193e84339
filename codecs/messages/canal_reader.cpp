#include <algorithm>
#include <array>
#include <map>

#include "codecs/ddl/names.h"
#include "codecs/ddl/tokens.h"
#include "codecs/messages/json_reader.h"
#include "codecs/messages/mysql_types.h"
#include "codecs/text/time_text.h"
#include "model/text.h"

namespace millrace {
namespace {

constexpr std::array<std::string_view, 8> statement_types{"CREATE", "ALTER",  "ERASE",  "TRUNCATE",
                                                          "RENAME", "CINDEX", "DINDEX", "DDL"};
constexpr std::array<std::string_view, 6> rowless_types{"QUERY", "TIDB_WATERMARK", "XACOMMIT",
                                                        "GTID",  "MHEARTBEAT",     "XAROLLBACK"};

std::optional<Operation> row_operation(std::string_view type) {
  if (type == "INSERT") return Operation::insert;
  if (type == "UPDATE") return Operation::update;
  if (type == "DELETE") return Operation::remove;
  if (type == "INIT") return Operation::read;
  return std::nullopt;
}

/// The rows in `data` or `old`: an array of objects, one object, or null.
class Rows {
 public:
  explicit Rows(const JsonValue& value)
      : next_(value.kind == JsonKind::array || value.object() == nullptr ? value.begin() : JsonValue::Iterator(&value)),
        end_(value.end()) {}

  [[nodiscard]] bool done() const { return next_ == end_; }
  /// Null for a null, and after the last.
  const JsonValue* take() {
    if (done()) return nullptr;
    const JsonValue* row = next_->object();
    ++next_;
    return row;
  }

 private:
  JsonValue::Iterator next_;
  JsonValue::Iterator end_;
};

/// Some producers count seconds, which as milliseconds would be before 1974.
int64_t event_time(const JsonValue& record) {
  const JsonValue& event = record["es"];
  const auto count = parse_number<int64_t>(event.is_null() ? record["ts"].text : event.text).value_or(0);
  return time_of(count, count < 100'000'000'000 ? microseconds_per_second : 1000);
}

bool has_number(const JsonValue* row) {
  if (row == nullptr) return false;
  return std::any_of(row + 1, row + row->extent, [](const JsonValue& value) { return value.kind == JsonKind::number; });
}

/// Only it writes JSON numbers beside `mysqlType`. A row may have none, but it alone has also `sqlType` without `id`.
bool is_from_oceanbase(const JsonValue& record, std::string_view types, const JsonValue* row) {
  return has_number(row) ||
         (!record.has("id") && record["sqlType"].object() != nullptr && types.find('(') == std::string_view::npos);
}

/// The type TRUNCATE does not tell: ALTER TABLE ... TRUNCATE PARTITION has it too.
bool truncates_own_table(const Heading& heading, std::string_view sql) {
  const LoggedStatement statement{.sql = std::string(sql), .database = std::string(heading.database)};
  const Dialect dialect;
  try {
    Tokens tokens(statement, dialect);
    if (!tokens.accept("truncate table") && !tokens.accept("truncate")) return false;
    const TableName name = tokens.table_name();
    tokens.accept(";");
    return tokens.peek().kind == TokenKind::end && same_name(heading.table, name.table) &&
           (heading.database.empty() || same_name(heading.database, name.database));
  } catch (const DdlError&) {
    return false;
  }
}

class CanalReader final : public JsonReader {
 public:
  CanalReader(RowSettings rows, const SpellingSettings& set)
      : JsonReader(std::move(rows), {.depth = 3, .unread = "mysqlType"}),
        canal_(set.over({.bytes = BytesSpelling::code_points, .numbered_labels = true, .quoted_json = true})),
        oceanbase_(set.over({.bits = BitsSpelling::big_endian_base64, .quoted_json = true, .timestamp_seconds = true})),
        flink_(set.over({.bits = BitsSpelling::big_endian_base64, .quoted_json = true})) {}

  [[nodiscard]] bool may_be_statement(std::string_view value, const RecordFacts& /*facts*/) const override {
    return may_have_member(value, R"("sql")", "\"", "\"\"") || may_have_member(value, R"("TRUNCATE")", "");
  }

 private:
  void read(const JsonValue& record, const RecordFacts& /*facts*/, ChangeMaker& changes) const override {
    const std::string_view type = record["type"].string();
    const Heading heading{record["database"].string(), record["table"].string(), event_time(record)};
    const std::optional<Operation> operation = row_operation(type);
    if (operation) {
      read_rows(record, *operation, heading, changes);
    } else if (record["isDdl"].is_true() || std::ranges::count(statement_types, type) != 0) {
      const std::string_view sql = record["sql"].string();
      const bool empties = sql.empty() ? type == "TRUNCATE" : truncates_own_table(heading, sql);
      changes.add_statement(heading, empties ? Operation::truncate : Operation::ddl, sql);
    } else if (std::ranges::count(rowless_types, type) == 0) {
      refuse_record(type.empty() ? "the record has no `type`" : "`type` is none that Canal-JSON has");
    }
  }

  void read_rows(const JsonValue& record, Operation operation, Heading heading, ChangeMaker& changes) const {
    const JsonValue& tidb = record["_tidb"];
    if (tidb["onlyHandleKey"].is_true() || !tidb["claimCheckLocation"].string().empty()) {
      refuse_record("`_tidb` says that the record holds only the key of a row that was too large");
    }
    Rows rows(record["data"]);
    Rows old(record["old"]);
    if (operation == Operation::remove && rows.done()) rows = old;
    if (rows.done() && !record["sql"].string().empty()) {
      refuse_record("the change is only in `sql`, since the producer's source logs statements and not rows");
    }
    if (rows.done() && record["data"].is_null()) refuse_record("the record has no `data`");

    const JsonValue* types = record["mysqlType"].object();
    if (types != nullptr) heading.types = types->text;
    if (const JsonValue& key = record["pkNames"]; key.kind == JsonKind::array) heading.key = &key;
    if (types != nullptr) {
      heading.spelling = is_from_oceanbase(record, types->text, Rows(rows).take()) ? &oceanbase_ : &canal_;
    } else {
      heading.spelling = record.has("isDdl") ? &canal_ : &flink_;
    }
    while (!rows.done()) {
      const JsonValue* row = rows.take();
      if (row == nullptr) refuse_record("`data` has a null in place of a row");
      const JsonValue* changed = operation == Operation::update ? old.take() : nullptr;
      const RowImages images{changed, row, true, heading.spelling == &flink_};
      changes.add_row(heading, operation, operation == Operation::remove ? RowImages{.before = row} : images);
    }
  }

  [[nodiscard]] Declaration declare(const Heading& heading, const JsonValue& row) const override {
    Arena arena;
    JsonDocument document;
    Declaration declaration{.whole = true};
    for (const JsonValue& type : document.parse(heading.types, arena, {.depth = 1})) {
      if (declaration.columns.size() > most_columns) break;
      declare_mysql_column(type.name, type.string(), *heading.spelling, declaration);
    }
    // Rows are in the table's order, which not every producer's `mysqlType` is.
    std::map<std::string_view, size_t> places;
    for (const JsonValue& value : row) places.emplace(value.name, places.size());
    const auto is_in_row = [&](const DeclaredColumn& one) { return places.contains(one.column.name); };
    if (std::ranges::all_of(declaration.columns, is_in_row)) {
      std::ranges::sort(declaration.columns, {}, [&](const DeclaredColumn& one) { return places.at(one.column.name); });
    }
    return declaration;
  }

  SpellingPtr canal_;
  SpellingPtr oceanbase_;
  /// Flink and SeaTunnel, whose records have neither `mysqlType` nor `isDdl`.
  SpellingPtr flink_;
};

}  // namespace

DecoderPtr make_canal_reader(RowSettings rows, const SpellingSettings& spelling) {
  return std::make_shared<CanalReader>(std::move(rows), spelling);
}

}  // namespace millrace
