#include "config/hocon/deferred.h"

#include <algorithm>
#include <cctype>

namespace millrace {
namespace {

// Each follows a zero byte. A variable opens with its kind's digit.
constexpr char fallback_mark = ':';
constexpr char closing_mark = '}';

/// Takes the variable that `text` starts with.
TextPiece take_variable(std::string_view& text) {
  TextPiece piece{.kind = static_cast<TextPiece::Kind>(text[1] - '0')};
  const size_t name_end = text.find('\0', 2);
  piece.text = text.substr(2, name_end - 2);
  size_t end = name_end;
  for (size_t depth = 1;; end = text.find('\0', end + 2)) {
    if (text[end + 1] == closing_mark && --depth == 0) break;
    if (text[end + 1] != closing_mark && text[end + 1] != fallback_mark) ++depth;
  }
  if (end != name_end) piece.fallback = text.substr(name_end + 2, end - name_end - 2);
  text.remove_prefix(end + 2);
  return piece;
}

}  // namespace

bool can_defer(std::string_view name) {
  const auto fits = [](unsigned char byte) { return std::isalnum(byte) != 0 || byte == '_'; };
  return name == kept_secret_name ||
         (!name.empty() && std::isdigit(static_cast<unsigned char>(name[0])) == 0 && std::ranges::all_of(name, fits));
}

bool has_deferred(std::string_view text) {
  return text.find('\0') != std::string_view::npos;
}

std::string deferred_text(const TextPiece& piece) {
  if (piece.kind == TextPiece::Kind::literal) return piece.text;
  std::string text = {'\0', static_cast<char>('0' + static_cast<int>(piece.kind))};
  text += piece.text;
  if (piece.fallback) text.append({'\0', fallback_mark}).append(*piece.fallback);
  return text.append({'\0', closing_mark});
}

std::vector<TextPiece> pieces_of(std::string_view text) {
  std::vector<TextPiece> pieces;
  while (!text.empty()) {
    const size_t literal = std::min(text.find('\0'), text.size());
    pieces.push_back(literal == 0 ? take_variable(text) : TextPiece{.text = std::string(text.substr(0, literal))});
    text.remove_prefix(literal);
  }
  return pieces;
}

std::optional<TextPiece> lone_variable(std::string_view text) {
  if (!text.starts_with('\0')) return std::nullopt;
  TextPiece piece = take_variable(text);
  return text.empty() ? std::optional(std::move(piece)) : std::nullopt;
}

const std::string& kept_secret() {
  static const std::string text =
      deferred_text({.kind = TextPiece::Kind::required, .text = std::string(kept_secret_name)});
  return text;
}

}  // namespace millrace
