#include "config/hocon/lexer.h"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "codecs/text/unicode.h"
#include "model/text.h"

namespace millrace {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view reserved_characters = "$\"{}[]:=,+#`^?!@*&\\";
constexpr std::array wide_spaces = {"\u00A0"sv, "\u1680"sv, "\u2000"sv, "\u2001"sv, "\u2002"sv, "\u2003"sv, "\u2004"sv,
                                    "\u2005"sv, "\u2006"sv, "\u2007"sv, "\u2008"sv, "\u2009"sv, "\u200A"sv, "\u200B"sv,
                                    "\u2028"sv, "\u2029"sv, "\u202F"sv, "\u205F"sv, "\u3000"sv, "\uFEFF"sv};
constexpr std::array typographic_quotes = {"“"sv, "”"sv, "„"sv, "‘"sv, "’"sv, "‚"sv, "«"sv, "»"sv, "＂"sv};
constexpr std::array<std::pair<std::string_view, HoconSymbol>, 8> punctuation = {{
    {",", HoconSymbol::comma},
    {"=", HoconSymbol::assign},
    {":", HoconSymbol::assign},
    {"+=", HoconSymbol::append},
    {"{", HoconSymbol::open_object},
    {"}", HoconSymbol::close_object},
    {"[", HoconSymbol::open_list},
    {"]", HoconSymbol::close_list},
}};
constexpr std::string_view straight_quotes_remedy = "use straight double quotes (\")";

std::string in_utf8(char32_t code_point) {
  std::array<char, 4> bytes{};
  return {bytes.data(), write_utf8(bytes.data(), code_point)};
}

std::string with_plain_line_ends(std::string_view text) {
  std::string plain;
  plain.reserve(text.size());
  char previous = 0;
  for (const char byte : text) {
    if (byte != '\n' || previous != '\r') plain += byte == '\r' ? '\n' : byte;
    previous = byte;
  }
  return plain;
}

/// The size of whichever of `characters`, all beyond ASCII, starts `text`; else zero.
size_t leading(std::string_view text, std::span<const std::string_view> characters) {
  if (text.empty() || static_cast<unsigned char>(text[0]) < 0x80) return 0;
  const auto found = std::ranges::find_if(characters, [&](std::string_view one) { return text.starts_with(one); });
  return found == characters.end() ? 0 : found->size();
}

bool starts_comment(std::string_view text) {
  return text.starts_with('#') || text.starts_with("//");
}

bool ends_unquoted(std::string_view rest) {
  return rest.empty() || static_cast<unsigned char>(rest[0]) <= ' ' ||
         reserved_characters.find(rest[0]) != std::string_view::npos || starts_comment(rest) ||
         leading(rest, wide_spaces) > 0;
}

/// Whether `text` is a number up to the sign of its exponent, as "1.5e" is.
bool awaits_exponent(std::string_view text) {
  return text.size() > 1 && text.find_first_not_of("-.0123456789") == text.size() - 1 &&
         (text.back() == 'e' || text.back() == 'E');
}

}  // namespace

HoconLexer::HoconLexer(std::string_view text, const JobOrigin& origin)
    : text_(with_plain_line_ends(text)), rest_(text_), origin_(&origin) {
  origin.require_utf8(text_);
}

HoconToken HoconLexer::next() {
  HoconToken token;
  token.space = take_space();
  token.cuts_in = skip_comment() && token.space.empty();
  token.line = line_;
  token.kind = take_token(token.text);
  return token;
}

std::string HoconLexer::take_space() {
  std::string space;
  for (;;) {
    if (take("\t")) {
      space += '\t';
    } else if (take(" ") || take("\f") || take("\v")) {
      space += ' ';
    } else if (const size_t size = leading(rest_, wide_spaces); size > 0) {
      rest_.remove_prefix(size);
      space += ' ';
    } else {
      return space;
    }
  }
}

bool HoconLexer::skip_comment() {
  if (!starts_comment(rest_)) return false;
  rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size()));
  return true;
}

HoconSymbol HoconLexer::take_token(std::string& text) {
  if (rest_.empty()) return HoconSymbol::end;
  if (take("\n")) {
    ++line_;
    return HoconSymbol::newline;
  }
  if (take("\"")) {
    text = take("\"\"") ? take_triple_quoted() : take_quoted();
    return HoconSymbol::quoted;
  }
  if (take("${")) {
    text = take_reference();
    return HoconSymbol::reference;
  }
  for (const auto& [spelling, kind] : punctuation) {
    if (take(spelling)) return kind;
  }
  text = take_unquoted();
  return text.empty() ? HoconSymbol::reserved : HoconSymbol::unquoted;
}

std::string HoconLexer::take_unquoted() {
  std::string text;
  while (!ends_unquoted(rest_) || (rest_.starts_with('+') && awaits_exponent(text))) {
    if (leading(rest_, typographic_quotes) > 0) {
      origin_->reject(line_, "typographic (curly) quotes do not quote text", straight_quotes_remedy);
    }
    text += rest_[0];
    rest_.remove_prefix(1);
  }
  return text;
}

std::string HoconLexer::take_quoted() {
  std::string text;
  bool typographic = false;
  while (!take("\"")) {
    if (rest_.empty() || rest_[0] == '\n') {
      if (typographic) {
        origin_->reject(line_, "typographic (curly) quotes do not close quoted text", straight_quotes_remedy);
      }
      origin_->reject(line_, "quoted text is not closed on its line",
                      R"(add the closing quote; inside quotes, write a quote as \" and a backslash as \\)");
    }
    if (take("\\")) {
      text += take_escape();
    } else {
      typographic = typographic || leading(rest_, typographic_quotes) > 0;
      text += rest_[0];
      rest_.remove_prefix(1);
    }
  }
  return text;
}

std::string HoconLexer::take_triple_quoted() {
  size_t end = rest_.find(R"(""")");
  if (end == std::string_view::npos) origin_->reject(line_, "triple quotes are never closed", R"(add the closing """)");
  // Of a longer run of quotes, the last three close.
  end = std::min(rest_.find_first_not_of('"', end), rest_.size()) - 3;
  std::string text(rest_.substr(0, end));
  rest_.remove_prefix(end + 3);
  line_ += static_cast<LineNumber>(std::ranges::count(text, '\n'));
  return text;
}

std::string HoconLexer::take_escape() {
  constexpr std::string_view letters = "\"\\/bfnrt";
  constexpr std::string_view meanings = "\"\\/\b\f\n\r\t";
  for (size_t i = 0; i < letters.size(); ++i) {
    if (take(letters.substr(i, 1))) return {meanings[i]};
  }
  const auto is_high = [](char32_t unit) { return unit >= 0xD800 && unit < 0xDC00; };
  const auto is_low = [](char32_t unit) { return unit >= 0xDC00 && unit < 0xE000; };
  const char32_t unit = take_code_unit();
  if (unit == 0) origin_->reject(line_, "text cannot hold the character zero", "remove that escape");
  if (!is_high(unit) && !is_low(unit)) return in_utf8(unit);
  const char32_t low = is_high(unit) && take("\\") ? take_code_unit() : 0;
  if (!is_low(low)) origin_->reject(line_, "an escape is half of a surrogate pair", "write the character itself");
  return in_utf8(0x10000 + ((unit - 0xD800) << 10) + (low - 0xDC00));
}

char32_t HoconLexer::take_code_unit() {
  constexpr size_t digits = 4;
  const bool whole = take("u") && rest_.size() >= digits;
  const auto unit = whole ? parse_number<uint16_t>(rest_.substr(0, digits), 16) : std::nullopt;
  if (!unit) {
    origin_->reject(line_, "a backslash in quoted text starts no known escape",
                    R"(write a backslash as \\, or put the text in triple quotes)");
  }
  rest_.remove_prefix(digits);
  return *unit;
}

std::string HoconLexer::take_reference() {
  const size_t end = rest_.find_first_of("}\n");
  if (end == std::string_view::npos || rest_[end] != '}') {
    origin_->reject(line_, "a substitution is not closed on its line",
                    "write it as ${NAME}, or put the value in double quotes");
  }
  std::string text(rest_.substr(0, end));
  rest_.remove_prefix(end + 1);
  return text;
}

bool HoconLexer::take(std::string_view expected) {
  if (!rest_.starts_with(expected)) return false;
  rest_.remove_prefix(expected.size());
  return true;
}

}  // namespace millrace
