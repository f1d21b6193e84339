#pragma once

#include <deque>
#include <functional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "codecs/binlog/logged_statement.h"
#include "codecs/ddl/dialect.h"
#include "codecs/ddl/lexer.h"
#include "model/table.h"

namespace millrace {

/// DDL that cannot be read, or does not fit the definition that it changes. The text quotes no string of it.
class DdlError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A table's name in a statement.
struct Mention {
  TableName name;
  size_t begin;
  size_t end;
  bool qualified;
};

/// A parser's place in a statement. A `phrase` is keywords or symbols in lower case with spaces between them, and
/// `choices` are such keywords of which any one will do. Whatever expects something throws DdlError.
class Tokens {
 public:
  /// Both must outlive it.
  Tokens(const LoggedStatement& statement, const Dialect& dialect);

  const Token& peek(size_t ahead = 0);
  Token take();
  [[nodiscard]] bool at(std::string_view phrase);
  [[nodiscard]] bool at_any(std::string_view choices);
  bool accept(std::string_view phrase);
  bool accept_any(std::string_view choices);
  void expect(std::string_view phrase);
  [[nodiscard]] bool at_name();
  [[nodiscard]] bool at_end();
  /// At a comma, a closing bracket or the end.
  [[nodiscard]] bool at_item_end();
  /// The same, or at a clause about partitioning, which needs no comma before it.
  [[nodiscard]] bool at_element_end();

  /// In UTF-8.
  std::string name();
  /// A name or a string, in lower case.
  std::string setting();
  std::string database_name();
  TableName table_name();
  /// Names between brackets.
  std::vector<std::string> name_list();
  uint32_t number();

  /// Takes one token, or all up to the matching bracket.
  std::vector<Token> take_group();
  void skip_item();
  /// MariaDB's WAIT n or NOWAIT.
  void skip_lock_wait();
  /// Open brackets among the tokens taken.
  [[nodiscard]] int depth() const { return depth_; }

  /// The tokens that `read` takes.
  std::vector<Token> taken_by(const std::function<void()>& read);
  /// Tokens as a definition keeps SQL.
  [[nodiscard]] std::string transcript(std::span<const Token> tokens) const;
  /// Makes a string that is a time in the session's zone mean the same in UTC.
  void move_to_utc(Token& time) const;
  /// Every `table_name` so far.
  std::vector<Mention>& mentions() { return mentions_; }

  [[noreturn]] void fail(std::string_view expected);
  [[nodiscard]] std::string to_utf8(std::string_view text) const;
  [[nodiscard]] const LoggedStatement& statement() const { return *statement_; }
  [[nodiscard]] const Dialect& dialect() const { return *dialect_; }

 private:
  size_t match(std::string_view phrase);
  [[nodiscard]] std::string literal(const Token& string, std::string_view introducer) const;

  const LoggedStatement* statement_;
  const Dialect* dialect_;
  /// Empty where the text needs no converting.
  std::string charset_;
  Lexer lexer_;
  std::deque<Token> ahead_;
  int depth_ = 0;
  size_t taken_end_ = 0;
  std::vector<Token> recorded_;
  bool recording_ = false;
  std::vector<Mention> mentions_;
};

/// Whether the token is a keyword or symbol among `choices`.
bool is_any(const Token& token, std::string_view choices);

/// Whether it is laid out as the server prints a CREATE TABLE, which it also logs in place of some statements.
bool looks_printed_by_server(std::string_view sql);

/// The whole statement in UTF-8.
std::string text_of(const LoggedStatement& statement, const Dialect& dialect);

}  // namespace millrace
