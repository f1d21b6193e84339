#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <string>

#include "model/clock.h"
#include "model/failure.h"
#include "node/store/records.h"

namespace millrace {

using Json = nlohmann::ordered_json;

/// Also for what converts to JSON, such as a string or a list in braces.
std::string json_text(const Json& value);

/// A JSON object as a record's value, with the format's version.
std::string encode_record(Json object);
/// Without the version. Throws a blocked Failure for a record that is damaged or too new.
Json decode_record(const StoredRecord& record);
Failure damaged_record(const StoredRecord& record);

}  // namespace millrace
