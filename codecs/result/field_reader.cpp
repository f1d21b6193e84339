#include "codecs/result/field_reader.h"

#include <cstdlib>

#include "codecs/binlog/cells.h"
#include "codecs/binlog/exact_text.h"
#include "codecs/formats/json_cells.h"
#include "codecs/result/printed_values.h"
#include "codecs/text/sql_text.h"
#include "codecs/text/time_text.h"

namespace millrace {
namespace {

/// A FLOAT between 2^-17 and 2^23 times this is a whole number of 64 bits.
constexpr int64_t float_scale = int64_t{1} << 40;

/// The bare column is rounded: FLOAT to six digits, DOUBLE(M,D) to D. Adding zero would lose the sign of -0.
std::string unrounded(const std::string& name) {
  return name + "*1e0";
}

/// The server takes five times as long to print a double as an integer, so a FLOAT of a usual size is sent scaled.
/// Any other follows an equals sign.
std::string scaled_float(const std::string& name) {
  return "IF(ABS(" + name + ") BETWEEN 1e-5 AND 8e6,CAST(" + name + '*' + std::to_string(float_scale) +
         "e0 AS SIGNED),CONCAT(_binary'='," + unrounded(name) + "))";
}

}  // namespace

/// One function for each printed form.
struct FieldReaders {
  using Reader = const FieldReader&;

  static void bytes(Reader /*reader*/, std::string_view field, Cell& cell, Arena& /*arena*/) {
    set_bytes(cell, CellKind::binary, field);
  }

  static void text(Reader reader, std::string_view field, Cell& cell, Arena& arena) {
    set_bytes(cell, CellKind::text, reader.charset_->to_utf8(field, arena));
  }

  template <bool StoresUtf8>
  static void exact_text(Reader reader, std::string_view field, Cell& cell, Arena& arena) {
    set_exact_text<StoresUtf8>(cell, field, *reader.charset_, arena);
  }

  static void json(Reader /*reader*/, std::string_view field, Cell& cell, Arena& arena) {
    set_printed_json(cell, field, arena);
  }

  static void json_in_text(Reader reader, std::string_view field, Cell& cell, Arena& arena) {
    set_json_or_text(cell, reader.charset_->to_utf8(field, arena), arena);
  }

  static void signed_integer(Reader /*reader*/, std::string_view field, Cell& cell, Arena& /*arena*/) {
    set_integer(cell, CellKind::signed_integer, parse_signed(field));
  }

  static void unsigned_integer(Reader /*reader*/, std::string_view field, Cell& cell, Arena& /*arena*/) {
    set_natural(cell, CellKind::unsigned_integer, parse_unsigned(field));
  }

  static void float32(Reader /*reader*/, std::string_view field, Cell& cell, Arena& /*arena*/) {
    cell.kind = CellKind::float32;
    cell.float32 = field.starts_with('=') ? parse_float(field.substr(1))
                                          : static_cast<float>(parse_signed(field)) / static_cast<float>(float_scale);
  }

  static void float64(Reader /*reader*/, std::string_view field, Cell& cell, Arena& /*arena*/) {
    cell.kind = CellKind::float64;
    cell.float64 = parse_double(field);
  }

  static void decimal(Reader /*reader*/, std::string_view field, Cell& cell, Arena& /*arena*/) {
    set_bytes(cell, CellKind::decimal, parse_decimal(field));
  }

  static void enumeration(Reader reader, std::string_view field, Cell& cell, Arena& /*arena*/) {
    set_natural(cell, CellKind::enumeration, reader.labels_.enumeration(parse_unsigned(field)));
  }

  static void set(Reader reader, std::string_view field, Cell& cell, Arena& /*arena*/) {
    set_natural(cell, CellKind::set, reader.labels_.set(parse_unsigned(field)));
  }

  static void date(Reader /*reader*/, std::string_view field, Cell& cell, Arena& /*arena*/) {
    set_civil(cell, CellKind::date, parse_date(field));
  }

  static void time(Reader reader, std::string_view field, Cell& cell, Arena& /*arena*/) {
    const int64_t time = parse_printed_time(field);
    check_fraction(std::abs(time) % microseconds_per_second, reader.column_->scale);
    set_integer(cell, CellKind::time, time);
  }

  template <CellKind Kind>
  static void datetime(Reader reader, std::string_view field, Cell& cell, Arena& /*arena*/) {
    const CivilTime time = parse_datetime(field);
    check_fraction(time.microsecond, reader.column_->scale);
    set_civil(cell, Kind, time);
  }

  static FieldReader::Read choose(const Column& column) {
    switch (column.type) {
      case ColumnType::tinyint:
      case ColumnType::smallint:
      case ColumnType::mediumint:
      case ColumnType::integer:
      case ColumnType::bigint: return column.is_unsigned ? unsigned_integer : signed_integer;
      case ColumnType::year:
      case ColumnType::bit: return unsigned_integer;
      case ColumnType::decimal: return decimal;
      case ColumnType::float32: return float32;
      case ColumnType::float64: return float64;
      case ColumnType::fixed_text:
      case ColumnType::varying_text:
      case ColumnType::long_text: return text;
      case ColumnType::json: return is_json_in_text(column) ? json_in_text : json;
      case ColumnType::enumeration: return enumeration;
      case ColumnType::set: return set;
      case ColumnType::date: return date;
      case ColumnType::time: return time;
      case ColumnType::datetime: return datetime<CellKind::datetime>;
      case ColumnType::timestamp: return datetime<CellKind::timestamp>;
      case ColumnType::fixed_bytes:
      case ColumnType::varying_bytes:
      case ColumnType::long_bytes:
      case ColumnType::geometry:
      case ColumnType::vector: break;
    }
    return bytes;
  }
};

FieldReader::FieldReader(const Column& column, CharsetCatalog& charsets)
    : read_(FieldReaders::choose(column)), column_(&column), labels_(column) {
  if (!is_stored_as_text(column)) return;
  charset_ = charsets.charset(column.charset);
  if (charsets.keeps_stored_values) {
    read_ = stores_utf8(column.charset) ? FieldReaders::exact_text<true> : FieldReaders::exact_text<false>;
  }
}

std::string FieldReader::expression() const {
  std::string name = quote_name(column_->name);
  switch (column_->type) {
    case ColumnType::float32: return scaled_float(name);
    case ColumnType::float64: return unrounded(name);
    // Adding zero would go by way of a double, which cannot hold 64 members.
    case ColumnType::bit:
    case ColumnType::enumeration:
    case ColumnType::set: return "CAST(" + name + " AS UNSIGNED)";
    // MariaDB prints YEAR(2) without its century. Only MariaDB runs such a comment.
    case ColumnType::year: return "/*M!YEAR*/(" + name + ')';
    // It also prints UUID, INET6 and INET4, which it logs as bytes, as text.
    case ColumnType::fixed_bytes: return "CAST(" + name + " AS BINARY)";
    default: return name;
  }
}

}  // namespace millrace
