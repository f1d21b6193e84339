#include "codecs/formats/json_cells.h"

#include <simdjson.h>

#include <nlohmann/json.hpp>
#include <string>

#include "codecs/binlog/cells.h"
#include "codecs/formats/binary_json.h"
#include "codecs/text/unicode.h"
#include "model/failure.h"
#include "model/padded_copy.h"
#include "model/text.h"

namespace millrace {
namespace {

[[noreturn]] void refuse() {
  throw Failure(Fault::blocked, "the server printed a document that is not JSON", "correct the row on the server");
}

std::string_view minified(std::string_view text, Arena& arena) {
  char* const room = arena.allocate<char>(text.size());
  size_t size = 0;
  if (simdjson::minify(text.data(), text.size(), room, size) != simdjson::SUCCESS) refuse();
  return {room, size};
}

/// Takes what follows a backslash. The server uses `\u` only for control characters.
char take_escape(std::string_view& text) {
  constexpr size_t code_size = 5;
  const std::string_view escape = text.substr(0, text.starts_with('u') ? code_size : 1);
  if (escape.empty()) refuse();
  text.remove_prefix(escape.size());
  if (escape.size() == code_size) return parse_number<char>(escape.substr(1), 16).value_or('?');
  const size_t letter = std::string_view("bfnrt").find(escape);
  return letter == std::string_view::npos ? escape[0] : std::string_view("\b\f\n\r\t")[letter];
}

/// Takes what follows a string's opening quote, and puts the string's bytes in `bytes`.
void take_string(std::string_view& text, Buffer& bytes) {
  bytes.clear();
  while (true) {
    const size_t stop = text.find_first_of("\"\\");
    if (stop == std::string_view::npos) refuse();
    bytes.append(text.substr(0, stop));
    const bool closed = text[stop] == '"';
    text.remove_prefix(stop + 1);
    if (closed) return;
    bytes.append(std::string(1, take_escape(text)));
  }
}

[[gnu::noinline]] std::string_view with_strings_respelled(std::string_view text, Arena& arena) {
  Buffer out;
  Buffer bytes;
  for (size_t quote = text.find('"'); quote != std::string_view::npos; quote = text.find('"')) {
    out.append(text.substr(0, quote));
    text.remove_prefix(quote + 1);
    take_string(text, bytes);
    append_document_string(bytes.view(), text.starts_with(':'), out);
  }
  out.append(text);
  return copy_into(arena, out.view());
}

bool is_json(std::string_view text) {
  static_assert(simd_padding >= simdjson::SIMDJSON_PADDING);
  const auto error = with_scratch<simdjson::dom::parser>(
      text.size(), [&](auto& parser) { return parser.parse(text.data(), text.size(), false).error(); });
  // simdjson takes no integer beyond 64 bits. The other parser does, but it would stop at a zero byte.
  return error == simdjson::SUCCESS ||
         (error == simdjson::NUMBER_ERROR && text.find('\0') == std::string_view::npos && nlohmann::json::accept(text));
}

}  // namespace

void set_printed_json(Cell& cell, std::string_view printed, Arena& arena) {
  std::string_view text = printed.empty() ? copy_into(arena, "null") : minified(printed, arena);
  // The server prints bytes that are not UTF-8 as they are, and 5.7 forgets to escape one control character.
  if (text.find('\x1f') != std::string_view::npos || !is_valid_utf8(text)) text = with_strings_respelled(text, arena);
  set_bytes(cell, CellKind::json_text, text);
}

void set_stored_json(Cell& cell, std::string_view stored, JsonStyle style, Arena& arena) {
  with_printed_json(stored, style,
                    [&](std::string_view text) { set_bytes(cell, CellKind::json_text, copy_into(arena, text)); });
}

void set_json_or_text(Cell& cell, std::string_view text, Arena& arena) {
  if (is_json(text)) {
    set_bytes(cell, CellKind::json_text, minified(text, arena));
  } else {
    set_bytes(cell, CellKind::text, text);
  }
}

}  // namespace millrace
