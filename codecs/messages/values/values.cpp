#include "codecs/messages/values/values.h"

#include <algorithm>
#include <string>

#include "codecs/binlog/cells.h"
#include "codecs/ddl/names.h"
#include "codecs/formats/json_cells.h"
#include "codecs/messages/typed_cell.h"
#include "codecs/text/json_text.h"
#include "model/failure.h"
#include "model/text.h"

namespace millrace {
namespace {

constexpr size_t most_set_labels = 64;

std::string_view text_of(const JsonValue& value, Arena& arena) {
  return is_container(value) ? compact_json(value.text, arena) : value.text;
}

uint64_t read_enumeration(const JsonValue& value, const Column& column, const Spelling& spelling) {
  if (spelling.numbered_labels) {
    const auto index = parse_number<uint64_t>(value.text);
    if (!index || *index > column.labels.size()) refuse_spelling("the index of one of the ENUM's labels");
    return *index;
  }
  const size_t index = label_index(column, value.text);
  if (index != column.labels.size()) return index + 1;
  if (!value.text.empty()) refuse_spelling("one of the ENUM's labels");
  return 0;
}

uint64_t set_member(const Column& column, std::string_view label) {
  const size_t index = label_index(column, label);
  if (index >= std::min(column.labels.size(), most_set_labels)) refuse_spelling("a list of the SET's labels");
  return uint64_t{1} << index;
}

uint64_t read_set(const JsonValue& value, const Column& column, const Spelling& spelling, Arena& arena) {
  uint64_t members = 0;
  if (value.kind == JsonKind::array) {
    for (const JsonValue& label : opened(value, arena)) members |= set_member(column, label.text);
  } else if (spelling.numbered_labels) {
    const auto mask = parse_number<uint64_t>(value.text);
    if (!mask || (column.labels.size() < most_set_labels && *mask >> column.labels.size() != 0)) {
      refuse_spelling("a bit mask of the SET's labels");
    }
    members = *mask;
  } else {
    for (std::string_view left = value.text; !left.empty();) {
      const std::string_view label = left.substr(0, left.find(','));
      members |= set_member(column, label);
      left.remove_prefix(std::min(label.size() + 1, left.size()));
    }
  }
  return members;
}

void read_document(const JsonValue& value, const Spelling& spelling, Cell& cell, Arena& arena) {
  if (value.kind != JsonKind::string) {
    set_bytes(cell, CellKind::json_text, text_of(value, arena));
  } else if (!spelling.quoted_json) {
    thread_local Buffer quoted;
    quoted.clear();
    append_json_string(value.text, quoted);
    set_bytes(cell, CellKind::json_text, compact_json(quoted.view(), arena));
  } else if (value.text.empty()) {
    set_printed_json(cell, value.text, arena);
  } else {
    set_json_or_text(cell, value.text, arena);
    if (cell.kind != CellKind::json_text) refuse_spelling("a JSON document");
  }
}

}  // namespace

size_t label_index(const Column& column, std::string_view label) {
  auto found = std::ranges::find(column.labels, label);
  if (found == column.labels.end() && column.collation.ends_with("_ci")) {
    found = std::ranges::find_if(column.labels, [&](const std::string& each) { return same_name(each, label); });
  }
  return static_cast<size_t>(found - column.labels.begin());
}

void refuse_spelling(std::string_view expected) {
  throw Failure(Fault::blocked, "the value is not " + std::string(expected),
                "give the column a type that holds it, set the source's `values` or `debezium` options to the "
                "producer's spelling, or set the record aside");
}

const JsonValue& opened(const JsonValue& value, Arena& arena) {
  thread_local JsonDocument document;
  return document.parse(value.text, arena, {.depth = 1});
}

void read_untyped(const JsonValue& value, Cell& cell, Arena& arena) {
  if (value.kind == JsonKind::string) {
    set_bytes(cell, CellKind::text, value.text);
  } else if (value.kind != JsonKind::number) {
    set_bytes(cell, CellKind::json_text, text_of(value, arena));
  } else if (const auto integer = parse_number<int64_t>(value.text); integer && value.text != "-0") {
    set_integer(cell, CellKind::signed_integer, *integer);
  } else if (const auto natural = parse_number<uint64_t>(value.text)) {
    set_natural(cell, CellKind::unsigned_integer, *natural);
  } else {
    set_bytes(cell, CellKind::decimal, value.text);
  }
}

void read_value(const JsonValue& value, const Column& column, const Spelling& spelling, Cell& cell, Arena& arena) {
  using enum ColumnType;
  switch (column.type) {
    case tinyint:
    case smallint:
    case mediumint:
    case integer:
    case bigint:
    case year: read_whole(value, column, spelling, cell, arena); break;
    case bit: set_natural(cell, CellKind::unsigned_integer, read_bits(value, spelling.bits, arena)); break;
    case decimal: set_bytes(cell, CellKind::decimal, read_decimal(value, column.scale, spelling, arena)); break;
    case float32:
      cell.kind = CellKind::float32;
      cell.float32 = read_real<float>(value.text);
      break;
    case float64:
      cell.kind = CellKind::float64;
      cell.float64 = read_real<double>(value.text);
      break;
    case fixed_text:
    case varying_text:
    case long_text: set_bytes(cell, CellKind::text, text_of(value, arena)); break;
    case fixed_bytes: {
      // Canal leaves out the zeros that fill a BINARY.
      const std::string_view bytes = read_bytes(value, spelling.bytes, arena);
      const size_t size = std::max<size_t>(bytes.size(), std::min<size_t>(column.length, UINT8_MAX));
      char* const room = arena.allocate<char>(size);
      std::fill(write_text(room, bytes), room + size, '\0');
      set_bytes(cell, CellKind::binary, {room, size});
      break;
    }
    case varying_bytes:
    case long_bytes: set_bytes(cell, CellKind::binary, read_bytes(value, spelling.bytes, arena)); break;
    case geometry: set_bytes(cell, CellKind::binary, read_geometry(value, spelling, arena)); break;
    case vector: set_bytes(cell, CellKind::binary, read_vector(value, spelling.bytes, arena)); break;
    case enumeration: set_natural(cell, CellKind::enumeration, read_enumeration(value, column, spelling)); break;
    case set: set_natural(cell, CellKind::set, read_set(value, column, spelling, arena)); break;
    case json: read_document(value, spelling, cell, arena); break;
    case date: set_civil(cell, CellKind::date, read_spelled_date(value, spelling)); break;
    case time: set_integer(cell, CellKind::time, read_spelled_time(value, spelling)); break;
    case datetime: set_civil(cell, CellKind::datetime, read_spelled_moment(value, column, spelling)); break;
    case timestamp: set_civil(cell, CellKind::timestamp, read_spelled_moment(value, column, spelling)); break;
  }
}

}  // namespace millrace
