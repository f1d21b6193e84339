#include "codecs/text/queried_charsets.h"

#include <fmt/core.h>

#include <algorithm>

#include "codecs/ddl/names.h"
#include "codecs/text/sql_text.h"
#include "codecs/text/table_charset.h"
#include "codecs/text/unicode.h"
#include "model/failure.h"
#include "model/text.h"

namespace millrace {
namespace {

/// Names are not case-sensitive, and older servers say "utf8" for "utf8mb3".
std::string canonical(std::string_view name) {
  return without_utf8_alias(lower_case(name));
}

/// A derived table whose column `n` counts from `first` to `last`. MySQL 5.7 has no shorter way.
std::string number_table(unsigned first, unsigned last, const std::string& alias) {
  std::string sql = fmt::format("(SELECT {} n", first);
  for (unsigned number = first + 1; number <= last; ++number) sql += fmt::format(" UNION ALL SELECT {}", number);
  return sql + ") " + alias;
}

/// Yields each code of `space` that is one valid character, beside that character in UTF-8.
std::string conversion_query(const std::string& charset, const TableCharset::CodeSpace& space) {
  std::string bytes;
  std::string tables;
  std::string bounds;
  // Each byte is made of two nibbles, since long unions are slow to plan.
  for (size_t i = 0; i < space.size(); ++i) {
    const auto [first, last] = space[i];
    const std::string_view comma = i == 0 ? "" : ", ";
    const std::string byte = fmt::format("high{0}.n * 16 + low{0}.n", i);
    bytes += fmt::format("{}{}", comma, byte);
    tables += fmt::format("{}{}, {}", comma, number_table(first / 16, last / 16, fmt::format("high{}", i)),
                          number_table(0, 15, fmt::format("low{}", i)));
    bounds += fmt::format("{} BETWEEN {} AND {} AND ", byte, first, last);
  }
  const std::string code = fmt::format("CHAR({})", bytes);
  const std::string text = fmt::format("CONVERT({} USING {})", code, quote_name(charset));
  const std::string utf8 = fmt::format("CONVERT({} USING utf8mb4)", text);
  return fmt::format("SELECT {0}, {1} FROM {2} WHERE {3}CAST({4} AS BINARY) = {0} AND CHAR_LENGTH({1}) = 1", code, utf8,
                     tables, bounds, text);
}

}  // namespace

void QueriedCharsets::fetch_collations() {
  const bool shared_collations = shares_collations();
  const auto rows =
      query(fmt::format("SELECT id, {}, character_set_name, maxlen, is_default "
                        "FROM information_schema.{} JOIN information_schema.character_sets USING (character_set_name)",
                        shared_collations ? "full_collation_name" : "collation_name",
                        shared_collations ? "collation_character_set_applicability" : "collations"));
  for (const auto& row : rows) {
    collations_.push_back({.id = static_cast<uint32_t>(std::stoul(row.at(0))),
                           .name = canonical(row.at(1)),
                           .charset = canonical(row.at(2)),
                           .character_bytes = static_cast<uint32_t>(std::stoul(row.at(3))),
                           .is_default = row.at(4) == "Yes"});
  }
}

std::shared_ptr<const Charset> QueriedCharsets::fetch_charset(const Collation& collation) {
  auto charset = std::make_shared<TableCharset>();
  for (const auto& space : TableCharset::code_spaces(collation.character_bytes)) {
    for (const auto& row : query(conversion_query(collation.charset, space))) charset->add(row.at(0), row.at(1));
  }
  return charset;
}

const Collation& QueriedCharsets::collation(uint32_t id) {
  return find([id](const Collation& known) { return known.id == id; }, fmt::format("collation number {}", id));
}

const Collation& QueriedCharsets::collation(std::string_view name) {
  const std::string wanted = canonical(name);
  return find([&](const Collation& known) { return known.name == wanted; }, "collation " + wanted);
}

const Collation& QueriedCharsets::default_collation(std::string_view charset) {
  const std::string wanted = canonical(charset);
  return find([&](const Collation& known) { return known.is_default && known.charset == wanted; },
              "character set " + wanted);
}

std::shared_ptr<const Charset> QueriedCharsets::charset(std::string_view name) {
  const std::string wanted = canonical(name);
  std::shared_ptr<const Charset>& known = charsets_[wanted];
  if (!known) known = unicode_charset(wanted);
  if (!known) known = fetch_charset(default_collation(wanted));
  return known;
}

JsonStyle QueriedCharsets::json_style() {
  if (json_style_) return *json_style_;
  const std::string printed = query("SELECT JSON_ARRAY(1e0, CAST('a' AS BINARY))").at(0).at(0);
  return json_style_.emplace(JsonStyle{.points_whole_doubles = printed.starts_with("[1.0"),
                                       .prints_var_strings = printed.find("type253") == std::string::npos});
}

const Collation& QueriedCharsets::find(const std::function<bool(const Collation&)>& matches, const std::string& what) {
  if (collations_.empty()) fetch_collations();
  const auto found = std::ranges::find_if(collations_, matches);
  if (found == collations_.end()) {
    throw Failure(Fault::blocked, fmt::format("{} does not know {}", server_name(), what),
                  "read from a server of the version that wrote this binlog");
  }
  return *found;
}

}  // namespace millrace
