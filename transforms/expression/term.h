#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace re2 {
class RE2;
}

namespace millrace {

enum class TermKind : uint8_t {
  // Literals.
  null,
  boolean,
  number,
  text,
  // Functions.
  row,
  metadata,
  content,
  errored,
  batch_size,
  batch_index,
  // Fields and methods, whose first operand is what they are called on.
  field,
  contains,
  length,
  has_prefix,
  has_suffix,
  re_match,
  catch_error,
  // Operators.
  logical_not,
  multiply,
  divide,
  remainder,
  fallback,
  add,
  subtract,
  equal,
  unequal,
  less,
  less_or_equal,
  greater,
  greater_or_equal,
  logical_and,
  logical_or,
};

/// A node of a parsed expression.
struct Term {
  TermKind kind = TermKind::null;
  /// A text, a field's name, or an operator or a call as it is spelled.
  std::string text;
  /// Wide enough for every 64-bit integer. Also a boolean.
  long double number = 0;
  std::shared_ptr<const re2::RE2> pattern;
  std::vector<Term> operands;
  /// No other term of the expression has the same. They count from 0.
  size_t serial = 0;

  /// Whether it is `this.name`.
  [[nodiscard]] bool is_column() const { return kind == TermKind::field && operands[0].kind == TermKind::row; }
};

}  // namespace millrace
