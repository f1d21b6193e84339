#include "node/cluster/member.h"

#include <nlohmann/json.hpp>

#include "node/store/record_format.h"

namespace millrace {

std::string Member::encode() const {
  return encode_record({{"id", id},
                        {"url", url},
                        {"version", version},
                        {"instance", instance},
                        {"seat", seat},
                        {"token_check", token_check},
                        {"lease_seconds", lease_seconds},
                        {"cores", cores},
                        {"capacity", capacity},
                        {"draining", draining},
                        {"refused", Json::array_t(refused.begin(), refused.end())}});
}

Member Member::decode(const StoredRecord& stored) {
  const Json object = decode_record(stored);
  try {
    Member member{.id = object.at("id"),
                  .url = object.at("url"),
                  .version = object.at("version"),
                  .instance = object.at("instance"),
                  .seat = object.at("seat"),
                  .token_check = object.at("token_check"),
                  .lease_seconds = object.at("lease_seconds"),
                  .cores = std::max(object.at("cores").get<size_t>(), size_t{1}),
                  .capacity = object.at("capacity"),
                  .draining = object.at("draining")};
    for (const Json& pair : object.at("refused")) member.refused[pair.at(0)] = pair.at(1);
    return member;
  } catch (const Json::exception&) {
    throw damaged_record(stored);
  }
}

}  // namespace millrace
