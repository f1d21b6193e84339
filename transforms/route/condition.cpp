#include "transforms/route/condition.h"

#include <algorithm>
#include <utility>

#include "config/quantity.h"
#include "model/text.h"

namespace millrace {
namespace {

bool has_exponent(std::string_view number) {
  return number.find_first_of("eE") != std::string_view::npos;
}

std::string_view without_idle_zeros(std::string_view number) {
  if (number.find('.') == std::string_view::npos || has_exponent(number)) return number;
  number = number.substr(0, number.find_last_not_of('0') + 1);
  return number.substr(0, number.size() - (number.ends_with('.') ? 1 : 0));
}

/// By their digits where possible, since a double holds too few.
bool same_number(std::string_view left, std::string_view right) {
  if (!has_exponent(left) && !has_exponent(right)) return without_idle_zeros(left) == right;
  const auto real = parse_real(left);
  return real && real == parse_real(right);
}

}  // namespace

Condition::Condition(JsonPath path, const std::vector<std::string>& values) : path_(std::move(path)) {
  for (const std::string& text : values) {
    Wanted& wanted = wanted_.emplace_back(Wanted{text});
    if (text == "true" || text == "false") wanted.digits = text == "true" ? "1" : "0";
    if (parse_real(text)) wanted.digits = without_idle_zeros(text);
    wanted.integer = parse_number<int64_t>(wanted.digits);
  }
}

std::optional<std::string> Condition::only_value() const {
  return wanted_.size() == 1 ? std::optional(wanted_.front().text) : std::nullopt;
}

bool Condition::accepts_text(std::string_view text) const {
  return std::ranges::any_of(wanted_, [&](const Wanted& wanted) { return wanted.text == text; });
}

bool Condition::accepts(const JsonValue& value) const {
  if (value.is_null()) return wants_null();
  if (value.kind != JsonKind::number) return !is_container(value) && accepts_text(value.text);
  return std::ranges::any_of(
      wanted_, [&](const Wanted& wanted) { return !wanted.digits.empty() && same_number(value.text, wanted.digits); });
}

bool Condition::accepts_integer(int64_t number) const {
  return std::ranges::any_of(wanted_, [&](const Wanted& wanted) {
    return wanted.integer ? wanted.integer == number
                          : has_exponent(wanted.digits) && parse_real(wanted.digits) == static_cast<double>(number);
  });
}

}  // namespace millrace
