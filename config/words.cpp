#include "config/words.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <numeric>
#include <vector>

#include "codecs/ddl/names.h"
#include "model/text.h"

namespace millrace {
namespace {

constexpr size_t longest_plain_word = 80;

/// Case and the choice of separator are the commonest slips, so they count for nothing.
std::string folded(std::string_view name) {
  std::string letters = lower_case(name);
  std::erase_if(letters, [](char letter) { return letter == '-' || letter == '_' || letter == '.'; });
  return letters;
}

/// Insertions, deletions, replacements and swaps of neighbours.
size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::vector<size_t>> cost(from.size() + 1, std::vector<size_t>(to.size() + 1));
  std::iota(cost[0].begin(), cost[0].end(), 0);
  for (size_t i = 1; i <= from.size(); ++i) {
    cost[i][0] = i;
    for (size_t j = 1; j <= to.size(); ++j) {
      const size_t replacement = from[i - 1] == to[j - 1] ? 0 : 1;
      cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1, cost[i - 1][j - 1] + replacement});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1]) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost.back().back();
}

}  // namespace

bool same_ignoring_case(std::string_view left, std::string_view right) {
  return std::ranges::equal(left, right, {}, ascii_lower, ascii_lower);
}

bool is_under(std::string_view name, std::string_view prefix) {
  return name.size() > prefix.size() + 1 && name[prefix.size()] == '.' && name.starts_with(prefix);
}

std::string_view nearest_name(std::string_view typed, std::span<const std::string_view> names) {
  if (typed.size() > longest_plain_word) return {};
  const std::string wanted = folded(typed);
  std::string_view nearest;
  size_t least = std::max<size_t>(wanted.size() / 3, 1) + 1;
  for (const std::string_view name : names) {
    if (const size_t distance = edit_distance(wanted, folded(name)); distance < least) {
      least = distance;
      nearest = name;
    }
  }
  if (!nearest.empty() || wanted.size() < 4) return nearest;
  // A part of the name: `host` for `hostname`, `memory` for `engine.memory`.
  const auto longer = std::ranges::find_if(names, [&](std::string_view name) {
    const std::string whole = folded(name);
    return whole.starts_with(wanted) || whole.ends_with(wanted);
  });
  return longer == names.end() ? std::string_view() : *longer;
}

std::string alternatives(std::span<const std::string_view> names) {
  std::string text;
  for (size_t i = 0; i < names.size(); ++i) {
    if (i > 0) text += i + 1 == names.size() ? " or " : ", ";
    text += names[i];
  }
  return text;
}

bool names_a_secret(std::string_view key) {
  constexpr std::array endings = {"password", "passwd", "passphrase",  "salt",   "secret",
                                  "token",    "dsn",    "jaas.config", "key.pem"};
  const std::string lower = lower_case(key);
  return std::ranges::any_of(endings, [&](std::string_view ending) { return lower.ends_with(ending); });
}

bool is_plain_word(std::string_view text) {
  const auto plain = [](unsigned char byte) {
    return std::isalnum(byte) != 0 || byte == '-' || byte == '_' || byte == '.' || byte >= 0x80;
  };
  return !text.empty() && text.size() <= longest_plain_word && std::ranges::all_of(text, plain);
}

}  // namespace millrace
