#include "codecs/ddl/column_parser.h"

#include <algorithm>
#include <array>
#include <utility>

#include "codecs/ddl/key_parser.h"
#include "codecs/ddl/names.h"
#include "codecs/ddl/type_parser.h"
#include "model/text.h"

namespace millrace {
namespace {

constexpr std::string_view clock_words = "current_timestamp now localtime localtimestamp";

bool starts_with_digit(const Token& token) {
  return token.kind == TokenKind::word && token.text.front() >= '0' && token.text.front() <= '9';
}

/// Such as the `_utf8mb4` or `x` before a string.
bool is_introducer(const Token& token) {
  return (token.kind == TokenKind::word && token.text.starts_with('_')) || is_any(token, "x b n date time timestamp");
}

bool is_constant(const Token& token) {
  if (token.kind != TokenKind::word) return token.kind != TokenKind::quoted_name;
  return starts_with_digit(token) || token.text.starts_with("_utf8") ||
         is_any(token, "null true false x b _latin1 _binary _ascii json_array json_object");
}

/// Spelled so that a statement and the server's print of it mostly agree.
std::string comparable_text(const Tokens& tokens, const std::vector<Token>& expression) {
  std::string text;
  for (size_t i = 0; i < expression.size(); ++i) {
    const Token& token = expression[i];
    if (token.kind == TokenKind::string) {
      text += '\'' + tokens.to_utf8(token.text) + '\'';
    } else if (!token.text.starts_with('_') || i + 1 == expression.size() ||
               expression[i + 1].kind != TokenKind::string) {
      text += lower_case(tokens.to_utf8(token.text));
    }
  }
  const size_t brackets = std::min(text.find_first_not_of('('), text.size() - 1 - text.find_last_not_of(')'));
  return brackets * 2 < text.size() ? text.substr(brackets, text.size() - 2 * brackets) : "()";
}

/// Skips a literal, a call or an expression in brackets, and returns whether its value may differ between rows.
bool skip_value(Tokens& tokens) {
  if (tokens.at("(")) return !std::ranges::all_of(tokens.take_group(), is_constant);
  while (tokens.accept_any("+ - .")) {
  }
  if (is_introducer(tokens.peek()) && (tokens.peek(1).kind == TokenKind::string || starts_with_digit(tokens.peek(1)))) {
    tokens.take();
  }
  const Token first = tokens.take();
  while (tokens.peek().kind == TokenKind::string || tokens.at_any(". + -") || starts_with_digit(tokens.peek())) {
    tokens.take();
  }
  if (tokens.at("(")) tokens.take_group();
  return !is_constant(first);
}

class ColumnParser {
 public:
  ColumnParser(Tokens& tokens, const TableName& table, TableEdit& edit) : tokens_(tokens), table_(table), edit_(edit) {}

  ColumnSpec parse() {
    column_.name = tokens_.name();
    if (tokens_.at("serial")) {
      column_.is_unsigned = true;
      make_serial();
    }
    parse_type(tokens_, spec_);
    while (!tokens_.at_element_end()) {
      if (!type_attribute() && !value_attribute() && !key_attribute() && !place() && !idle_attribute()) {
        tokens_.fail("an attribute of column " + column_.name);
      }
    }
    finish();
    return std::move(spec_);
  }

 private:
  bool type_attribute() {
    if (tokens_.accept("unsigned")) {
      column_.is_unsigned = true;
    } else if (tokens_.accept("zerofill")) {
      column_.is_unsigned = column_.zerofill = true;
    } else if (tokens_.accept("binary")) {
      spec_.binary_collation = true;
    } else if (tokens_.accept("ascii")) {
      spec_.charset.charset = "latin1";
    } else if (tokens_.accept("unicode")) {
      spec_.charset.charset = "ucs2";
    } else if (tokens_.accept("byte")) {
      spec_.charset.charset = "binary";
    } else {
      return parse_charset_clause(tokens_, spec_.charset);
    }
    return true;
  }

  bool value_attribute() {
    if (tokens_.accept("not null")) {
      nullable_ = false;
    } else if (tokens_.accept("null")) {
      nullable_ = true;
    } else if (tokens_.accept("default")) {
      has_default_ = true;
      read_default();
    } else if (tokens_.accept("on update")) {
      has_default_ = true;
      if (!tokens_.at_any(clock_words)) tokens_.fail("CURRENT_TIMESTAMP");
      wording_.on_update = parse_default(tokens_);
    } else if (tokens_.accept("auto_increment")) {
      column_.auto_increment = true;
      nullable_ = false;
    } else if (tokens_.accept("serial default value")) {
      make_serial();
    } else if (tokens_.accept("generated always as") || tokens_.accept("as")) {
      if (!tokens_.at("(")) tokens_.fail("an expression");
      const std::vector<Token> expression = tokens_.take_group();
      column_.generated_from = comparable_text(tokens_, expression);
      wording_.generated = tokens_.transcript(expression);
    } else if (tokens_.at_any("visible invisible")) {
      column_.invisible = is_any(tokens_.take(), "invisible");
    } else if (tokens_.accept("check")) {
      read_check();
    } else {
      return false;
    }
    return true;
  }

  void read_default() {
    std::vector<Token> value = tokens_.taken_by([&] { column_.varying_default = skip_value(tokens_); });
    if (column_.type == ColumnType::timestamp && !column_.varying_default) tokens_.move_to_utc(value.back());
    const bool raw =
        is_bytes(column_.type) && value.size() == 1 && value[0].kind == TokenKind::string && !is_ascii(value[0].text);
    wording_.default_value = raw ? "X'" + hex_of(value[0].text) + '\'' : tokens_.transcript(value);
    if (value.size() == 1 && is_any(value[0], "null")) wording_.default_value.clear();
  }

  void read_check() {
    if (!tokens_.dialect().mariadb) {
      parse_check(tokens_, std::exchange(constraint_, {}), edit_);
      return;
    }
    const std::vector<Token> condition = tokens_.take_group();
    column_.checked_as_json = comparable_text(tokens_, condition) == "json_valid(" + lower_case(column_.name) + ')';
    wording_.check = column_.checked_as_json ? "" : tokens_.transcript(condition);
  }

  bool key_attribute() {
    if (tokens_.accept("primary key") || tokens_.accept("key")) {
      primary_ = true;
    } else if (tokens_.accept("unique key") || tokens_.accept("unique")) {
      unique_ = true;
    } else if (tokens_.accept("constraint")) {
      if (!tokens_.at_any("check references")) constraint_ = tokens_.name();
    } else if (tokens_.accept("references")) {
      // MySQL before 9.0 reads such a key and ignores it.
      TableEdit ignored;
      parse_reference(tokens_, table_, {constraint_, {column_.name}}, constraint_,
                      tokens_.dialect().version >= 90000 ? edit_ : ignored);
    } else {
      return false;
    }
    return true;
  }

  bool place() {
    if (tokens_.accept("after")) {
      spec_.after = tokens_.name();
    } else if (tokens_.accept("first")) {
      spec_.first = true;
    } else {
      return false;
    }
    return true;
  }

  /// Those that change neither how a value is logged nor what it means.
  bool idle_attribute() {
    if (tokens_.at_any("comment column_format storage srid engine_attribute secondary_engine_attribute "
                       "ref_system_id")) {
      const Token attribute = tokens_.take();
      tokens_.accept("=");
      const std::string value = tokens_.transcript(tokens_.take_group());
      if (is_any(attribute, "comment")) wording_.comment = value;
      if (is_any(attribute, "srid")) wording_.srid = value;
      return true;
    }
    wording_.stored = wording_.stored || tokens_.at_any("stored persistent");
    return tokens_.accept_any("signed virtual stored persistent enforced") || tokens_.accept("not enforced") ||
           tokens_.accept("not secondary");
  }

  void make_serial() {
    column_.auto_increment = unique_ = true;
    nullable_ = false;
  }

  void finish() {
    const bool old_timestamp = column_.type == ColumnType::timestamp && column_.generated_from.empty() &&
                               !tokens_.statement().explicit_defaults_for_timestamp;
    column_.nullable = !primary_ && nullable_.value_or(!old_timestamp);
    spec_.may_default_to_now = old_timestamp && !column_.nullable && !has_default_;
    if (old_timestamp && !column_.nullable && wording_.default_value.empty()) {
      wording_.default_value = "'0000-00-00 00:00:00'";
    }
    // The server prints COLLATE alone for a collation that the column has from its table.
    wording_.own_collation = !spec_.charset.charset.empty() || spec_.binary_collation ||
                             (!spec_.charset.empty() && !looks_printed_by_server(tokens_.statement().sql));
    if (column_.type == ColumnType::year) column_.is_unsigned = column_.zerofill = false;
    if (is_integer(column_.type)) settle_display_width();
    if (primary_) edit_.indexes.push_back({"PRIMARY", IndexKind::primary, {{column_.name}}});
    if (unique_) edit_.indexes.push_back({"", IndexKind::unique, {{column_.name}}});
  }

  void settle_display_width() {
    static constexpr std::array usual_widths{"(3)", "(5)", "(8)", "(10)", "(20)"};
    std::string& width = column_.display_width;
    const bool boolean = column_.type == ColumnType::tinyint && width == "(1)" && !column_.is_unsigned;
    if (!column_.zerofill && !boolean) wording_.width = std::exchange(width, {});
    if (column_.zerofill && width.empty()) width = usual_widths.at(static_cast<size_t>(column_.type));
  }

  Tokens& tokens_;
  const TableName& table_;
  TableEdit& edit_;
  ColumnSpec spec_;
  ColumnDefinition& column_ = spec_.column;
  ColumnWording& wording_ = column_.wording;
  std::optional<bool> nullable_;
  std::string constraint_;
  bool has_default_ = false;
  bool primary_ = false;
  bool unique_ = false;
};

}  // namespace

ColumnSpec& parse_column(Tokens& tokens, const TableName& table, TableEdit& edit) {
  return edit.columns.emplace_back(ColumnParser(tokens, table, edit).parse());
}

std::string parse_default(Tokens& tokens) {
  return tokens.transcript(tokens.taken_by([&] { skip_value(tokens); }));
}

bool parse_charset_clause(Tokens& tokens, CharsetChoice& choice) {
  const bool collation = tokens.accept("collate");
  if (!collation && !tokens.accept("character set") && !tokens.accept("charset") && !tokens.accept("char set")) {
    return false;
  }
  tokens.accept("=");
  (collation ? choice.collation : choice.charset) = tokens.setting();
  return true;
}

}  // namespace millrace
