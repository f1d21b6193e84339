#include "tests/fuzz/support/rows.h"

#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "codecs/binlog/cells.h"
#include "codecs/ddl/rewriter.h"
#include "codecs/formats/format.h"
#include "codecs/formats/format_settings.h"
#include "codecs/formats/json_row.h"
#include "codecs/messages/readers.h"
#include "codecs/messages/typed_cell.h"
#include "codecs/sql/value_writer.h"
#include "codecs/text/unicode.h"
#include "tests/fuzz/support/fuzzing.h"
#include "tests/fuzz/support/server.h"

namespace millrace {
namespace {

void check_cell(const Cell& cell, const Column& column) {
  static const RE2 number(R"(-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?)");
  switch (cell.kind) {
    case CellKind::text: require(is_valid_utf8(cell.bytes()), "text is UTF-8", cell.bytes()); break;
    case CellKind::json_text: require(is_json(cell.bytes()), "a document is JSON", cell.bytes()); break;
    case CellKind::decimal:
      require(RE2::FullMatch(std::string(cell.bytes()), number), "a decimal is a number", cell.bytes());
      break;
    case CellKind::enumeration: require(cell.natural <= column.labels.size(), "an ENUM has a label"); break;
    case CellKind::set:
      require(static_cast<size_t>(std::bit_width(cell.natural)) <= column.labels.size(), "a SET has its labels");
      break;
    default: break;
  }
}

bool needs_typing(const Column& column) {
  return column.untyped || column.spelling;
}

/// Whether a record may give it back in another spelling.
bool is_ambiguous(const Cell& cell, const Column& column) {
  switch (cell.kind) {
    // No server holds one that is too long, and Canal's format would drop the zeros at its end.
    case CellKind::binary: return column.type == ColumnType::fixed_bytes && cell.bytes().size() > column.length;
    // The server itself reads a label that stands twice as the first.
    case CellKind::set: return std::set(column.labels.begin(), column.labels.end()).size() != column.labels.size();
    // No server holds a negative zero.
    case CellKind::decimal:
      return cell.bytes().starts_with('-') && cell.bytes().find_first_not_of("-0.") == std::string_view::npos;
    default: return false;
  }
}

/// Less the zeros after its point, of which a reader may add some.
std::string_view plain_decimal(std::string_view digits) {
  if (digits.find('.') == std::string_view::npos) return digits;
  digits = digits.substr(0, digits.find_last_not_of('0') + 1);
  return digits.substr(0, digits.size() - (digits.ends_with('.') ? 1 : 0));
}

bool is_rescaled(const Cell& sent, const Cell& arrived, const Column& column) {
  if (sent.kind != CellKind::decimal || arrived.kind != CellKind::decimal) return false;
  const size_t point = sent.bytes().find('.');
  const size_t scale = point == std::string_view::npos ? 0 : sent.bytes().size() - point - 1;
  return scale != column.scale && plain_decimal(sent.bytes()) == plain_decimal(arrived.bytes());
}

/// Into a column like its own, and into one of another type.
void write_sql(const Table& table, const Cell* row, size_t other_type) {
  const TableDefinition own = definition_of(table);
  const std::vector<ColumnDefinition>& others = table_of_every_type()->definition->columns;
  SqlText sql;
  for (size_t i = 0; i < table.columns.size(); ++i) {
    if (is_absent(row[i])) continue;
    for (const ColumnDefinition* target : {&own.columns[i], &others[(other_type + i) % others.size()]}) {
      succeeds([&] {
        const ValueWriter writer(table.columns[i], *target);
        writer.append(row[i], sql);
        writer.append_match(row[i], sql);
      });
    }
  }
}

FormatSettings settings_of(Format format, uint8_t bits) {
  FormatSettings settings{.format = format, .accepts_loss = (bits & 1) != 0, .narrows_integers = (bits & 2) != 0};
  settings.canal_labels = (bits & 4) != 0;
  settings.debezium.decimals = static_cast<DebeziumSettings::Decimals>(bits % 3);
  settings.debezium.times = static_cast<DebeziumSettings::Times>(bits % 5);
  settings.debezium.bytes = static_cast<BytesSpelling>(bits / 8 % 3);
  settings.debezium.value = {.schemas = (bits & 4) == 0, .numeric_decimals = (bits & 16) != 0};
  return settings;
}

DecoderPtr reader_of(Format format) {
  switch (format) {
    case Format::change_json: return make_change_json_reader({}, {});
    case Format::json: return make_json_reader({}, {});
    case Format::canal_json: return make_canal_reader({}, {});
    case Format::debezium_json: return make_debezium_reader({}, {});
    case Format::maxwell_json: return make_maxwell_reader({}, {});
  }
  return nullptr;
}

/// A target with the source's columns must get each value as it was, or refuse it.
void require_same_values(const Change& written, const Change& read, std::string_view record, Arena& arena) {
  const JsonRowWriter writer(*written.table);
  for (size_t i = 0; i < written.table->columns.size(); ++i) {
    const Column& column = written.table->columns[i];
    const auto found = std::ranges::find(read.table->columns, column.name, &Column::name);
    // Other formats call MariaDB's JSON what it is to the server: text.
    if (needs_typing(column) || is_json_in_text(column) || is_absent(written.after[i])) continue;
    if (is_ambiguous(written.after[i], column)) continue;
    require(found != read.table->columns.end(), "a record has every column", record);
    const size_t place = found - read.table->columns.begin();
    succeeds([&] {
      Cell cell = needs_typing(*found) ? typed_cell(read.after[place], *found, column, arena) : read.after[place];
      // Debezium widens a FLOAT(M,D).
      if (column.type == ColumnType::float32 && cell.kind == CellKind::float64) {
        cell = {.kind = CellKind::float32, .float32 = static_cast<float>(cell.float64)};
      }
      if (is_rescaled(written.after[i], cell, column)) return;
      Buffer sent;
      Buffer arrived;
      writer.append_value(written.after[i], i, sent);
      // A record may show a time with more digits than its column has.
      if (needs_typing(*found) || cell.kind >= CellKind::date) {
        writer.append_value(cell, i, arrived);
      } else {
        JsonRowWriter(*read.table).append_value(cell, place, arrived);
      }
      require(sent.view() == arrived.view(), "a value reads back as it was written",
              column.name + ": " + std::string(sent.view()) + " became " + std::string(arrived.view()) + '\n' +
                  std::string(record));
    });
  }
}

void write_record(const Change& change, Format format, uint8_t bits) {
  const auto encoder = make_encoder(settings_of(format, bits), Metadata::in_value);
  Buffer record;
  encoder->encode(change, 0, record);
  require(record.size() == 0 || is_json(record.view()), "a record is JSON", record.view());
  if (change.after == nullptr) return;
  Buffer key;
  // A sink refuses a row that lacks a column of its key.
  if (std::ranges::none_of(change.table->key, [&](uint32_t column) { return is_absent(change.after[column]); })) {
    encoder->encode_key(*change.table, change.after, change.table->key, key);
  }
  require(key.size() == 0 || is_json(key.view()), "a key is JSON", key.view());

  // Other settings lose something on purpose, or need the reader to be told.
  if (bits != 0) return;
  const Message message{.topic = "d.t", .value = record.view()};
  ChangeList read;
  reader_of(format)->decode(message, {}, read);
  require(read.changes.size() == 1, "a record holds its change", record.view());
  require_same_values(change, read.changes.front(), record.view(), read.arena);
}

}  // namespace

void check_cells(const Change& change) {
  for (const Cell* row : {change.before, change.after}) {
    for (size_t i = 0; row != nullptr && i < change.table->columns.size(); ++i) {
      check_cell(row[i], change.table->columns[i]);
    }
  }
}

std::string row_text(const Table& table, const Cell* row) {
  Buffer out;
  try {
    JsonRowWriter(table).append(row, out);
  } catch (const Failure& failure) {
    return failure.cause();
  }
  return std::string(out.view());
}

void write_change(const Change& change, uint8_t way) {
  constexpr uint8_t formats = 5;
  const uint8_t kind = way % 8;
  const uint8_t bits = way / 8;
  if (kind < formats) {
    succeeds([&] { write_record(change, static_cast<Format>(kind), bits); });
  } else if (const Cell* row = change.after != nullptr ? change.after : change.before) {
    write_sql(*change.table, row, bits);
  }
}

}  // namespace millrace
