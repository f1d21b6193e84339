#include "node/store/record_format.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "model/failure.h"
#include "model/json_text.h"
#include "state/other_format.h"

namespace millrace {
namespace {

constexpr int64_t format_version = 1;

}  // namespace

std::string json_text(const Json& value) {
  return json_text<Json>(value);
}

std::string encode_record(Json object) {
  object["format"] = format_version;
  return json_text(object);
}

Json decode_record(const StoredRecord& record) {
  Json object = Json::parse(record.value, nullptr, false);
  if (!object.is_object() || !object["format"].is_number_integer()) throw damaged_record(record);
  if (object["format"] != format_version) {
    throw other_format("the record " + record.key, object["format"].dump(), format_version);
  }
  object.erase("format");
  return object;
}

Failure damaged_record(const StoredRecord& record) {
  return {Fault::blocked, fmt::format("the record {} is damaged", record.key),
          "restore the node's state folder, or etcd, from a backup"};
}

}  // namespace millrace
