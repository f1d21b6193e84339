#include "codecs/messages/typed_cell.h"

#include "codecs/ddl/definition.h"
#include "codecs/messages/values/values.h"
#include "codecs/text/number_text.h"
#include "model/failure.h"
#include "model/text.h"

namespace millrace {
namespace {

JsonKind kind_of_document(std::string_view text) {
  if (text.starts_with('{')) return JsonKind::object;
  return text.starts_with('[') ? JsonKind::array : JsonKind::boolean;
}

JsonValue number_of(auto integer, Arena& arena) {
  char* const room = arena.allocate<char>(number_room);
  const char* const end = write_integer(room, integer);
  arena.shrink(room, static_cast<size_t>(end - room));
  return {.text = {room, end}, .kind = JsonKind::number};
}

/// Whether the value would be read otherwise if the source's column had another scale than `target`.
bool needs_scale(const JsonValue& value, const Spelling& spelling, const Column& target) {
  if (target.type == ColumnType::decimal) return spelling.packed_decimals && value.kind == JsonKind::string;
  const bool is_moment = target.type == ColumnType::datetime || target.type == ColumnType::timestamp;
  if (!is_moment || spelling.time_unit != TimeUnit::adaptive) return false;
  // As milliseconds, these are the years 0 to 9999; as microseconds, 1968 to 1978. No other count can be both.
  const int64_t count = parse_number<int64_t>(value.text).value_or(0);
  return count != 0 && count >= -62'167'219'200'000 && count < 253'402'300'800'000;
}

}  // namespace

Cell typed_cell(const Cell& cell, const Column& source, const Column& target, Arena& arena) {
  static const Spelling own_spelling;
  const bool signs_agree = (cell.kind == CellKind::unsigned_integer) == target.is_unsigned;
  JsonValue value;
  switch (cell.kind) {
    case CellKind::signed_integer:
      if (is_integer(target.type) && signs_agree) return cell;
      value = number_of(cell.integer, arena);
      break;
    case CellKind::unsigned_integer: value = number_of(cell.natural, arena); break;
    case CellKind::decimal: value = {.text = cell.bytes(), .kind = JsonKind::number}; break;
    case CellKind::text: value = {.text = cell.bytes(), .kind = JsonKind::string}; break;
    case CellKind::json_text: value = {.text = cell.bytes(), .kind = kind_of_document(cell.bytes())}; break;
    default: return cell;
  }
  if (source.spelling && source.spelling->bytes_in_doubt && is_bytes(target.type)) {
    throw Failure(Fault::blocked, "the record's schema calls the value a string, and the column is binary",
                  "set the source's `debezium.binary.handling.mode` to the connector's");
  }
  const Spelling& spelling = source.spelling ? *source.spelling : own_spelling;
  Cell typed{};
  read_value(value, target, spelling, typed, arena);
  if (spelling.scales_in_doubt && needs_scale(value, spelling, target)) {
    throw Failure(Fault::blocked, "the record has no schema, and so does not tell the value's scale",
                  "if the target's DECIMAL and DATETIME columns have as many digits after the point as the source's, "
                  "set `same_scales = true` in the Kafka source; else have the producer send schemas");
  }
  return typed;
}

Column with_trusted_scale(Column column) {
  if (!column.spelling || !column.spelling->scales_in_doubt) return column;
  Spelling trusted = *column.spelling;
  trusted.scales_in_doubt = false;
  column.spelling = std::make_shared<const Spelling>(trusted);
  return column;
}

}  // namespace millrace
