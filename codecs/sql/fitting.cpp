#include "codecs/sql/fitting.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

#include "codecs/binlog/cells.h"
#include "codecs/ddl/definition.h"
#include "codecs/formats/binary_json.h"
#include "codecs/messages/typed_cell.h"
#include "codecs/messages/values/values.h"
#include "codecs/sql/literals.h"
#include "codecs/text/json_text.h"
#include "codecs/text/number_text.h"
#include "codecs/text/time_text.h"
#include "model/failure.h"
#include "model/padded_copy.h"

namespace millrace {
namespace {

std::string labels_of(uint64_t bits, const Column& column) {
  std::string list;
  for (; bits != 0; bits &= bits - 1) list += ',' + column.labels.at(static_cast<size_t>(std::countr_zero(bits)));
  return list.erase(0, 1);
}

std::string_view printed(const Cell& cell, const Column& column, Arena& arena) {
  if (holds_bytes(cell.kind) && cell.kind != CellKind::binary_json) return cell.bytes();
  char* const room = arena.allocate<char>(std::max(number_room, time_room));
  switch (cell.kind) {
    case CellKind::signed_integer: return {room, write_integer(room, cell.integer)};
    case CellKind::unsigned_integer: return {room, write_integer(room, cell.natural)};
    case CellKind::float32: require_finite(cell.float32); return {room, write_shortest(room, cell.float32)};
    case CellKind::float64: require_finite(cell.float64); return {room, write_shortest(room, cell.float64)};
    case CellKind::enumeration: return copy_into(arena, cell.natural == 0 ? "" : column.labels.at(cell.natural - 1));
    case CellKind::set: return copy_into(arena, labels_of(cell.natural, column));
    case CellKind::date: return {room, write_date(room, cell.civil)};
    case CellKind::time: return {room, write_duration(room, cell.integer, column.scale)};
    case CellKind::datetime:
    case CellKind::timestamp: return {room, write_datetime(room, cell.civil, ' ', column.scale)};
    default: break;
  }
  Buffer document;
  append_binary_json(cell.bytes(), document);
  return copy_into(arena, document.view());
}

/// A FLOAT is spelled with its own few digits, with some more as Java prints it, or as the double that it widens to.
float read_single(std::string_view text) {
  constexpr int most_digits = 9;
  const auto single = read_real<float>(text);
  const auto given = read_real<double>(text);
  std::array<char, number_room> room{};
  bool fits = given == single || given == read_real<double>({room.data(), write_shortest(room.data(), single)});
  for (int digits = 2; !fits && digits <= most_digits; ++digits) {
    fits = given == read_real<double>(fmt::format("{:.{}e}", double{single}, digits - 1));
  }
  if (!fits) refuse_value("has more digits than a FLOAT keeps");
  return single;
}

bool is_as_in_json(CellKind kind) {
  using enum CellKind;
  return kind == signed_integer || kind == unsigned_integer || kind == decimal || kind == text || kind == json_text;
}

}  // namespace

void refuse_value(std::string_view why) {
  throw Failure(Fault::blocked, fmt::format("the value {}", why),
                "give the target's column a type that holds it, or set the row aside");
}

Cell fitted(const Cell& cell, const Column& from, const Column& to, Arena& arena) {
  using enum ColumnType;
  if (to.type == float32) return {.kind = CellKind::float32, .float32 = read_single(printed(cell, from, arena))};
  if ((from.untyped || from.spelling) && is_as_in_json(cell.kind)) return typed_cell(cell, from, to, arena);
  if (to.type == float64 && cell.kind == CellKind::float32) return {.kind = CellKind::float64, .float64 = cell.float32};
  const bool takes_bytes = is_bytes(to.type) || to.type == geometry || to.type == vector;
  Cell text{};
  set_bytes(text, takes_bytes || cell.kind == CellKind::binary ? CellKind::binary : CellKind::text,
            printed(cell, from, arena));
  // Text for a JSON column is a document, for the server to judge.
  if (takes_bytes || is_text(to.type) || to.type == json) return text;
  if (text.kind == CellKind::binary) refuse_value("is binary, and the column is not");
  static const Column as_printed;
  return typed_cell(text, as_printed, to, arena);
}

}  // namespace millrace
