#include "transforms/expression/comparisons.h"

namespace millrace {
namespace {

bool is_literal(const Term& term) {
  return term.kind == TermKind::boolean || term.kind == TermKind::number || term.kind == TermKind::text;
}

void collect(const Term& term, std::vector<Comparison>& found) {
  for (const Term& operand : term.operands) collect(operand, found);
  if (term.kind < TermKind::equal || term.kind > TermKind::greater_or_equal) return;
  for (const size_t side : {0, 1}) {
    const Term& other = term.operands[1 - side];
    if (term.operands[side].is_column() && is_literal(other))
      found.push_back({term.operands[side].text, &other, term.kind <= TermKind::unequal});
  }
}

}  // namespace

std::string Comparison::correction(const Column& typed) const {
  constexpr size_t date_length = 10;
  if (typed.untyped || typed.type == ColumnType::json || typed.type == ColumnType::set) return {};
  const bool is_moment = typed.type == ColumnType::datetime || typed.type == ColumnType::timestamp;
  if (is_moment && literal->kind == TermKind::text && literal->text.find(' ') == date_length)
    return R"(write a T between the date and the time, as in "2027-01-02T10:00:00")";
  if (!of_equality) return {};
  if (typed.type <= ColumnType::float64)
    return literal->kind == TermKind::number ? "" : "write a number without quotes, and 1 or 0 for true or false";
  return literal->kind == TermKind::text ? "" : "write the value in double quotes";
}

std::vector<Comparison> comparisons_in(const Term& term) {
  std::vector<Comparison> found;
  collect(term, found);
  return found;
}

}  // namespace millrace
