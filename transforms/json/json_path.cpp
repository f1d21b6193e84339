#include "transforms/json/json_path.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "model/failure.h"
#include "model/padded_copy.h"
#include "model/text.h"

namespace millrace {
namespace {

using enum PathLeg::Kind;

class PathParser {
 public:
  explicit PathParser(std::string_view text) : size_(text.size()), rest_(text) {}

  std::vector<PathLeg> legs() {
    if (!accept("$")) reject("a path starts with $");
    std::vector<PathLeg> all;
    while (!rest_.empty()) {
      PathLeg next = leg();
      if (!changes_nothing(all, next)) all.push_back(std::move(next));
      if (all.size() > JsonPath::most_legs) reject(fmt::format("a path has a limit of {} legs", JsonPath::most_legs));
    }
    // Elsewhere a descent may stay where it is.
    if (!all.empty() && all.back().kind == descent) all.push_back({any_child});
    return all;
  }

 private:
  /// Canal's `data` is a list of rows, so people write `$.data[0].id` for what is here one row.
  static bool changes_nothing(const std::vector<PathLeg>& before, const PathLeg& next) {
    if (before.empty()) return false;
    if (next.kind == descent) return before.back().kind == descent;
    const bool first_element = next.kind == any_element || (next.kind == element && next.index == 0);
    return first_element && before.size() == 1 && before[0].key == "data";
  }

  PathLeg leg() {
    if (accept(".**") || accept("**")) return {descent};
    if (accept(".*")) return {any_member};
    if (accept(".")) return {member, rest_.starts_with('"') ? quoted_key() : bare_key()};
    if (!accept("[")) reject(". or [ is expected");
    const std::string_view inside = trimmed(take(rest_.find(']')));
    if (!accept("]")) reject("] is expected");
    if (inside == "*") return {any_element};
    const auto index = parse_number<uint32_t>(inside);
    if (!index) reject("* or a number from 0 on is expected between the brackets");
    return {.kind = element, .index = *index};
  }

  std::string bare_key() {
    const std::string_view key = take(rest_.find_first_of(".[]*\" \t\r\n"));
    if (key.empty()) reject("a member's name is expected");
    return std::string(key);
  }

  std::string quoted_key() {
    size_t end = 1;
    while (end < rest_.size() && rest_[end] != '"') end += rest_[end] == '\\' ? 2 : 1;
    if (end >= rest_.size()) reject("a quote is not closed");
    try {
      Arena arena;
      return std::string(json_value_of(copy_into(arena, take(end + 1)), arena).text);
    } catch (const Failure&) {
      reject("a quoted name has an escape that JSON lacks");
    }
  }

  std::string_view take(size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  bool accept(std::string_view symbol) { return rest_.starts_with(symbol) && !take(symbol.size()).empty(); }

  [[noreturn]] void reject(std::string_view cause) const {
    throw Failure(Fault::usage, fmt::format("at byte {}, {}", size_ - rest_.size() + 1, cause),
                  R"(write $ and then any of .name, ."quoted name", .*, [0], [*] and .**)");
  }

  size_t size_;
  std::string_view rest_;
};

}  // namespace

JsonPath::JsonPath(std::string_view text) : text_(trimmed(text)), legs_(PathParser(text_).legs()) {
  for (size_t leg = 0; leg < legs_.size(); ++leg) {
    if (legs_[leg].kind == descent) descents_ |= Reach{1} << leg;
  }
}

std::string_view JsonPath::key_at(size_t leg) const {
  return leg < legs_.size() ? legs_[leg].key : std::string_view();
}

JsonPath::Reach JsonPath::advance(Reach reach, const auto& takes) const {
  Reach next = reach & descents_;
  for (Reach left = reach & unfinished() & ~descents_; left != 0; left &= left - 1) {
    const int used = std::countr_zero(left);
    if (legs_[used].kind == any_child || takes(legs_[used])) next |= Reach{2} << used;
  }
  return with_descents(next);
}

JsonPath::Reach JsonPath::into_member(Reach reach, std::string_view key) const {
  return advance(reach,
                 [&](const PathLeg& leg) { return leg.kind == any_member || (leg.kind == member && leg.key == key); });
}

JsonPath::Reach JsonPath::into_element(Reach reach, uint32_t index) const {
  return advance(reach, [&](const PathLeg& leg) {
    return leg.kind == any_element || (leg.kind == element && leg.index == index);
  });
}

void JsonPath::find(const JsonValue& value, Reach reach, std::vector<JsonValue>& found) const {
  if (matches(reach)) found.push_back(value);
  if (!goes_on(reach)) return;
  uint32_t index = 0;
  for (const JsonValue& child : value) {
    const Reach next = value.kind == JsonKind::array ? into_element(reach, index++) : into_member(reach, child.name);
    if (next != 0) find(child, next, found);
  }
}

}  // namespace millrace
