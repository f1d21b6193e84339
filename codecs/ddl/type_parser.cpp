#include "codecs/ddl/type_parser.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "codecs/text/time_text.h"
#include "model/text.h"

namespace millrace {
namespace {

using enum ColumnType;

struct TypeName {
  /// Commas part the spellings. One that starts another comes after it, here and down the table.
  std::string_view spellings;
  std::string_view name;
  ColumnType type;
  /// Unless brackets give another.
  uint32_t length = 0;
  std::string_view charset;
};

constexpr std::array type_names = std::to_array<TypeName>({
    {"int,integer,int4", "int", integer},
    {"bigint,int8,serial", "bigint", bigint},
    {"varchar,varcharacter,char varying,character varying", "varchar", varying_text},
    {"char,character", "char", fixed_text, 1},
    {"tinyint,int1,bool,boolean", "tinyint", tinyint},
    {"smallint,int2", "smallint", smallint},
    {"mediumint,middleint,int3", "mediumint", mediumint},
    {"decimal,dec,numeric,fixed", "decimal", decimal, 10},
    {"datetime", "datetime", datetime},
    {"timestamp", "timestamp", timestamp},
    {"date", "date", date},
    {"time", "time", time},
    {"year,sql_tsi_year", "year", year},
    {"float,float4", "float", float32},
    {"double precision,double,float8 precision,float8,real", "double", float64},
    {"bit", "bit", bit, 1},
    {"enum", "enum", enumeration},
    {"set", "set", set},
    {"json", "json", json},
    {"binary", "binary", fixed_bytes, 1},
    {"varbinary", "varbinary", varying_bytes},
    {"tinyblob", "tinyblob", long_bytes, 0xFF},
    {"blob", "blob", long_bytes, 0xFFFF},
    {"mediumblob,long varbinary", "mediumblob", long_bytes, 0xFFFFFF},
    {"longblob", "longblob", long_bytes, 0xFFFFFFFF},
    {"tinytext", "tinytext", long_text, 0xFF},
    {"text", "text", long_text, 0xFFFF},
    {"mediumtext,long varchar,long varcharacter,long char varying,long character varying,long", "mediumtext", long_text,
     0xFFFFFF},
    {"longtext", "longtext", long_text, 0xFFFFFFFF},
    {"nvarchar,national varchar,national varcharacter,national char varying,national character varying,"
     "nchar varchar,nchar varcharacter,nchar varying",
     "varchar", varying_text, 0, "utf8mb3"},
    {"nchar,national char,national character", "char", fixed_text, 1, "utf8mb3"},
    {"geometry", "geometry", geometry},
    {"point", "point", geometry},
    {"linestring", "linestring", geometry},
    {"polygon", "polygon", geometry},
    {"multipoint", "multipoint", geometry},
    {"multilinestring", "multilinestring", geometry},
    {"multipolygon", "multipolygon", geometry},
    {"geomcollection,geometrycollection", "geomcollection", geometry},
    {"vector", "vector", vector, 2048 * sizeof(float)},
    {"uuid", "uuid", fixed_bytes, 16},
    {"inet6", "inet6", fixed_bytes, 16},
    {"inet4", "inet4", fixed_bytes, 4},
});

const TypeName& parse_type_name(Tokens& tokens) {
  for (const TypeName& known : type_names) {
    for (const std::string_view spelling : split(known.spellings, ',')) {
      if (tokens.accept(spelling)) return known;
    }
  }
  tokens.fail("a data type");
}

void parse_label(Tokens& tokens, ColumnSpec& spec) {
  std::vector<std::string>& labels = spec.column.labels;
  if (tokens.peek().kind == TokenKind::string) {
    labels.push_back(tokens.to_utf8(tokens.take().text));
    return;
  }
  spec.byte_labels.push_back(labels.size());
  const std::string word = lower_case(tokens.peek().text);
  if (word != "x" && word != "b" && !word.starts_with("0x") && !word.starts_with("0b")) tokens.fail("a label");
  tokens.take();
  const std::optional<std::string> bytes = word.size() == 1 ? bytes_of_digits(tokens.take().text, word == "x")
                                                            : bytes_of_digits(word.substr(2), word[1] == 'x');
  if (!bytes) tokens.fail("a label");
  labels.push_back(*bytes);
}

void make_float(ColumnDefinition& column, bool single) {
  column.type = single ? float32 : float64;
  column.type_name = single ? "float" : "double";
}

/// No server takes more, but the text may come from a queue. Plans index tables and make room by these.
bool are_possible_sizes(ColumnType type, uint32_t size, uint32_t scale) {
  constexpr uint32_t most_scale = 38;
  constexpr uint32_t most_fixed_size = 256;
  if (type >= time) return size <= max_time_scale;
  return scale <= most_scale && (size <= most_fixed_size || (type != fixed_bytes && type != float32));
}

void parse_sizes(Tokens& tokens, ColumnSpec& spec) {
  constexpr uint32_t bits_of_float = 24;
  ColumnDefinition& column = spec.column;
  const uint32_t size = tokens.number();
  const bool scaled = tokens.accept(",");
  const uint32_t scale = scaled ? tokens.number() : 0;
  if (!are_possible_sizes(column.type, size, scale)) throw DdlError("a type has an impossible size");
  if (is_integer(column.type)) column.display_width = fmt::format("({})", size);
  switch (column.type) {
    case float32:
    case float64:
      if (scaled) column.display_width = fmt::format("({},{})", size, scale);
      if (!scaled && column.type == float32) make_float(column, size <= bits_of_float);
      break;
    case decimal:
      if (size != 0) column.length = size;
      column.scale = static_cast<uint8_t>(scale);
      break;
    case time:
    case datetime:
    case timestamp: column.scale = static_cast<uint8_t>(size); break;
    case long_text:
    case long_bytes: spec.least_characters = size; break;
    case vector: column.length = size * sizeof(float); break;
    case bit:
    case fixed_text:
    case varying_text:
    case fixed_bytes:
    case varying_bytes: column.length = size; break;
    default: break;
  }
}

}  // namespace

void parse_type(Tokens& tokens, ColumnSpec& spec) {
  ColumnDefinition& column = spec.column;
  const bool real = tokens.at("real");
  if (tokens.at_any("bool boolean")) column.display_width = "(1)";
  const bool json_as_text = tokens.dialect().mariadb && tokens.accept("json");
  const TypeName known =
      json_as_text ? TypeName{"", "longtext", long_text, 0xFFFFFFFF, "utf8mb4"} : parse_type_name(tokens);
  column.type = known.type;
  column.type_name = known.name;
  column.length = known.length;
  spec.charset.charset = known.charset;
  spec.binary_collation = column.checked_as_json = json_as_text;
  if (real) make_float(column, has_mode(tokens.statement().sql_mode, SqlMode::real_as_float));

  if (!tokens.accept("(")) return;
  if (has_labels(column.type)) {
    parse_label(tokens, spec);
    while (tokens.accept(",")) parse_label(tokens, spec);
  } else {
    parse_sizes(tokens, spec);
  }
  tokens.expect(")");
}

std::optional<std::string> bytes_of_digits(std::string digits, bool hex) {
  const size_t per_byte = hex ? 2 : 8;
  digits.insert(0, (per_byte - digits.size() % per_byte) % per_byte, '0');
  std::string bytes;
  for (size_t i = 0; i < digits.size(); i += per_byte) {
    const auto byte = parse_number<uint8_t>(std::string_view(digits).substr(i, per_byte), hex ? 16 : 2);
    if (!byte) return std::nullopt;
    bytes += static_cast<char>(*byte);
  }
  return bytes;
}

}  // namespace millrace
