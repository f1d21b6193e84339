#include "codecs/formats/binary_json.h"

#include <bit>
#include <cmath>

#include "codecs/binlog/byte_reader.h"
#include "codecs/binlog/field_type.h"
#include "codecs/binlog/stored_json.h"
#include "codecs/binlog/stored_values.h"
#include "codecs/text/blocks.h"
#include "codecs/text/json_text.h"
#include "codecs/text/number_text.h"
#include "codecs/text/time_text.h"
#include "codecs/text/unicode.h"

namespace millrace {
namespace {

/// The server breaks the line after every 76 characters.
void append_binary_string(FieldType type, std::string_view bytes, Buffer& out) {
  constexpr size_t line_bytes = 57;
  out.append("\"base64:type");
  out.commit(write_integer(out.reserve(number_room), uint64_t{static_cast<uint8_t>(type)}));
  out.append(":");
  for (size_t start = 0; start < bytes.size(); start += line_bytes) {
    if (start != 0) out.append("\\n");
    append_base64(bytes.substr(start, line_bytes), out);
  }
  out.append("\"");
}

class DocumentPrinter {
 public:
  DocumentPrinter(size_t size, JsonStyle style, Buffer& out) : overlap_(size), style_(style), out_(out) {}

  void print(JsonTag tag, ByteReader value, unsigned depth) {
    switch (tag) {
      case JsonTag::small_object: print_container<2>(true, value, depth); break;
      case JsonTag::large_object: print_container<4>(true, value, depth); break;
      case JsonTag::small_array: print_container<2>(false, value, depth); break;
      case JsonTag::large_array: print_container<4>(false, value, depth); break;
      case JsonTag::literal: print_literal(value.u8()); break;
      case JsonTag::int16: print_integer(int64_t{static_cast<int16_t>(value.u16())}); break;
      case JsonTag::uint16: print_integer(uint64_t{value.u16()}); break;
      case JsonTag::int32: print_integer(int64_t{static_cast<int32_t>(value.u32())}); break;
      case JsonTag::uint32: print_integer(uint64_t{value.u32()}); break;
      case JsonTag::int64: print_integer(static_cast<int64_t>(value.u64())); break;
      case JsonTag::uint64: print_integer(value.u64()); break;
      case JsonTag::float64: print_double(std::bit_cast<double>(value.u64())); break;
      case JsonTag::string: append_document_string(overlap_.claim(counted_bytes(value)), false, out_); break;
      case JsonTag::opaque: print_opaque(value); break;
      default: throw_damaged("a JSON value has an unknown type");
    }
  }

 private:
  void put(char character) {
    char* const room = out_.reserve(1);
    *room = character;
    out_.commit(room + 1);
  }

  template <size_t Width>
  void print_container(bool is_object, ByteReader value, unsigned depth) {
    if (depth == max_json_depth) throw_damaged("a JSON document is nested deeper than the server allows");
    JsonContainer<Width> container(is_object, value);
    overlap_.claim(container.entries_size());
    put(is_object ? '{' : '[');
    for (uint64_t i = 0; i < container.count(); ++i) {
      if (i != 0) put(',');
      if (is_object) {
        append_document_string(overlap_.claim(container.next_key()), true, out_);
        put(':');
      }
      const auto [tag, child] = container.next_value();
      print(tag, child, depth + 1);
    }
    put(is_object ? '}' : ']');
  }

  void print_literal(uint8_t literal) {
    switch (literal) {
      case 0: out_.append("null"); break;
      case 1: out_.append("true"); break;
      case 2: out_.append("false"); break;
      default: throw_damaged("a JSON literal is unknown");
    }
  }

  void print_integer(auto value) { out_.commit(write_integer(out_.reserve(number_room), value)); }

  void print_double(double value) {
    if (!std::isfinite(value)) throw_damaged("a JSON number is not finite");
    out_.commit(write_document_double(out_.reserve(number_room), value));
    if (!style_.points_whole_doubles && out_.view().ends_with(".0")) out_.truncate(out_.size() - 2);
  }

  /// A value of an SQL type that JSON lacks.
  void print_opaque(ByteReader& value) {
    const FieldType type{value.u8()};
    const std::string_view bytes = overlap_.claim(counted_bytes(value));
    switch (type) {
      case FieldType::decimal: print_decimal(ByteReader(bytes)); break;
      case FieldType::date:
      case FieldType::time:
      case FieldType::datetime:
      case FieldType::timestamp: print_time(type, ByteReader(bytes).u64()); break;
      default:
        // MySQL 8 prints one type of binary string as it is, even where that is not JSON.
        if (type == FieldType::var_string && style_.prints_var_strings) {
          append_document_string(bytes, false, out_);
        } else {
          append_binary_string(type, bytes, out_);
        }
    }
  }

  void print_decimal(ByteReader value) {
    const uint8_t precision = value.u8();
    const uint8_t scale = value.u8();
    const char* const stored = value.bytes(decimal_size(precision, scale)).data();
    out_.commit(write_decimal(out_.reserve(decimal_room(precision)), stored, precision, scale));
  }

  void print_time(FieldType type, uint64_t packed) {
    put('"');
    char* const room = out_.reserve(time_room);
    if (type == FieldType::time) {
      out_.commit(write_duration(room, unpack_time(static_cast<int64_t>(packed)), max_time_scale));
    } else if (type == FieldType::date) {
      out_.commit(write_date(room, unpack_datetime(packed)));
    } else {
      out_.commit(write_datetime(room, unpack_datetime(packed), ' ', max_time_scale));
    }
    put('"');
  }

  OverlapCheck overlap_;
  JsonStyle style_;
  Buffer& out_;
};

}  // namespace

void append_binary_json(std::string_view stored, Buffer& out, JsonStyle style) {
  const auto [tag, value] = json_root(stored);
  DocumentPrinter(stored.size(), style, out).print(tag, value, 0);
}

void append_document_string(std::string_view bytes, bool is_key, Buffer& out) {
  if (is_padded_ascii(bytes) || is_valid_utf8(bytes)) [[likely]] {
    append_json_string(bytes, out);
  } else if (is_key || is_utf8_but_for_surrogates(bytes)) {
    out.append(json_string(bytes));
  } else {
    append_binary_string(FieldType::var_string, bytes, out);
  }
}

}  // namespace millrace
