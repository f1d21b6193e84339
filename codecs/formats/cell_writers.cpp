#include "codecs/formats/cell_writers.h"

#include <modp_b64w.h>

#include <algorithm>
#include <bit>

#include "codecs/ddl/rewriter.h"
#include "codecs/formats/binary_json.h"
#include "codecs/text/byte_spellings.h"
#include "codecs/text/number_text.h"
#include "codecs/text/time_text.h"
#include "model/failure.h"

namespace millrace {
namespace {

std::string unquoted(std::string_view text) {
  const std::string quoted = json_string(text);
  return quoted.substr(1, quoted.size() - 2);
}

constexpr ByteSpellings::Spelling code_point(uint8_t byte) {
  if (byte < 0x80) return escaped_for_json(byte);
  return {{static_cast<char>(0xC0 | byte >> 6), static_cast<char>(0x80 | (byte & 0x3F))}, 2};
}

void append_url_base64(std::string_view bytes, Buffer& out) {
  char* const room = out.reserve(modp_b64w_encode_len(bytes.size()));
  char* const end = room + modp_b64w_encode(room, bytes.data(), bytes.size());
  // The library pads with dots.
  std::replace(std::max(room, end - 2), end, '.', '=');
  out.commit(end);
}

/// Calls `use` with the text of a cell that has bytes, padded.
void with_text(const Cell& cell, const auto& use) {
  if (cell.kind == CellKind::binary_json) {
    with_printed_json(cell.bytes(), {}, use);
  } else {
    use(cell.bytes());
  }
}

/// What the clocks of `zone` show at a TIMESTAMP. The zero one stays as it is.
CivilTime local_time(CivilTime utc, absl::TimeZone zone) {
  if (utc.month == 0) return utc;
  const absl::CivilSecond civil(utc.year, utc.month, utc.day, utc.hour, utc.minute, utc.second);
  const absl::CivilSecond local = zone.At(absl::FromUnixSeconds(civil - absl::CivilSecond(1970))).cs;
  const auto part = [](int64_t number) { return static_cast<uint64_t>(number); };
  return {utc.microsecond,   part(local.second()), part(local.minute()), part(local.hour()),
          part(local.day()), part(local.month()),  part(local.year())};
}

}  // namespace

void ValueMisfit::report(std::string_view what) const {
  if (accepted_) return;
  throw Failure(Fault::blocked, "the sink's format cannot carry " + std::string(what),
                advice_ + (advice_.empty() ? "" : "; or ") +
                    "set lossy_values = accept in the sink, which writes another value in its place; or set this "
                    "change aside with `millrace skip`");
}

std::vector<ColumnDefinition> declared_columns(const Table& table) {
  std::vector<ColumnDefinition> columns = definition_of(table).columns;
  for (size_t i = 0; i < columns.size(); ++i) {
    // The cells follow the table's own columns, as with MariaDB's JSON.
    const uint32_t length = columns[i].length;
    static_cast<Column&>(columns[i]) = table.columns.at(i);
    if (columns[i].length == 0) columns[i].length = length;
  }
  return columns;
}

std::vector<ColumnStyle> styles_of(const Table& table,
                                   const std::function<ColumnStyle(const ColumnDefinition&)>& style) {
  std::vector<ColumnStyle> styles(table.columns.size());
  std::ranges::transform(declared_columns(table), styles.begin(), style);
  return styles;
}

std::string default_charset_of(const Table& table) {
  const std::string collation = table.definition ? table.definition->collation : "";
  return collation.empty() ? "null" : json_string(collation.substr(0, collation.find('_')));
}

bool is_narrowed(const ColumnDefinition& column, const FormatSettings& settings) {
  return settings.narrows_integers && column.type == ColumnType::tinyint && column.display_width == "(1)" &&
         !column.is_unsigned;
}

CellWriter boolean_writer(const FormatSettings& settings) {
  return [misfit = ValueMisfit(settings.accepts_loss, "remove int_type_narrowing")](const Cell& cell, Buffer& out) {
    if (cell.natural > 1) misfit.report(std::to_string(cell.integer) + " as a boolean");
    out.append(cell.natural == 0 ? "false" : "true");
  };
}

void append_java_float(const Cell& cell, Buffer& out) {
  char* const room = out.reserve(number_room);
  out.commit(cell.kind == CellKind::float32 ? write_as_java(room, if_finite(cell.float32))
                                            : write_as_java(room, if_finite(cell.float64)));
}

void append_quoted_bytes(std::string_view bytes, BytesSpelling style, Buffer& out) {
  static constexpr ByteSpellings code_points(code_point);
  static constexpr ByteSpellings hex(hex_pair);
  out.append("\"");
  switch (style) {
    case BytesSpelling::code_points: code_points.append(bytes, out); break;
    case BytesSpelling::base64: append_base64(bytes, out); break;
    case BytesSpelling::base64_url: append_url_base64(bytes, out); break;
    case BytesSpelling::hex: hex.append(bytes, out); break;
  }
  out.append("\"");
}

void append_as_string(const Cell& cell, Buffer& out) {
  if (holds_bytes(cell.kind)) {
    with_text(cell, [&](std::string_view text) { append_json_string(text, out); });
    return;
  }
  char* next = write_text(out.reserve(number_room + 2), "\"");
  switch (cell.kind) {
    case CellKind::signed_integer: next = write_integer(next, cell.integer); break;
    case CellKind::float32: next = write_as_java(next, if_finite(cell.float32)); break;
    case CellKind::float64: next = write_as_java(next, if_finite(cell.float64)); break;
    default: next = write_integer(next, cell.natural); break;
  }
  out.commit(write_text(next, "\""));
}

void append_as_printed_document(const Cell& cell, Buffer& out) {
  with_text(cell, [&](std::string_view text) {
    // The text is valid JSON, so only its quotes and backslashes need escapes.
    char* next = write_text(out.reserve((2 * text.size()) + 2), "\"");
    bool in_string = false;
    bool escaped = false;
    for (const char letter : text) {
      if (letter == '"' || letter == '\\') *next++ = '\\';
      *next++ = letter;
      if (!in_string && (letter == ',' || letter == ':')) *next++ = ' ';
      if (letter == '"' && !escaped) in_string = !in_string;
      escaped = letter == '\\' && !escaped;
    }
    out.commit(write_text(next, "\""));
  });
}

CellWriter joined_labels_writer(const Column& column) {
  std::vector<Literal> labels;
  labels.reserve(column.labels.size());
  for (const std::string& label : column.labels) labels.emplace_back(unquoted(label));
  return [labels = std::move(labels)](const Cell& cell, Buffer& out) {
    out.append("\"");
    if (cell.kind == CellKind::enumeration && cell.natural > 0) labels.at(cell.natural - 1).append_to(out);
    for (uint64_t left = cell.kind == CellKind::set ? cell.natural : 0; left != 0; left &= left - 1) {
      if (left != cell.natural) out.append(",");
      labels.at(static_cast<size_t>(std::countr_zero(left))).append_to(out);
    }
    out.append("\"");
  };
}

CellWriter printed_time_writer(const Column& column, absl::TimeZone zone) {
  const bool shifts = column.type == ColumnType::timestamp && zone != absl::UTCTimeZone();
  return [shifts, zone, scale = column.scale](const Cell& cell, Buffer& out) {
    char* const text = write_text(out.reserve(time_room + 2), "\"");
    out.commit(write_text(write_datetime(text, shifts ? local_time(cell.civil, zone) : cell.civil, ' ', scale), "\""));
  };
}

}  // namespace millrace
