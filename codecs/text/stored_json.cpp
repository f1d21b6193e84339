#include "codecs/text/stored_json.h"

namespace millrace {
namespace {

void check(const nlohmann::json& value, unsigned depth) {
  constexpr unsigned deepest = 16;
  require_stored(depth <= deepest && !value.is_number_float());
  if (!value.is_structured()) return;
  for (const nlohmann::json& inner : value) check(inner, depth + 1);
}

}  // namespace

nlohmann::json parse_stored(std::string_view text) {
  nlohmann::json value = nlohmann::json::parse(text);
  check(value, 0);
  return value;
}

void require_stored(bool plausible) {
  if (!plausible) throw nlohmann::json::other_error::create(0, "no release stores such a value", nullptr);
}

std::string table_entry_key(std::string_view prefix, const TableName& name) {
  return std::string(prefix) + nlohmann::json::array({name.database, name.table}).dump();
}

TableName table_of_entry(std::string_view prefix, std::string_view key) {
  const nlohmann::json name = parse_stored(key.substr(prefix.size()));
  return {name.at(0), name.at(1)};
}

}  // namespace millrace
