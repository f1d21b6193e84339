#include "codecs/ddl/tokens.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "codecs/ddl/names.h"
#include "codecs/text/sql_text.h"
#include "codecs/text/unicode.h"
#include "model/text.h"

namespace millrace {
namespace {

std::string_view take_first_word(std::string_view& words) {
  const std::string_view first = words.substr(0, words.find(' '));
  words.remove_prefix(std::min(first.size() + 1, words.size()));
  return first;
}

bool spells(const Token& token, std::string_view word) {
  return (token.kind == TokenKind::word || token.kind == TokenKind::symbol) &&
         std::ranges::equal(token.text, word, {}, ascii_lower);
}

/// The server writes such statements in UTF-8, yet labels them with the client's character set.
bool was_rewritten(const LoggedStatement& statement) {
  return looks_printed_by_server(statement.sql) &&
         (statement.inside_transaction || statement.sql.ends_with("START TRANSACTION") ||
          statement.sql.find("my_row_id") != std::string::npos);
}

std::string charset_of(const LoggedStatement& statement, const Dialect& dialect) {
  if (statement.client_collation == 0 || is_ascii(statement.sql)) return "";
  const std::string& charset = dialect.charsets->collation(statement.client_collation).charset;
  return charset == "binary" || was_rewritten(statement) ? "utf8mb4" : charset;
}

}  // namespace

bool is_any(const Token& token, std::string_view choices) {
  while (!choices.empty()) {
    if (spells(token, take_first_word(choices))) return true;
  }
  return false;
}

bool looks_printed_by_server(std::string_view sql) {
  const size_t line_end = sql.find('\n');
  if (!sql.starts_with("CREATE ") || line_end == std::string_view::npos) return false;
  const std::string_view seam = sql.substr(line_end - 3);
  return seam.starts_with("` (\n  `") || seam.starts_with("\" (\n  \"");
}

std::string text_of(const LoggedStatement& statement, const Dialect& dialect) {
  return Tokens(statement, dialect).to_utf8(statement.sql);
}

Tokens::Tokens(const LoggedStatement& statement, const Dialect& dialect)
    : statement_(&statement),
      dialect_(&dialect),
      charset_(charset_of(statement, dialect)),
      lexer_(statement.sql, {statement.sql_mode, charset_, dialect.mariadb}) {}

const Token& Tokens::peek(size_t ahead) {
  while (ahead_.size() <= ahead) ahead_.push_back(lexer_.next());
  return ahead_[ahead];
}

Token Tokens::take() {
  if (spells(peek(), "(")) ++depth_;
  if (spells(peek(), ")")) --depth_;
  Token token = std::move(ahead_.front());
  ahead_.pop_front();
  taken_end_ = token.end;
  if (recording_) recorded_.push_back(token);
  return token;
}

size_t Tokens::match(std::string_view phrase) {
  size_t count = 0;
  while (!phrase.empty()) {
    if (!spells(peek(count++), take_first_word(phrase))) return 0;
  }
  return count;
}

bool Tokens::at(std::string_view phrase) {
  return match(phrase) != 0;
}

bool Tokens::at_any(std::string_view choices) {
  return is_any(peek(), choices);
}

bool Tokens::accept(std::string_view phrase) {
  const size_t count = match(phrase);
  for (size_t i = 0; i < count; ++i) take();
  return count != 0;
}

bool Tokens::accept_any(std::string_view choices) {
  const bool found = at_any(choices);
  if (found) take();
  return found;
}

void Tokens::expect(std::string_view phrase) {
  if (!accept(phrase)) fail(fmt::format("'{}'", phrase));
}

bool Tokens::at_name() {
  return peek().kind == TokenKind::word || peek().kind == TokenKind::quoted_name;
}

bool Tokens::at_end() {
  return peek().kind == TokenKind::end || at(";");
}

bool Tokens::at_item_end() {
  return at_end() || at_any(", )");
}

bool Tokens::at_element_end() {
  return at_item_end() || at("partition by") || at("remove partitioning");
}

std::string Tokens::name() {
  if (!at_name()) fail("a name");
  return to_utf8(take().text);
}

std::string Tokens::setting() {
  return lower_case(peek().kind == TokenKind::string ? to_utf8(take().text) : name());
}

std::string Tokens::database_name() {
  return dialect_->lower_case_names ? folded_name(name()) : name();
}

TableName Tokens::table_name() {
  const size_t begin = peek().begin;
  accept(".");
  TableName result{statement_->database, name()};
  const bool qualified = accept(".");
  if (qualified) result = {result.table, name()};
  if (dialect_->lower_case_names) result = {folded_name(result.database), folded_name(result.table)};
  mentions_.push_back({result, begin, taken_end_, qualified});
  return result;
}

std::vector<std::string> Tokens::name_list() {
  expect("(");
  std::vector<std::string> names{name()};
  while (accept(",")) names.push_back(name());
  expect(")");
  return names;
}

uint32_t Tokens::number() {
  const auto value = peek().kind == TokenKind::word ? parse_number<uint32_t>(peek().text) : std::nullopt;
  if (!value) fail("a number");
  take();
  return *value;
}

std::vector<Token> Tokens::take_group() {
  const int outside = depth_;
  std::vector<Token> group{take()};
  while (depth_ > outside && !at_end()) group.push_back(take());
  return group;
}

void Tokens::skip_item() {
  while (!at_item_end()) take_group();
}

void Tokens::skip_lock_wait() {
  if (accept("wait")) take();
  accept("nowait");
}

std::vector<Token> Tokens::taken_by(const std::function<void()>& read) {
  recorded_.clear();
  recording_ = true;
  read();
  recording_ = false;
  return std::exchange(recorded_, {});
}

/// The bytes after an introducer are not converted.
std::string Tokens::literal(const Token& string, std::string_view introducer) const {
  const bool unicode = introducer.empty() ? charset_.empty() || charset_.starts_with("utf8")
                                          : lower_case(introducer).starts_with("_utf8");
  if (is_ascii(string.text) || (unicode && is_valid_utf8(string.text))) return quote_text(string.text);
  return unicode || !introducer.empty() ? " X'" + hex_of(string.text) + '\'' : quote_text(to_utf8(string.text));
}

std::string Tokens::transcript(std::span<const Token> tokens) const {
  const bool pipes_mean_or = !has_mode(statement_->sql_mode, SqlMode::pipes_as_concat);
  std::string text;
  for (size_t i = 0; i < tokens.size(); ++i) {
    const Token& token = tokens[i];
    const Token* last = i == 0 ? nullptr : &tokens[i - 1];
    // Two dashes would start a comment, and two strings would be one with a quote in it.
    const bool runs_together = last != nullptr && ((spells(*last, "-") && spells(token, "-")) ||
                                                   (last->kind == token.kind && token.kind != TokenKind::symbol));
    if (last != nullptr && (last->end != token.begin || runs_together)) text += ' ';
    if (token.kind == TokenKind::string) {
      const bool introduced = last != nullptr && last->kind == TokenKind::word && last->text.starts_with('_');
      text += literal(token, introduced ? std::string_view(last->text) : "");
    } else if (token.kind == TokenKind::quoted_name) {
      text += quote_name(to_utf8(token.text));
    } else if (pipes_mean_or && spells(token, "|") && i + 1 < tokens.size() && spells(tokens[i + 1], "|")) {
      text += " OR ";
      ++i;
    } else {
      text += to_utf8(token.text);
    }
  }
  return text;
}

void Tokens::move_to_utc(Token& time) const {
  if (time.kind == TokenKind::string && !statement_->time_zone.empty() && dialect_->in_utc) {
    time.text = dialect_->in_utc(time.text, statement_->time_zone);
  }
}

void Tokens::fail(std::string_view expected) {
  constexpr size_t longest_quoted = 64;
  const Token& found = peek();
  if (found.kind == TokenKind::end) throw DdlError(fmt::format("expected {} before the end", expected));
  const bool quotable = found.kind != TokenKind::string && found.text.size() <= longest_quoted;
  throw DdlError(fmt::format("expected {} but found {}", expected, quotable ? to_utf8(found.text) : "other text"));
}

std::string Tokens::to_utf8(std::string_view text) const {
  if (charset_.empty() || is_ascii(text)) return std::string(text);
  return dialect_->charsets->charset(charset_)->to_utf8(text);
}

}  // namespace millrace
