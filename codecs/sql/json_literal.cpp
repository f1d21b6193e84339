#include "codecs/sql/json_literal.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <vector>

#include "codecs/binlog/field_type.h"
#include "codecs/binlog/stored_json.h"
#include "codecs/formats/binary_json.h"
#include "codecs/sql/literals.h"
#include "codecs/text/number_text.h"
#include "model/text.h"

namespace millrace {
namespace {

/// The SQL type of each scalar of a document, in the order in which they are printed. `json` is for JSON's own types.
using ScalarTypes = std::vector<FieldType>;

void list_types(JsonTag tag, ByteReader value, ScalarTypes& types);

template <size_t Width>
void list_members(bool is_object, ByteReader value, ScalarTypes& types) {
  JsonContainer<Width> container(is_object, value);
  for (uint64_t i = 0; i < container.count(); ++i) {
    const auto [tag, child] = container.next_value();
    list_types(tag, child, types);
  }
}

/// Only for a document that has been printed, and so is known to be sound.
void list_types(JsonTag tag, ByteReader value, ScalarTypes& types) {
  switch (tag) {
    case JsonTag::small_object:
    case JsonTag::small_array: list_members<2>(tag == JsonTag::small_object, value, types); break;
    case JsonTag::large_object:
    case JsonTag::large_array: list_members<4>(tag == JsonTag::large_object, value, types); break;
    default: types.push_back(tag == JsonTag::opaque ? FieldType{value.u8()} : FieldType::json);
  }
}

bool ends_word(char c) {
  return c == ',' || c == ':' || c == '}' || c == ']' || c == '{' || c == '[' || static_cast<uint8_t>(c) <= ' ';
}

/// Takes a string with its quotes, a number, a word or one other character.
std::string_view take_token(std::string_view& text) {
  size_t end = 1;
  if (text[0] == '"') {
    while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
    ++end;
  } else {
    end = std::max<size_t>(1, std::ranges::find_if(text, ends_word) - text.begin());
  }
  const std::string_view token = text.substr(0, end);
  text.remove_prefix(token.size());
  return token;
}

bool is_number(std::string_view token) {
  return token[0] == '-' || (token[0] >= '0' && token[0] <= '9');
}

/// The server's parser is exact for integers, and for up to 15 digits without an exponent.
bool reads_back(std::string_view number) {
  if (number.find_first_of("eE") != std::string_view::npos) return false;
  if (number.find('.') == std::string_view::npos)
    return parse_number<int64_t>(number) || parse_number<uint64_t>(number);
  return number.size() <= 16 && (!number.ends_with('0') || number.ends_with(".0"));
}

bool reads_back_whole(std::string_view text) {
  while (!text.empty()) {
    const std::string_view token = take_token(text);
    if (is_number(token) && !reads_back(token)) return false;
  }
  return true;
}

void append_cast(std::string_view text, std::string_view type, Buffer& out) {
  out.append("CAST(");
  append_sql_text(text, out);
  out.append(" AS ");
  out.append(type);
  out.append(")");
}

void append_number(std::string_view number, bool is_decimal, Buffer& out) {
  constexpr size_t most_digits = 65;
  constexpr size_t largest_scale = 30;
  double value = 0;
  const bool fits = std::from_chars(number.begin(), number.end(), value).ec == std::errc();
  std::array<char, number_room> room{};
  const bool printed_double =
      fits && std::string_view(room.data(), write_document_double(room.data(), value)) == number;
  const size_t scale = number.size() - std::min(number.find('.'), number.size() - 1) - 1;
  const size_t digits = number.size() - (scale > 0 ? 1 : 0) - (number[0] == '-' ? 1 : 0);
  const bool plain = number.find_first_of("eE") == std::string_view::npos;
  if (plain && (is_decimal || !printed_double) && digits <= most_digits && scale <= largest_scale) {
    append_cast(number, fmt::format("DECIMAL({},{})", digits, scale), out);
  } else if (fits) {
    append_sql_double(value, out);
  } else {
    append_cast(number, "JSON", out);
  }
}

/// From 32 hours on, the server drops hours as it puts a TIME into a document. A string at least prints the same.
bool enters_document_unchanged(std::string_view time) {
  return std::abs(parse_number<int>(time.substr(0, time.find(':'))).value_or(0)) < 32;
}

void append_scalar(std::string_view token, FieldType type, Buffer& out) {
  const std::string_view unquoted = token.substr(1, token.size() - 2);
  if (type == FieldType::date) {
    append_cast(unquoted, "DATE", out);
  } else if (type == FieldType::time && enters_document_unchanged(unquoted)) {
    append_cast(unquoted, "TIME(6)", out);
  } else if (type == FieldType::datetime || type == FieldType::timestamp) {
    append_cast(unquoted, "DATETIME(6)", out);
  } else if (is_number(token) && (type == FieldType::decimal || !reads_back(token))) {
    append_number(token, type == FieldType::decimal, out);
  } else {
    append_cast(token, "JSON", out);
  }
}

void append_built(std::string_view text, const ScalarTypes& types, Buffer& out) {
  out.append("CAST(");
  for (size_t scalars = 0; !(text = trimmed(text)).empty();) {
    const std::string_view token = take_token(text);
    if (token == "{" || token == "[") {
      out.append(token == "{" ? "JSON_OBJECT(" : "JSON_ARRAY(");
    } else if (token == "}" || token == "]") {
      out.append(")");
    } else if (token == "," || token == ":") {
      out.append(",");
    } else if (trimmed(text).starts_with(':')) {
      out.append("JSON_UNQUOTE(");
      append_sql_text(token, out);
      out.append(")");
    } else {
      append_scalar(token, scalars < types.size() ? types[scalars++] : FieldType::json, out);
    }
  }
  out.append(" AS JSON)");
}

}  // namespace

void append_sql_stored_json(std::string_view stored, Buffer& out) {
  with_printed_json(stored, {}, [&](std::string_view text) {
    with_scratch<ScalarTypes>(stored.size(), [&](ScalarTypes& types) {
      types.clear();
      const auto [tag, value] = json_root(stored);
      list_types(tag, value, types);
      if (std::ranges::all_of(types, [](FieldType type) { return type == FieldType::json; })) {
        append_sql_json(text, out);
      } else {
        append_built(text, types, out);
      }
    });
  });
}

void append_sql_json(std::string_view text, Buffer& out) {
  if (reads_back_whole(text)) {
    append_sql_text(text, out);
  } else {
    append_built(text, {}, out);
  }
}

}  // namespace millrace
