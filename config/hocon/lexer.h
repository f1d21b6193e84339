#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "config/origin.h"

namespace millrace {

enum class HoconSymbol : uint8_t {
  end,
  newline,
  comma,
  assign,  ///< `=` or `:`
  append,  ///< `+=`
  open_object,
  close_object,
  open_list,
  close_list,
  unquoted,
  quoted,     ///< The text has its escapes undone.
  reference,  ///< The text is what stands between `${` and `}`.
  reserved,   ///< A character that only quotes allow.
};

struct HoconToken {
  HoconSymbol kind = HoconSymbol::end;
  LineNumber line = 1;
  std::string text;
  /// The white space before it.
  std::string space;
  /// A line's end whose comment starts right after the token before.
  bool cuts_in = false;
};

/// Splits HOCON text into tokens, dropping comments. Its failures never repeat any of the text.
class HoconLexer {
 public:
  /// Rejects text that is not UTF-8. CRLF and CR count as LF, also inside triple quotes.
  HoconLexer(std::string_view text, const JobOrigin& origin);
  HoconLexer(const HoconLexer&) = delete;
  HoconLexer& operator=(const HoconLexer&) = delete;

  HoconToken next();

 private:
  std::string take_space();
  bool skip_comment();
  HoconSymbol take_token(std::string& text);
  std::string take_unquoted();
  std::string take_quoted();
  std::string take_triple_quoted();
  std::string take_escape();
  char32_t take_code_unit();
  std::string take_reference();
  bool take(std::string_view expected);

  std::string text_;
  std::string_view rest_;
  const JobOrigin* origin_;
  LineNumber line_ = 1;
};

}  // namespace millrace
