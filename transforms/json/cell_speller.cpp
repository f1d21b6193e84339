#include "transforms/json/cell_speller.h"

#include "codecs/formats/format.h"
#include "model/padded_copy.h"

namespace millrace {

CellSpeller::CellSpeller() : encoder_(make_encoder(Format::json, Metadata::in_headers)) {}
CellSpeller::CellSpeller(CellSpeller&& other) noexcept = default;
CellSpeller::~CellSpeller() = default;

JsonValue CellSpeller::value(const Table& table, const Cell* row, uint32_t column, Arena& arena) {
  const Cell& cell = row[column];
  if (cell.kind == CellKind::text) return {.text = cell.bytes(), .kind = JsonKind::string};
  if (cell.kind == CellKind::json_text || cell.kind == CellKind::decimal) return json_value_of(cell.bytes(), arena);
  text_.clear();
  encoder_->encode_columns(table, row, {&column, 1}, text_);
  const std::string_view object = text_.view();
  size_t name_end = 2;
  while (object[name_end] != '"') name_end += object[name_end] == '\\' ? 2 : 1;
  return json_value_of(copy_into(arena, object.substr(name_end + 2, object.size() - name_end - 3)), arena);
}

std::string_view CellSpeller::bare_record(const Change& change, Arena& arena) {
  text_.clear();
  encoder_->encode(change, 0, text_);
  return copy_into(arena, text_.view());
}

}  // namespace millrace
