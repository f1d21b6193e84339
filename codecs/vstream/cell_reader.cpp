#include "codecs/vstream/cell_reader.h"

#include <fmt/core.h>

#include <algorithm>

#include "codecs/binlog/cells.h"
#include "codecs/ddl/definition.h"
#include "codecs/ddl/parser.h"
#include "codecs/result/printed_values.h"
#include "codecs/text/json_text.h"
#include "codecs/vstream/streamed_json.h"
#include "model/failure.h"

namespace millrace::vitess {
namespace {

[[noreturn]] void refuse(const std::string& why) {
  throw Failure(Fault::blocked, why, "copy the tables again with `millrace resnapshot`");
}

bool lists_labels(const Field& field) {
  return field.column_type.starts_with("enum(") || field.column_type.starts_with("set(");
}

std::vector<std::string> labels_in(const Field& field, CharsetCatalog& charsets) {
  const LoggedStatement statement{.sql = fmt::format("CREATE TABLE d.t (c {})", field.column_type)};
  // What cannot be read of a table's body is noted, not thrown.
  const TableEdit edit = std::get<CreateTable>(parse_sql(statement, {.charsets = &charsets})).edit;
  if (edit.columns.empty()) refuse("the tablet names a type that cannot be read");
  return edit.columns.front().column.labels;
}

unsigned bits_of(ColumnType type) {
  switch (type) {
    case ColumnType::tinyint: return 8;
    case ColumnType::smallint: return 16;
    case ColumnType::mediumint: return 24;
    case ColumnType::integer: return 32;
    default: return 64;
  }
}

/// An older tablet leaves out the zero before the point.
std::string_view with_leading_digit(std::string_view text, Arena& arena) {
  const size_t point = text.starts_with('-') ? 1 : 0;
  if (!text.substr(point).starts_with('.')) return text;
  char* const room = arena.allocate<char>(text.size() + 1);
  return {room, write_text(write_text(room, point == 1 ? "-0" : "0"), text.substr(point))};
}

std::string_view padded_to(size_t size, std::string_view bytes, Arena& arena) {
  if (bytes.size() >= size) return bytes;
  char* const room = arena.allocate<char>(size);
  std::fill(write_text(room, bytes), room + size, '\0');
  return {room, size};
}

}  // namespace

CellReader::CellReader(const Column& column, const Field& field, bool has_labels, Origin origin,
                       CharsetCatalog& charsets)
    : column_(&column), selected_(column, charsets), check_(column) {
  const bool labelled = millrace::has_labels(column.type);
  const bool pads = field.column_type.starts_with("binary");
  if ((lists_labels(field) && !labelled) || (pads && column.type == ColumnType::fixed_text)) {
    refuse(fmt::format("the tablet prints it as {}, which a later statement has put in its place", field.column_type));
  }
  if (is_integer(column.type) && column.is_unsigned != field.is_unsigned) way_ = Way::other_sign;
  if (column.type == ColumnType::float32) way_ = Way::float32;
  if (column.type == ColumnType::decimal) way_ = Way::decimal;
  if (column.type == ColumnType::bit) way_ = Way::bit;
  if (column.type == ColumnType::fixed_bytes) way_ = Way::padded_bytes;
  if (column.type == ColumnType::json && origin == Origin::binlog) way_ = Way::json;
  if (labelled && has_labels) learn_labels(field, origin, charsets);
}

void CellReader::learn_labels(const Field& field, Origin origin, CharsetCatalog& charsets) {
  way_ = Way::labels;
  if (origin == Origin::copy && column_->charset != "binary") label_charset_ = charsets.charset(column_->charset);
  const bool renumbers = origin == Origin::binlog && lists_labels(field);
  uint32_t number = 0;
  for (const std::string& label : renumbers ? labels_in(field, charsets) : column_->labels) {
    const auto [entry, is_new] = label_numbers_.try_emplace(label, ++number);
    if (!is_new) entry->second = 0;
  }
}

void CellReader::read_own(std::string_view text, Cell& cell, Arena& arena) const {
  switch (way_) {
    case Way::other_sign: read_other_sign(text, cell); break;
    case Way::float32:
      cell.kind = CellKind::float32;
      cell.float32 = parse_float(text);
      break;
    case Way::bit:
      set_natural(cell, CellKind::unsigned_integer, 0);
      for (const char byte : text) cell.natural = cell.natural << 8 | static_cast<unsigned char>(byte);
      break;
    case Way::padded_bytes: set_bytes(cell, CellKind::binary, padded_to(column_->length, text, arena)); break;
    case Way::labels: read_labels(text, cell, arena); break;
    case Way::json: set_streamed_json(cell, text, arena); break;
    default: selected_.read(with_leading_digit(text, arena), cell, arena);
  }
}

void CellReader::read_other_sign(std::string_view text, Cell& cell) const {
  const unsigned spare = 64 - bits_of(column_->type);
  const uint64_t top = (text.starts_with('-') ? static_cast<uint64_t>(parse_signed(text)) : parse_unsigned(text))
                       << spare;
  if (column_->is_unsigned) {
    set_natural(cell, CellKind::unsigned_integer, top >> spare);
  } else {
    set_integer(cell, CellKind::signed_integer, static_cast<int64_t>(top) >> spare);
  }
}

void CellReader::read_labels(std::string_view text, Cell& cell, Arena& arena) const {
  if (label_charset_) text = label_charset_->to_utf8(text, arena);
  if (column_->type == ColumnType::enumeration) {
    const bool is_invalid = text.empty() && !label_numbers_.contains("");
    set_natural(cell, CellKind::enumeration, check_.enumeration(is_invalid ? 0 : number_of(text)));
    return;
  }
  uint64_t members = 0;
  for (size_t start = 0; !text.empty() && start <= text.size();) {
    const size_t end = std::min(text.find(',', start), text.size());
    members |= uint64_t{1} << ((number_of(text.substr(start, end - start)) - 1) % 64);
    start = end + 1;
  }
  set_natural(cell, CellKind::set, check_.set(members));
}

uint64_t CellReader::number_of(std::string_view label) const {
  const auto found = label_numbers_.find(absl::string_view(label.data(), label.size()));
  if (found == label_numbers_.end()) refuse("Vitess sent a label that the column does not have");
  if (found->second == 0) {
    throw Failure(Fault::blocked,
                  "Vitess prints each character of four bytes in a label as `?`, so that several labels read alike",
                  "give the labels a difference that it keeps, and copy the table again with `millrace resnapshot`");
  }
  return found->second;
}

}  // namespace millrace::vitess
