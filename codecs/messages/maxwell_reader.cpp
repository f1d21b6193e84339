#include <algorithm>

#include "codecs/ddl/names.h"
#include "codecs/messages/json_reader.h"
#include "codecs/text/time_text.h"

namespace millrace {
namespace {

std::optional<Operation> row_operation(std::string_view type) {
  if (type == "insert") return Operation::insert;
  if (type == "update") return Operation::update;
  if (type == "delete") return Operation::remove;
  if (type == "bootstrap-insert") return Operation::read;
  return std::nullopt;
}

class MaxwellReader final : public JsonReader {
 public:
  MaxwellReader(RowSettings rows, const SpellingSettings& set)
      : JsonReader(std::move(rows), {.depth = 2}), spelling_(set.over({.geometry_as_text = true})) {}

  [[nodiscard]] bool may_be_statement(std::string_view value, const RecordFacts& /*facts*/) const override {
    return may_have_member(value, R"("sql")", "\"") || may_have_member(value, R"(truncate")", "");
  }

 private:
  void read(const JsonValue& record, const RecordFacts& /*facts*/, ChangeMaker& changes) const override {
    const std::string_view type = record["type"].string();
    Heading heading{.database = record["database"].string(), .table = record["table"].string(), .spelling = &spelling_};
    if (const std::optional<Operation> operation = row_operation(type)) {
      heading.time = time_of(record["ts"].integer(), microseconds_per_second);
      read_row(record, *operation, heading, changes);
    } else if (type.starts_with("table-") || type.starts_with("database-")) {
      heading.time = time_of(record["ts"].integer(), 1000);
      changes.add_statement(heading, type == "table-truncate" ? Operation::truncate : Operation::ddl,
                            record["sql"].string());
    } else if (type != "bootstrap-start" && type != "bootstrap-complete" && type != "heartbeat") {
      refuse_record(type.empty() ? "the record has no `type`" : "`type` is none that Maxwell has");
    }
  }

  static void read_row(const JsonValue& record, Operation operation, Heading heading, ChangeMaker& changes) {
    const JsonValue* row = record["data"].object();
    if (row == nullptr) refuse_record("the record has no `data`");
    thread_local std::vector<JsonValue> names;
    if (const JsonValue& key = record["primary_key_columns"]; key.kind == JsonKind::array) {
      heading.key = &key;
    } else {
      heading.key = key_names(changes.key_object(), *row, names);
    }
    const JsonValue* changed = operation == Operation::update ? record["old"].object() : nullptr;
    changes.add_row(heading, operation,
                    operation == Operation::remove ? RowImages{.before = row} : RowImages{changed, row, true});
  }

  /// An array, kept in `names`, of the columns that a key such as `{"pk.id":7}` names in lower case.
  static const JsonValue* key_names(const JsonValue* key, const JsonValue& row, std::vector<JsonValue>& names) {
    constexpr std::string_view mark = "pk.";
    if (key == nullptr || key->extent > most_key_columns) return nullptr;
    names.assign(1, {.kind = JsonKind::array});
    for (const JsonValue& part : *key) {
      if (!part.name.starts_with(mark)) continue;
      const std::string_view name = part.name.substr(mark.size());
      const auto is_named = [&](const JsonValue& value) { return same_name(value.name, name); };
      const auto* const column = std::find_if(&row + 1, &row + row.extent, is_named);
      if (column == &row + row.extent) return nullptr;
      names.push_back({.text = column->name, .kind = JsonKind::string});
    }
    names.front().extent = static_cast<uint32_t>(names.size());
    return names.data();
  }

  SpellingPtr spelling_;
};

}  // namespace

DecoderPtr make_maxwell_reader(RowSettings rows, const SpellingSettings& spelling) {
  return std::make_shared<MaxwellReader>(std::move(rows), spelling);
}

}  // namespace millrace
