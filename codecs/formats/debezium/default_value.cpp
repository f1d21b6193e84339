#include "codecs/formats/debezium/default_value.h"

#include <algorithm>

#include "codecs/binlog/cells.h"
#include "codecs/ddl/lexer.h"
#include "codecs/ddl/type_parser.h"
#include "codecs/messages/typed_cell.h"
#include "codecs/text/unicode.h"
#include "model/padded_copy.h"
#include "model/text.h"

namespace millrace {
namespace {

struct Constant {
  std::string text;
  /// It was written in hex or bits.
  bool is_bytes = false;
};

std::optional<Constant> from_digits(std::string_view digits, bool hex) {
  std::optional<std::string> bytes = bytes_of_digits(std::string(digits), hex);
  return bytes ? std::optional(Constant{std::move(*bytes), true}) : std::nullopt;
}

std::optional<Constant> constant_in(const std::string& sql) {
  Lexer lexer(sql, {});
  Token token = lexer.next();
  if (token.kind == TokenKind::word && token.text.starts_with('_')) token = lexer.next();
  if (token.kind == TokenKind::string) return Constant{token.text};
  const std::string word = lower_case(token.text);
  if (word == "true" || word == "false") return Constant{word == "true" ? "1" : "0"};
  if (word == "x" || word == "b") return from_digits(lexer.next().text, word == "x");
  if (word.starts_with("0x") || word.starts_with("0b")) return from_digits(word.substr(2), word[1] == 'x');
  // As in DATE '2027-01-02'.
  if (const Token next = lexer.next(); next.kind == TokenKind::string) return Constant{next.text};
  return Constant{sql.substr(sql.starts_with('+') ? 1 : 0)};
}

}  // namespace

std::optional<Cell> default_cell(const ColumnDefinition& column, Arena& arena) {
  std::optional<Constant> constant = column.varying_default ? std::nullopt : constant_in(column.wording.default_value);
  if (!constant) return std::nullopt;
  std::string& text = constant->text;
  if (column.type == ColumnType::fixed_bytes) text.resize(std::max<size_t>(text.size(), column.length));
  if (constant->is_bytes && column.type <= ColumnType::float64) {
    uint64_t number = 0;
    for (const char byte : text) number = number << 8 | static_cast<uint8_t>(byte);
    text = std::to_string(number);
  }
  if (!is_bytes(column.type)) text = valid_utf8(text);

  Cell cell{};
  set_bytes(cell, is_bytes(column.type) ? CellKind::binary : CellKind::text, copy_into(arena, text));
  return typed_cell(cell, {.untyped = true}, column, arena);
}

}  // namespace millrace
