#include "node/store/record_format.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "model/failure.h"

namespace millrace {
namespace {

constexpr int64_t format_version = 1;

}  // namespace

std::string json_text(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string encode_record(Json object) {
  object["format"] = format_version;
  return json_text(object);
}

Json decode_record(const StoredRecord& record) {
  Json object = Json::parse(record.value, nullptr, false);
  if (!object.is_object() || !object["format"].is_number_integer()) throw damaged_record(record);
  if (object["format"] != format_version) {
    throw Failure(Fault::blocked,
                  fmt::format("the record {} has format {}, and this release reads format {}", record.key,
                              object["format"].dump(), format_version),
                  "run the release that wrote it, or a later one");
  }
  object.erase("format");
  return object;
}

Failure damaged_record(const StoredRecord& record) {
  return {Fault::blocked, fmt::format("the record {} is damaged", record.key),
          "restore the node's state folder, or etcd, from a backup"};
}

}  // namespace millrace
