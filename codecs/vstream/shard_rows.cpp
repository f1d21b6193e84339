#include "codecs/vstream/shard_rows.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "codecs/binlog/weights.h"
#include "codecs/ddl/definition.h"
#include "codecs/ddl/names.h"
#include "codecs/vstream/wire.h"

namespace millrace::vitess {
namespace {

Failure partial_image() {
  return {Fault::blocked, "the binlog has only a part of the row, and Vitess sends what it lacks as NULL",
          "set binlog_row_image = FULL and an empty binlog_row_value_options on every shard and in every "
          "session, then copy the tables again with `millrace resnapshot`"};
}

std::string place_of(const Table& table, size_t column) {
  return fmt::format("{}, column `{}`", table.name.dotted(), table.columns[column].name);
}

std::string big_endian(uint64_t value) {
  const auto bytes = std::bit_cast<std::array<char, sizeof value>>(__builtin_bswap64(value));
  return {bytes.begin(), bytes.end()};
}

/// Values of one column have one scale.
std::string ordered_decimal(std::string_view digits) {
  constexpr size_t widest = 68;
  const bool negative = digits.starts_with('-');
  digits.remove_prefix(negative ? 1 : 0);
  std::string bytes = std::string(widest - std::min(widest, digits.size()), '0').append(digits);
  if (negative) std::ranges::transform(bytes, bytes.begin(), [](char digit) { return static_cast<char>(~digit); });
  return (negative ? '0' : '1') + bytes;
}

std::string ordered_bytes(const Cell& cell) {
  switch (cell.kind) {
    case CellKind::signed_integer:
    case CellKind::time: return big_endian(static_cast<uint64_t>(cell.integer) ^ (uint64_t{1} << 63));
    case CellKind::date:
    case CellKind::datetime:
    case CellKind::timestamp: return big_endian(std::bit_cast<uint64_t>(cell.civil));
    case CellKind::decimal: return ordered_decimal(cell.bytes());
    default: return holds_bytes(cell.kind) ? std::string(cell.bytes()) : big_endian(cell.natural);
  }
}

}  // namespace

ShardRows::ShardRows(std::string shard, TableView view, const FieldList& fields, Origin origin,
                     CharsetCatalog& charsets)
    : ShardRuns(std::move(shard)),
      view_(std::move(view)),
      change_weight_(change_weight(*view_.shown)),
      image_weight_(image_weight(*view_.shown)) {
  const std::vector<Column>& columns = view_.whole->columns;
  if (fields.fields.size() != columns.size()) {
    throw Failure(Fault::blocked,
                  fmt::format("{} has {} columns at this position, but the tablet sends {}", table_name().dotted(),
                              columns.size(), fields.fields.size()),
                  "it was changed without a logged statement; copy the tables again with `millrace resnapshot`");
  }
  auto shown = view_.shown->columns.begin();
  for (size_t i = 0; i < columns.size(); ++i) {
    const bool is_shown = shown != view_.shown->columns.end() && shown->name == columns[i].name;
    if (is_shown) image_weight_ += usual_weight(*shown++);
    try {
      steps_.push_back(
          {{columns[i], fields.fields[i], fields.has_labels, origin, charsets}, is_shown, columns[i].nullable});
    } catch (const Failure& failure) {
      throw failure.at(place_of(table(), i));
    }
  }
}

size_t ShardRows::weight(size_t bytes, size_t count, Operation operation) const {
  return bytes_weight(bytes) + (count * (change_weight_ + (image_weight_ * (operation == Operation::update ? 2 : 1))));
}

const Cell* ShardRows::read_row(std::string_view row, Arena& arena) const {
  if (row.empty()) return nullptr;
  RowParts parts = parts_of(row);
  Cell* const cells = arena.allocate<Cell>(view_.shown->columns.size());
  Cell* cell = cells;
  size_t i = 0;
  try {
    for (; i < steps_.size(); ++i) {
      const Step& step = steps_[i];
      if (const std::optional<std::string_view> text = take_cell(parts)) {
        if (step.shown) step.reader.read(*text, *cell++, arena);
      } else {
        if (!step.nullable) throw partial_image();
        if (step.shown) (cell++)->kind = CellKind::null;
      }
    }
  } catch (const Failure& failure) {
    throw failure.at(place_of(table(), i));
  }
  if (!parts.lengths.empty()) {
    throw Failure(Fault::blocked, "Vitess sent a row with more cells than its table has columns");
  }
  return cells;
}

void ShardRows::decode(const Run& run, std::string_view bytes, ChangeList& out) const {
  for (uint32_t i = 0; i < run.skip; ++i) take_change(bytes);
  const Operation sent_as = run.operation == Operation::read ? Operation::insert : run.operation;
  uint64_t ordinal = run.first_ordinal;
  try {
    for (uint32_t i = run.skip; i < run.count; ++i, ++ordinal) {
      const RowChange images = take_change(bytes);
      if (images.partial || images.operation() != sent_as) throw partial_image().at(table_name().dotted());
      out.changes.push_back({.table = view_.shown.get(),
                             .before = read_row(images.before, out.arena),
                             .after = read_row(images.after, out.arena),
                             .commit_time = run.commit_time,
                             .ordinal = ordinal,
                             .operation = run.operation,
                             .skips_foreign_keys = run.skips_foreign_keys});
    }
  } catch (const Failure& failure) {
    throw failure.blaming(ordinal);
  }
}

std::vector<std::string> ShardRows::split(const Run& run, std::string_view bytes) const {
  std::vector<std::string> pieces(run.count);
  for (std::string& piece : pieces) {
    const char* const start = bytes.data();
    take_change(bytes);
    piece.assign(start, bytes.data());
  }
  return pieces;
}

std::vector<uint32_t> ShardRows::columns_named(std::span<const std::string> names) const {
  const std::vector<Column>& columns = table().columns;
  std::vector<uint32_t> places;
  for (const std::string& name : names) {
    const auto found = std::ranges::find_if(columns, [&](const Column& each) { return same_name(each.name, name); });
    if (found == columns.end()) {
      throw Failure(Fault::blocked, fmt::format("{} was copied by `{}`, which it lacks", table_name().dotted(), name),
                    "copy it again with `millrace resnapshot`");
    }
    places.push_back(static_cast<uint32_t>(found - columns.begin()));
  }
  return places;
}

Key ShardRows::key_from(const Values& parts, std::span<const uint32_t> columns) const {
  thread_local Arena arena;
  arena.clear();
  if (parts.size() < columns.size()) refuse_message();
  Key key;
  for (const uint32_t column : columns) {
    const std::optional<std::string_view>& text = parts[key.size()];
    if (!text) throw partial_image().at(table_name().dotted());
    Cell cell{};
    const bool as_stored = is_text(table().columns[column].type);
    if (!as_stored) steps_[column].reader.read(*text, cell, arena);
    key.push_back(as_stored ? std::string(*text) : ordered_bytes(cell));
  }
  return key;
}

Key ShardRows::key_in(const Values& row, std::span<const uint32_t> columns) const {
  Values parts;
  for (const uint32_t column : columns) {
    if (column >= row.size()) refuse_message();
    parts.push_back(row[column]);
  }
  return key_from(parts, columns);
}

}  // namespace millrace::vitess
