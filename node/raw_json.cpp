#include "node/raw_json.h"

#include <fmt/format.h>

namespace millrace {

std::string with_member(std::string object, std::string_view name, std::string_view value) {
  if (value.empty()) return object;
  object.pop_back();
  return fmt::format(R"({}{}"{}":{}}})", object, object.size() > 1 ? "," : "", name, value);
}

}  // namespace millrace
