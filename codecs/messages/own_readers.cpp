#include "codecs/messages/json_reader.h"
#include "codecs/messages/values/values.h"
#include "codecs/text/time_text.h"
#include "model/failure.h"

namespace millrace {
namespace {

Operation operation_named(std::string_view name) {
  using enum Operation;
  for (const Operation operation : {insert, update, remove, read, truncate, ddl}) {
    if (name == name_of(operation)) return operation;
  }
  refuse_record(name.empty() ? "the record has no `operation`" : "`operation` is none that the format has");
}

bool may_name_statement(std::string_view value) {
  return may_have_member(value, R"("operation")", R"("ddl")") ||
         may_have_member(value, R"("operation")", R"("truncate")");
}

int64_t commit_time(const JsonValue& text) {
  static const Column timestamp{.type = ColumnType::timestamp};
  static const Spelling spelling;
  if (text.is_null()) return 0;
  try {
    const CivilTime time = read_spelled_moment(text, timestamp, spelling);
    const absl::CivilSecond second(time.year, time.month, time.day, time.hour, time.minute, time.second);
    return time_of(((second - absl::CivilSecond()) * microseconds_per_second) + time.microsecond, 1);
  } catch (const Failure&) {
    refuse_record("`ts` is not a time");
  }
}

const JsonValue* required_row(const JsonValue& record, std::string_view name) {
  const JsonValue* row = record[name].object();
  if (row == nullptr) refuse_record("the record has no `" + std::string(name) + '`');
  return row;
}

class ChangeJsonReader final : public JsonReader {
 public:
  ChangeJsonReader(RowSettings rows, const SpellingSettings& set)
      : JsonReader(std::move(rows), {.depth = 2}), spelling_(set.over({})) {}

  [[nodiscard]] bool may_be_statement(std::string_view value, const RecordFacts& /*facts*/) const override {
    return may_name_statement(value);
  }

 private:
  void read(const JsonValue& record, const RecordFacts& /*facts*/, ChangeMaker& changes) const override {
    const Operation operation = operation_named(record["operation"].string());
    const Heading heading{.database = record["database"].string(),
                          .table = record["table"].string(),
                          .time = commit_time(record["ts"]),
                          .spelling = &spelling_};
    if (is_statement(operation)) {
      changes.add_statement(heading, operation, record["sql"].string());
    } else if (operation == Operation::remove) {
      changes.add_row(heading, operation, {.before = required_row(record, "before")});
    } else {
      const JsonValue* before = operation == Operation::update ? record["before"].object() : nullptr;
      changes.add_row(heading, operation, {before, required_row(record, "after")});
    }
  }

  SpellingPtr spelling_;
};

/// A bare row with headers, a row wrapped with its metadata, or any other document.
class PlainJsonReader final : public JsonReader {
 public:
  PlainJsonReader(RowSettings rows, const SpellingSettings& set)
      : JsonReader(std::move(rows), {.depth = 2}), spelling_(set.over({})) {}

  [[nodiscard]] bool may_be_statement(std::string_view value, const RecordFacts& facts) const override {
    if (facts.operation.empty()) return may_name_statement(value);
    return facts.operation == name_of(Operation::ddl) || facts.operation == name_of(Operation::truncate);
  }

 private:
  void read(const JsonValue& record, const RecordFacts& facts, ChangeMaker& changes) const override {
    static constexpr JsonValue no_columns{.kind = JsonKind::object};
    Heading heading{.database = facts.database, .table = facts.table, .spelling = &spelling_};
    Operation operation = facts.operation.empty() ? Operation::insert : operation_named(facts.operation);
    const JsonValue* row = record.kind == JsonKind::object ? &record : &no_columns;
    const JsonValue* about = &record;
    if (facts.operation.empty() && record["metadata"].has("operation") && record.has("row")) {
      about = &record["metadata"];
      operation = operation_named((*about)["operation"].string());
      heading.database = (*about)["database"].string();
      heading.table = (*about)["table"].string();
      if (!is_statement(operation)) row = required_row(record, "row");
    }
    if (is_statement(operation)) {
      changes.add_statement(heading, operation, (*about)["sql"].string());
    } else {
      changes.add_row(heading, operation,
                      operation == Operation::remove ? RowImages{.before = row} : RowImages{.after = row});
    }
  }

  SpellingPtr spelling_;
};

}  // namespace

DecoderPtr make_change_json_reader(RowSettings rows, const SpellingSettings& spelling) {
  return std::make_shared<ChangeJsonReader>(std::move(rows), spelling);
}

DecoderPtr make_json_reader(RowSettings rows, const SpellingSettings& spelling) {
  return std::make_shared<PlainJsonReader>(std::move(rows), spelling);
}

}  // namespace millrace
