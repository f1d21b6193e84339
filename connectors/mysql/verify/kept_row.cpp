#include "connectors/mysql/verify/kept_row.h"

#include <algorithm>
#include <array>
#include <bit>

#include "codecs/binlog/byte_reader.h"
#include "codecs/binlog/exact_text.h"
#include "model/padded_copy.h"

namespace millrace {
namespace {

void append_value(const auto& value, std::string& out) {
  out.append(std::bit_cast<std::array<char, sizeof value>>(value).data(), sizeof value);
}

}  // namespace

KeptRow KeptRow::of(const Table& table, const Cell* row, std::span<const uint32_t> places) {
  KeptRow kept{table.shared_from_this()};
  for (const uint32_t place : places) {
    const Cell& cell = row[place];
    append_value(place, kept.bytes);
    append_value(cell, kept.bytes);
    if (holds_bytes(cell.kind)) kept.bytes += cell.bytes();
    if (!is_converted(cell)) continue;
    append_value(uint64_t{stored_bytes(cell).size()}, kept.bytes);
    kept.bytes += stored_bytes(cell);
  }
  return kept;
}

Cell* KeptRow::cells(Arena& arena) const {
  Cell* const row = arena.allocate<Cell>(table->columns.size());
  std::fill_n(row, table->columns.size(), Cell{.kind = CellKind::absent});
  for (ByteReader reader(bytes); !reader.at_end();) {
    Cell& cell = row[reader.u32()];
    std::memcpy(&cell, reader.bytes(sizeof cell).data(), sizeof cell);
    if (!holds_bytes(cell.kind)) continue;
    const std::string_view value = reader.bytes(cell.size);
    if (is_converted(cell)) {
      const std::string_view stored = copy_into(arena, reader.bytes(reader.u64()));
      set_converted_text(cell, value, stored, arena.allocate<char>(converted_room(value)));
    } else {
      cell.data = copy_into(arena, value).data();
    }
  }
  return row;
}

}  // namespace millrace
