#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <compare>
#include <utility>

#include "codecs/formats/format.h"
#include "model/plan_cache.h"
#include "model/text.h"
#include "transforms/expression/expression.h"
#include "transforms/expression/term.h"
#include "transforms/expression/value.h"
#include "transforms/images.h"
#include "transforms/json/cell_speller.h"
#include "transforms/json/json_values.h"

namespace millrace {
namespace {

using Type = Value::Type;

constexpr uint32_t no_column = UINT32_MAX;

/// Notes in `columns`, under the serial number of each `this.name`, where the table has that column.
void find_columns(const Term& term, const Table& table, std::vector<uint32_t>& columns) {
  for (const Term& operand : term.operands) find_columns(operand, table, columns);
  if (term.kind != TermKind::field) return;
  if (columns.size() <= term.serial) columns.resize(term.serial + 1, no_column);
  const auto found = std::ranges::find(table.columns, term.text, &Column::name);
  if (found != table.columns.end()) columns[term.serial] = static_cast<uint32_t>(found - table.columns.begin());
}

bool is_ordered(TermKind kind, std::partial_ordering order) {
  if (kind == TermKind::less) return std::is_lt(order);
  if (kind == TermKind::less_or_equal) return std::is_lteq(order);
  return kind == TermKind::greater ? std::is_gt(order) : std::is_gteq(order);
}

bool compares(TermKind kind) {
  return kind >= TermKind::less && kind <= TermKind::greater_or_equal;
}

/// A fraction is rounded as a literal is, so that the two can be equal.
Value rounded(long double number) {
  return Value::of_number(number == std::trunc(number) ? number : static_cast<double>(number));
}

}  // namespace

/// Gives terms their values, for one change at a time.
class Predicate::Evaluator {
 public:
  Evaluator(Expression expression, Unlogged unlogged) : expression_(std::move(expression)), unlogged_(unlogged) {}

  bool holds(const Change& change, const Cell* row, size_t batch_size) {
    change_ = &change;
    row_ = row;
    batch_size_ = batch_size;
    columns_ = &plans_.get(*change.table, [&](const Table& table) {
      std::vector<uint32_t> columns;
      find_columns(expression_.root(), table, columns);
      return columns;
    });
    arena_.clear();
    const Value result = of(expression_.root());
    if (result.type == Type::boolean) return result.number != 0;
    throw Failure(Fault::blocked, why_not_boolean(result),
                  "correct the expression, or give it a default with .catch()");
  }

 private:
  [[nodiscard]] std::string why_not_boolean(const Value& result) const {
    if (result.type != Type::error) return fmt::format("the result is of type {}, not a boolean", result.type_name());
    if (result.text.empty()) return fmt::format("'{}' divides by zero", failed_->text);
    return fmt::format("'{}' cannot take a value of type {}", failed_->text, result.text);
  }

  /// An operand that is an error stays that error.
  Value rejected(const Term& term, const Value& operand) {
    if (operand.type == Type::error) return operand;
    failed_ = &term;
    return {.type = Type::error, .text = operand.type_name()};
  }

  Value of(const Term& term) {
    switch (term.kind) {
      case TermKind::null: return {};
      case TermKind::boolean: return Value::of_truth(term.number != 0);
      case TermKind::number: return Value::of_number(term.number);
      case TermKind::text: return Value::of_text(term.text);
      case TermKind::row: return {.type = Type::object, .text = content()};
      case TermKind::content: return Value::of_text(content());
      case TermKind::errored: return Value::of_truth(false);
      case TermKind::batch_size: return Value::of_number(batch_size_);
      case TermKind::batch_index: return Value::of_number(batch_size_ - 1);
      case TermKind::field:
        if (term.is_column() && row_ != nullptr) return cell((*columns_)[term.serial]);
        break;
      default: break;
    }
    return applied(term, of(term.operands[0]));
  }

  Value applied(const Term& term, const Value& first) {
    if (term.kind == TermKind::catch_error || term.kind == TermKind::fallback) {
      const bool fails = first.type == Type::error || (term.kind == TermKind::fallback && first.type == Type::null);
      return fails ? of(term.operands[1]) : first;
    }
    if (first.type == Type::error) return first;
    switch (term.kind) {
      case TermKind::field: return member(first, term.text);
      case TermKind::length: return length(term, first);
      case TermKind::metadata: return first.type == Type::string ? metadata(first.text) : rejected(term, first);
      case TermKind::logical_not:
      case TermKind::logical_and:
      case TermKind::logical_or: return logical(term, first);
      default: break;
    }
    const Value second = of(term.operands[1]);
    return second.type == Type::error ? second : combined(term, first, second);
  }

  Value logical(const Term& term, const Value& first) {
    if (first.type != Type::boolean) return rejected(term, first);
    const bool truth = first.number != 0;
    if (term.kind == TermKind::logical_not) return Value::of_truth(!truth);
    if (truth == (term.kind == TermKind::logical_or)) return first;
    const Value second = of(term.operands[1]);
    return second.type == Type::boolean ? second : rejected(term, second);
  }

  Value combined(const Term& term, const Value& left, const Value& right) {
    if (term.kind == TermKind::equal || term.kind == TermKind::unequal) {
      return Value::of_truth((left == right) == (term.kind == TermKind::equal));
    }
    if (term.kind == TermKind::contains && left.is_structured()) return Value::of_truth(holds_value(left, right));
    const bool is_method = term.kind < TermKind::catch_error;
    const bool of_texts =
        is_method || (left.type == Type::string && (term.kind == TermKind::add || compares(term.kind)));
    const Type wanted = of_texts ? Type::string : Type::number;
    if (left.type != wanted) return rejected(term, left);
    if (right.type != wanted) return rejected(term, right);
    return of_texts ? from_texts(term, left.text, right.text) : from_numbers(term, left.number, right.number);
  }

  Value from_texts(const Term& term, std::string_view left, std::string_view right) {
    switch (term.kind) {
      case TermKind::contains: return Value::of_truth(left.find(right) != std::string_view::npos);
      case TermKind::has_prefix: return Value::of_truth(left.starts_with(right));
      case TermKind::has_suffix: return Value::of_truth(left.ends_with(right));
      case TermKind::re_match: return Value::of_truth(RE2::PartialMatch(left, *term.pattern));
      case TermKind::add: {
        char* const room = arena_.allocate<char>(left.size() + right.size() + 1);
        return Value::of_text({room, std::ranges::copy(right, std::ranges::copy(left, room).out).out});
      }
      default: return Value::of_truth(is_ordered(term.kind, left <=> right));
    }
  }

  Value from_numbers(const Term& term, long double left, long double right) {
    if (compares(term.kind)) return Value::of_truth(is_ordered(term.kind, left <=> right));
    if (term.kind == TermKind::add) return rounded(left + right);
    if (term.kind == TermKind::subtract) return rounded(left - right);
    if (term.kind == TermKind::multiply) return rounded(left * right);
    if (right != 0) return rounded(term.kind == TermKind::divide ? left / right : std::fmod(left, right));
    failed_ = &term;
    return {.type = Type::error};
  }

  /// The result lasts until the next call.
  const JsonValue& opened(const Value& structured) { return document_.parse(structured.text, arena_, {.depth = 1}); }

  bool holds_value(const Value& whole, const Value& part) {
    bool found = false;
    for (const JsonValue& child : opened(whole)) found = found || Value::of_json(child) == part;
    return found;
  }

  Value member(const Value& owner, std::string_view name) {
    if (!owner.is_structured()) return {};
    const JsonValue& children = opened(owner);
    if (owner.type == Type::object) return Value::of_json(children[name]);
    // Values further down are not kept, so the elements lie side by side.
    const size_t index = parse_number<size_t>(name).value_or(SIZE_MAX);
    return index < children.extent - 1 ? Value::of_json((&children)[index + 1]) : Value();
  }

  Value length(const Term& term, const Value& value) {
    if (value.type == Type::string) return Value::of_number(value.text.size());
    return value.is_structured() ? Value::of_number(opened(value).extent - 1) : rejected(term, value);
  }

  void require_logged(size_t column) const {
    if (unlogged_ == Unlogged::null || row_[column].kind != CellKind::absent) return;
    if (!is_missing_member(*change_, column)) throw unlogged_value(*change_->table, column, "the check reads");
  }

  /// As records spell it, but bytes as they are.
  Value cell(uint32_t column) {
    if (column == no_column) return {};
    const Cell& stored = row_[column];
    switch (stored.kind) {
      case CellKind::absent: require_logged(column); return {};
      case CellKind::null: return {};
      case CellKind::signed_integer: return Value::of_number(stored.integer);
      case CellKind::unsigned_integer: return Value::of_number(stored.natural);
      case CellKind::text:
      case CellKind::binary: return Value::of_text(stored.bytes());
      default: return Value::of_json(speller_.value(*change_->table, row_, column, arena_));
    }
  }

  std::string_view content() {
    for (size_t column = 0; row_ != nullptr && column < change_->table->columns.size(); ++column) {
      require_logged(column);
    }
    Change image = *change_;
    image.after = row_;
    return speller_.bare_record(image, arena_);
  }

  Value metadata(std::string_view key) {
    if (key == "operation") return Value::of_text(name_of(change_->operation));
    if (key == "database") return Value::of_text(change_->table->name.database);
    if (key == "table") return Value::of_text(change_->table->name.table);
    if (key != "binlog_position" || change_->operation == Operation::read) return {};
    char* const room = arena_.allocate<char>(position_room);
    return Value::of_text({room, write_position(room, change_->ordinal, 0)});
  }

  Expression expression_;
  Unlogged unlogged_;
  PlanCache<std::vector<uint32_t>> plans_;
  CellSpeller speller_;
  JsonDocument document_;
  Arena arena_;

  const Change* change_ = nullptr;
  const Cell* row_ = nullptr;
  size_t batch_size_ = 0;
  const std::vector<uint32_t>* columns_ = nullptr;
  /// Where the newest error arose.
  const Term* failed_ = nullptr;
};

Predicate::Predicate(Expression expression, Unlogged unlogged)
    : evaluator_(std::make_unique<Evaluator>(std::move(expression), unlogged)) {}
Predicate::Predicate(Predicate&& other) noexcept = default;
Predicate::~Predicate() = default;

bool Predicate::holds(const Change& change, size_t batch_size) {
  return holds_of(change, change.after != nullptr ? change.after : change.before, batch_size);
}

bool Predicate::holds_of(const Change& change, const Cell* row, size_t batch_size) {
  return evaluator_->holds(change, row, batch_size);
}

}  // namespace millrace
