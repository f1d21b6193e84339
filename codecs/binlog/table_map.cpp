#include "codecs/binlog/table_map.h"

#include <fmt/core.h>

#include <algorithm>

#include "codecs/binlog/byte_reader.h"
#include "codecs/binlog/field_type.h"
#include "codecs/binlog/stored_values.h"
#include "codecs/text/time_text.h"
#include "codecs/text/unicode.h"

namespace millrace {
namespace {

constexpr uint64_t max_columns = 4096;
constexpr size_t max_labels = 65'535;

enum class OptionalField : uint8_t {
  signedness = 1,
  default_charset = 2,
  column_charset = 3,
  column_name = 4,
  set_labels = 5,
  enum_labels = 6,
  simple_key = 8,
  key_with_prefixes = 9,
  label_default_charset = 10,
  label_column_charset = 11,
  vector_dimensions = 13,
};

uint8_t in_range(unsigned value, unsigned least, unsigned most) {
  if (value < least || value > most) throw_damaged("a table map gives a column an impossible size");
  return static_cast<uint8_t>(value);
}

LoggedColumn short_string(ColumnType type, uint32_t length) {
  return {.type = type, .length = length, .prefix = static_cast<uint8_t>(length < 256 ? 1 : 2)};
}

LoggedColumn long_string(ColumnType type, ByteReader& metadata) {
  const uint8_t prefix = in_range(metadata.u8(), 1, 4);
  return {.type = type, .length = ~uint32_t{0} >> (32 - (8 * prefix)), .prefix = prefix};
}

/// CHAR, ENUM and SET share a type. The real one comes first, with a CHAR's two high length bits folded into it.
LoggedColumn string_or_labelled(ByteReader& metadata) {
  const uint8_t real_type = metadata.u8();
  const uint8_t size = metadata.u8();
  switch (FieldType{real_type}) {
    case FieldType::enumeration: return {.type = ColumnType::enumeration, .size = in_range(size, 1, 2)};
    case FieldType::set: return {.type = ColumnType::set, .size = in_range(size, 1, 8)};
    default: return short_string(ColumnType::fixed_bytes, (~real_type & 0x30U) << 4 | size);
  }
}

LoggedColumn bit_field(ByteReader& metadata) {
  const unsigned odd_bits = metadata.u8();
  const uint8_t bits = in_range(odd_bits + (8U * metadata.u8()), 1, 64);
  return {.type = ColumnType::bit, .length = bits, .size = static_cast<uint8_t>((bits + 7) / 8)};
}

LoggedColumn decimal_field(ByteReader& metadata) {
  const uint8_t precision = metadata.u8();
  const uint8_t scale = metadata.u8();
  return {ColumnType::decimal, precision, scale, static_cast<uint8_t>(decimal_size(precision, scale))};
}

LoggedColumn with_fraction(ColumnType type, size_t whole_size, ByteReader& metadata) {
  const uint8_t scale = in_range(metadata.u8(), 0, max_time_scale);
  return {.type = type, .scale = scale, .size = static_cast<uint8_t>(whole_size + fraction_size(scale))};
}

std::optional<LoggedColumn> read_column(FieldType type, ByteReader& metadata) {
  using enum ColumnType;
  switch (type) {
    case FieldType::tiny: return {{.type = tinyint, .size = 1}};
    case FieldType::small: return {{.type = smallint, .size = 2}};
    case FieldType::medium: return {{.type = mediumint, .size = 3}};
    case FieldType::integer: return {{.type = integer, .size = 4}};
    case FieldType::big: return {{.type = bigint, .size = 8}};
    case FieldType::year: return {{.type = year, .size = 1}};
    case FieldType::bit: return bit_field(metadata);
    case FieldType::decimal: return decimal_field(metadata);
    case FieldType::float32: return {{.type = float32, .size = in_range(metadata.u8(), 4, 4)}};
    case FieldType::float64: return {{.type = float64, .size = in_range(metadata.u8(), 8, 8)}};
    case FieldType::string: return string_or_labelled(metadata);
    case FieldType::varchar: return short_string(varying_bytes, metadata.u16());
    case FieldType::blob: return long_string(long_bytes, metadata);
    case FieldType::geometry: return long_string(geometry, metadata);
    case FieldType::vector: return long_string(vector, metadata);
    case FieldType::json: return long_string(json, metadata);
    case FieldType::date: return {{.type = date, .size = 3}};
    case FieldType::time2: return with_fraction(time, 3, metadata);
    case FieldType::datetime2: return with_fraction(datetime, 5, metadata);
    case FieldType::timestamp2: return with_fraction(timestamp, 4, metadata);
    case FieldType::time: return {{.type = time, .size = 3, .old_format = true}};
    case FieldType::datetime: return {{.type = datetime, .size = 8, .old_format = true}};
    case FieldType::timestamp: return {{.type = timestamp, .size = 4, .old_format = true}};
    default: return std::nullopt;
  }
}

Failure unreadable_column(const TableMap& map, FieldType type) {
  const std::string column = fmt::format("{}: column {}", map.name.dotted(), map.columns.size() + 1);
  if (type == FieldType::compressed_blob || type == FieldType::compressed_varchar) {
    return {Fault::blocked, column + " is a MariaDB COMPRESSED column, which Millrace cannot read",
            "leave the table out of the job, or drop COMPRESSED from the column and start after that change"};
  }
  return {Fault::blocked, fmt::format("{} has the unknown type {}", column, static_cast<unsigned>(type)),
          "leave the table out of the job, or change the column's type and start after that change"};
}

bool bit_at(std::string_view bitmap, size_t index, size_t shift) {
  return (static_cast<uint8_t>(bitmap[index / 8]) >> shift & 1) != 0;
}

/// Each optional field lists something for the columns of certain types only.
using Selection = std::vector<LoggedColumn*>;

Selection columns_of(TableMap& map, std::initializer_list<ColumnType> types) {
  Selection selected;
  for (LoggedColumn& column : map.columns) {
    if (std::ranges::find(types, column.type) != types.end()) selected.push_back(&column);
  }
  return selected;
}

Selection numbers(TableMap& map) {
  using enum ColumnType;
  return columns_of(map, {tinyint, smallint, mediumint, integer, bigint, year, decimal, float32, float64});
}

Selection strings(TableMap& map, ServerFamily family) {
  using enum ColumnType;
  return columns_of(map, {fixed_bytes, varying_bytes, long_bytes, family == ServerFamily::mariadb ? geometry : vector});
}

Selection labelled(TableMap& map) {
  return columns_of(map, {ColumnType::enumeration, ColumnType::set});
}

size_t read_index(ByteReader& field, size_t count) {
  const uint64_t index = field.packed();
  if (index >= count) throw_damaged("a table map names a column that it does not have");
  return index;
}

void read_signedness(ByteReader& field, const Selection& columns) {
  const std::string_view bitmap = field.bytes((columns.size() + 7) / 8);
  for (size_t i = 0; i < columns.size(); ++i) columns[i]->is_unsigned = bit_at(bitmap, i, 7 - (i % 8));
}

void read_default_collation(ByteReader& field, const Selection& columns) {
  const uint64_t usual = field.packed();
  for (LoggedColumn* column : columns) column->collation = usual;
  while (!field.at_end()) {
    const size_t index = read_index(field, columns.size());
    columns[index]->collation = field.packed();
  }
}

void read_collations(ByteReader& field, const Selection& columns) {
  for (LoggedColumn* column : columns) column->collation = field.packed();
}

void read_labels(ByteReader& field, const Selection& columns) {
  for (LoggedColumn* column : columns) {
    const uint64_t count = field.packed();
    if (count > max_labels) throw_damaged("a table map has too many labels");
    for (uint64_t i = 0; i < count; ++i) column->labels.emplace_back(field.bytes(field.packed()));
  }
}

void read_names(ByteReader& field, TableMap& map) {
  for (LoggedColumn& column : map.columns) column.name = valid_utf8(field.bytes(field.packed()));
  map.full_metadata = true;
}

void read_key(ByteReader& field, TableMap& map, bool with_prefixes) {
  while (!field.at_end()) {
    map.key.push_back(static_cast<uint32_t>(read_index(field, map.columns.size())));
    if (with_prefixes) field.packed();
  }
}

void read_dimensions(ByteReader& field, const Selection& columns) {
  for (LoggedColumn* column : columns) column->length = static_cast<uint32_t>(field.packed() * sizeof(float));
}

void read_optional_field(OptionalField kind, ByteReader field, ServerFamily family, TableMap& map) {
  switch (kind) {
    case OptionalField::signedness: read_signedness(field, numbers(map)); break;
    case OptionalField::default_charset: read_default_collation(field, strings(map, family)); break;
    case OptionalField::column_charset: read_collations(field, strings(map, family)); break;
    case OptionalField::column_name: read_names(field, map); break;
    case OptionalField::set_labels: read_labels(field, columns_of(map, {ColumnType::set})); break;
    case OptionalField::enum_labels: read_labels(field, columns_of(map, {ColumnType::enumeration})); break;
    case OptionalField::simple_key: read_key(field, map, false); break;
    case OptionalField::key_with_prefixes: read_key(field, map, true); break;
    case OptionalField::label_default_charset: read_default_collation(field, labelled(map)); break;
    case OptionalField::label_column_charset: read_collations(field, labelled(map)); break;
    case OptionalField::vector_dimensions: read_dimensions(field, columns_of(map, {ColumnType::vector})); break;
    default: return;  // Geometry subtypes, visibility and whatever a newer server adds do not change a row's bytes.
  }
  if (!field.at_end()) throw_damaged("a table map describes more columns than it has");
}

std::string read_name(ByteReader& reader) {
  std::string name = valid_utf8(reader.bytes(reader.packed()));
  reader.skip(1);
  return name;
}

}  // namespace

TableMap parse_table_map(std::string_view body, ServerFamily family) {
  ByteReader reader(body);
  TableMap map;
  map.name.database = read_name(reader);
  map.name.table = read_name(reader);
  const std::string_view types = reader.bytes(reader.packed());
  if (types.empty() || types.size() > max_columns) throw_damaged("a table map has an impossible number of columns");
  ByteReader metadata(reader.bytes(reader.packed()));
  const std::string_view nullable = reader.bytes((types.size() + 7) / 8);
  for (size_t i = 0; i < types.size(); ++i) {
    const FieldType type{static_cast<uint8_t>(types[i])};
    std::optional<LoggedColumn> column = read_column(type, metadata);
    if (!column) {
      map.unreadable = unreadable_column(map, type);
      return map;
    }
    column->nullable = bit_at(nullable, i, i % 8);
    map.columns.push_back(std::move(*column));
  }
  if (!metadata.at_end()) throw_damaged("a table map describes more columns than it has");
  while (!reader.at_end()) {
    const OptionalField kind{reader.u8()};
    read_optional_field(kind, ByteReader(reader.bytes(reader.packed())), family, map);
  }
  return map;
}

}  // namespace millrace
