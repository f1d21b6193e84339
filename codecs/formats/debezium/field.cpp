#include "codecs/formats/debezium/field.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>

#include "codecs/binlog/byte_reader.h"
#include "codecs/formats/geometry_text.h"
#include "codecs/formats/json_pieces.h"
#include "model/failure.h"

namespace millrace {
namespace {

/// Holds any DECIMAL without its point.
class WideInteger {
 public:
  explicit WideInteger(uint64_t value = 0) : limbs_{value} {}

  /// `digits` has at most `scale` of them after its point.
  static WideInteger unscaled(std::string_view digits, size_t scale) {
    constexpr size_t most_digits = 76;
    constexpr uint64_t full = 10'000'000'000'000'000'000U;
    const size_t point = std::min(digits.find('.'), digits.size());
    const size_t fraction = digits.size() - std::min(point + 1, digits.size());
    if (point + scale > most_digits || fraction > scale) {
      throw Failure(Fault::blocked, "the number does not fit its column", "set decimal.handling.mode = string");
    }
    WideInteger number;
    uint64_t chunk = 0;
    uint64_t factor = 1;
    const auto add = [&](int digit) {
      chunk = (chunk * 10) + static_cast<uint64_t>(digit);
      factor *= 10;
      if (factor == full) number.multiply_add(std::exchange(factor, 1), std::exchange(chunk, 0));
    };
    for (const char letter : digits) {
      if (letter >= '0') add(letter - '0');
    }
    for (size_t zeros = fraction; zeros < scale; ++zeros) add(0);
    number.multiply_add(factor, chunk);
    if (digits.starts_with('-')) {
      for (uint64_t& limb : number.limbs_) limb = ~limb;
      number.multiply_add(1, 1);
    }
    return number;
  }

  /// Appends base64 of the shortest big-endian two's complement.
  void append_to(Buffer& out) const {
    const uint64_t sign = (limbs_.back() >> 63) != 0 ? UINT64_MAX : 0;
    size_t top = limbs_.size() - 1;
    while (top > 0 && limbs_[top] == sign) --top;
    const size_t size = (((top * 64) + std::bit_width(limbs_[top] ^ sign)) / 8) + 1;
    std::array<uint64_t, 4> swapped{};
    std::ranges::transform(limbs_, swapped.rbegin(), [](uint64_t limb) { return __builtin_bswap64(limb); });
    const auto bytes = std::bit_cast<std::array<char, sizeof swapped>>(swapped);
    append_quoted_bytes({bytes.end() - size, bytes.end()}, BytesSpelling::base64, out);
  }

 private:
  void multiply_add(uint64_t factor, uint64_t carry) {
    for (uint64_t& limb : limbs_) {
      const __uint128_t sum = (__uint128_t{limb} * factor) + carry;
      limb = static_cast<uint64_t>(sum);
      carry = static_cast<uint64_t>(sum >> 64);
    }
  }

  std::array<uint64_t, 4> limbs_;
};

DebeziumField with(DebeziumField field, CellWriter write) {
  field.write = std::move(write);
  return field;
}

void append_double(double value, Buffer& out) {
  out.commit(write_as_java(out.reserve(number_room), if_finite(value)));
}

DebeziumField packed_decimal(uint32_t precision, size_t scale, const FieldContext& context) {
  DebeziumField field = named_field("bytes", "org.apache.kafka.connect.data.Decimal",
                                    fmt::format(R"("scale":"{}","connect.decimal.precision":"{}")", scale, precision));
  if (context.converter->numeric_decimals) return field;
  return with(field, [scale](const Cell& cell, Buffer& out) {
    (cell.kind == CellKind::decimal ? WideInteger::unscaled(cell.bytes(), scale) : WideInteger(cell.natural))
        .append_to(out);
  });
}

DebeziumField decimal_field(const Column& column, const FieldContext& context) {
  using enum DebeziumSettings::Decimals;
  if (context.settings->debezium.decimals == precise) return packed_decimal(column.length, column.scale, context);
  if (context.settings->debezium.decimals == strings) return with(named_field("string"), append_as_string);
  return with(named_field("double"), [](const Cell& cell, Buffer& out) {
    double value = 0;
    std::from_chars(cell.data, cell.data + cell.size, value);
    append_double(value, out);
  });
}

DebeziumField unsigned_long_field(const FieldContext& context) {
  using enum DebeziumSettings::UnsignedLongs;
  const auto mode = context.settings->debezium.unsigned_longs;
  if (mode == precise) return packed_decimal(20, 0, context);
  const ValueMisfit misfit(mode == wrapping || context.settings->accepts_loss,
                           "set debezium.bigint.unsigned.handling.mode = precise");
  return with(named_field("int64"), [misfit](const Cell& cell, Buffer& out) {
    if (cell.integer < 0) misfit.report(fmt::format("{} as a signed long", cell.natural));
    append_number("", cell.integer, out);
  });
}

DebeziumField integer_field(const ColumnDefinition& column, const FieldContext& context) {
  constexpr std::array<std::string_view, 5> of_signed{"int8", "int16", "int32", "int32", "int64"};
  constexpr std::array<std::string_view, 4> of_unsigned{"int16", "int32", "int32", "int64"};
  const auto width = static_cast<size_t>(column.type);
  if (is_narrowed(column, *context.settings)) return with(named_field("boolean"), boolean_writer(*context.settings));
  if (!column.is_unsigned) return named_field(of_signed.at(width));
  return column.type == ColumnType::bigint ? unsigned_long_field(context) : named_field(of_unsigned.at(width));
}

DebeziumField bit_field(const Column& column, const FieldContext& context) {
  if (column.length == 1) return with(named_field("boolean"), boolean_writer(*context.settings));
  const size_t size = std::min<size_t>((column.length + 7) / 8, sizeof(uint64_t));
  // A queue's record may name a type that is out of date.
  const ValueMisfit misfit(context.settings->accepts_loss, "");
  return with(named_field("bytes", "io.debezium.data.Bits", fmt::format(R"("length":"{}")", column.length)),
              [size, misfit](const Cell& cell, Buffer& out) {
                if (static_cast<size_t>(std::bit_width(cell.natural)) > size * 8) {
                  misfit.report("more bits than its column has");
                }
                const auto bytes = std::bit_cast<std::array<char, sizeof(uint64_t)>>(cell.natural);
                append_quoted_bytes({bytes.data(), size}, BytesSpelling::base64, out);
              });
}

DebeziumField float_field(const ColumnDefinition& column) {
  if (column.type == ColumnType::float64) return with(named_field("double"), append_java_float);
  if (column.display_width.empty()) return with(named_field("float"), append_java_float);
  return with(named_field("double"), [](const Cell& cell, Buffer& out) { append_double(cell.float32, out); });
}

DebeziumField labels_field(const Column& column) {
  const std::string allowed = comma_joined(column.labels, [](const std::string& label) {
    std::string escaped;
    for (const char letter : label) escaped.append(letter == ',' ? 1 : 0, '\\') += letter;
    return escaped;
  });
  const bool is_set = column.type == ColumnType::set;
  return with(named_field("string", is_set ? "io.debezium.data.EnumSet" : "io.debezium.data.Enum",
                          R"("allowed":)" + json_string(allowed)),
              joined_labels_writer(column));
}

void append_geometry(const StoredGeometry& geometry, bool is_point, Buffer& out) {
  out.append("{");
  if (is_point) {
    ByteReader wkb(geometry.wkb);
    wkb.skip(1 + sizeof(uint32_t));
    for (const std::string_view name : {R"("x":)", R"("y":)"}) {
      out.append(name);
      append_double(std::bit_cast<double>(wkb.u64()), out);
      out.append(",");
    }
  }
  out.append(R"("wkb":)");
  append_quoted_bytes(geometry.wkb, BytesSpelling::base64, out);
  if (geometry.srid == 0) {
    out.append(R"(,"srid":null)");
  } else {
    append_number(R"(,"srid":)", int64_t{static_cast<int32_t>(geometry.srid)}, out);
  }
  out.append(is_point ? "}" : R"(,"extensions":null})");
}

DebeziumField geometry_field(const ColumnDefinition& column, const FieldContext& context) {
  static const DebeziumField point{
      R"("type":"struct","fields":[{"type":"double","optional":false,"field":"x"},)"
      R"({"type":"double","optional":false,"field":"y"},{"type":"bytes","optional":true,"field":"wkb"},)"
      R"({"type":"int32","optional":true,"field":"srid"}])",
      R"j(,"name":"io.debezium.data.geometry.Point","version":1,"doc":"Geometry (POINT)")j"};
  static const DebeziumField shape{
      R"("type":"struct","fields":[{"type":"bytes","optional":false,"field":"wkb"},)"
      R"({"type":"int32","optional":true,"field":"srid"},{"type":"map","keys":{"type":"string","optional":false},)"
      R"("values":{"type":"string","optional":false},"optional":true,"field":"extensions"}])",
      R"(,"name":"io.debezium.data.geometry.Geometry","version":2,"doc":"Geometry")"};
  const bool is_point = column.type_name == "point";
  const ValueMisfit misfit(context.settings->accepts_loss, "correct the row on the server");
  return with(is_point ? point : shape, [is_point, misfit](const Cell& cell, Buffer& out) {
    if (const std::optional<StoredGeometry> geometry = StoredGeometry::of(cell.bytes())) {
      append_geometry(*geometry, is_point, out);
    } else {
      misfit.report("a spatial value without bytes");
      out.append("null");
    }
  });
}

DebeziumField vector_field() {
  DebeziumField field = named_field("array", "io.debezium.data.FloatVector");
  field.type += R"(,"items":{"type":"float","optional":false})";
  return with(field, [](const Cell& cell, Buffer& out) {
    out.append("[");
    for (ByteReader floats(cell.bytes()); !floats.at_end();) {
      out.commit(write_as_java(out.reserve(number_room), if_finite(std::bit_cast<float>(floats.u32()))));
      if (!floats.at_end()) out.append(",");
    }
    out.append("]");
  });
}

DebeziumField bytes_field(const DebeziumSettings& settings) {
  return with(
      named_field(settings.bytes_as_string ? "string" : "bytes"),
      [style = settings.bytes](const Cell& cell, Buffer& out) { append_quoted_bytes(cell.bytes(), style, out); });
}

}  // namespace

DebeziumField named_field(std::string_view type, std::string_view name, std::string_view parameters) {
  DebeziumField field{.type = fmt::format(R"("type":"{}")", type)};
  if (!name.empty()) field.naming = fmt::format(R"(,"name":"{}","version":1)", name);
  if (!parameters.empty()) field.naming += fmt::format(R"(,"parameters":{{{}}})", parameters);
  return field;
}

DebeziumField debezium_field(const ColumnDefinition& column, const FieldContext& context) {
  using enum ColumnType;
  // A schema must name one type for all of a column's values.
  if (column.untyped) return with(named_field("string"), context.converter->schemas ? append_as_string : nullptr);
  if (is_integer(column.type)) return integer_field(column, context);
  if (is_text(column.type)) return named_field("string");
  if (is_bytes(column.type)) return bytes_field(context.settings->debezium);
  if (has_labels(column.type)) return labels_field(column);
  switch (column.type) {
    case year: return named_field("int32", "io.debezium.time.Year");
    case bit: return bit_field(column, context);
    case decimal: return decimal_field(column, context);
    case float32:
    case float64: return float_field(column);
    case geometry: return geometry_field(column, context);
    case vector: return vector_field();
    case json: {
      // MariaDB prints a document as it was written.
      const bool spaced = context.copied && column.charset.empty();
      return with(named_field("string", "io.debezium.data.Json"),
                  spaced ? append_as_printed_document : append_as_string);
    }
    default: return debezium_time_field(column, context);
  }
}

}  // namespace millrace
