#pragma once

#include <string>

namespace millrace {

/// Compact unless there is an `indent`. Bytes that are not UTF-8 are replaced, where `dump` alone would throw.
template <typename Value>
  requires requires { typename Value::error_handler_t; }
std::string json_text(const Value& value, int indent = -1) {
  return value.dump(indent, ' ', false, Value::error_handler_t::replace);
}

}  // namespace millrace
