#pragma once

#include <string_view>

#include "codecs/messages/json_document.h"

namespace millrace {

/// One value of padded, compact JSON, without a look inside it. Its text lies in `json` or in `arena`. Throws a
/// blocked Failure for a string with a bad escape.
JsonValue json_value_of(std::string_view json, Arena& arena);

void append_json(const JsonValue& value, Buffer& out);

}  // namespace millrace
