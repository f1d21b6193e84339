#include "node/jobs/job_record.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "node/store/record_format.h"

namespace millrace {
namespace {

/// By JobWish.
constexpr std::array<std::string_view, 4> wish_names = {"running", "paused", "terminated", "finished"};

}  // namespace

std::string_view name_of(JobWish wish) {
  return wish_names.at(static_cast<size_t>(wish));
}

std::string JobRecord::encode() const {
  return encode_record({{"id", id},
                        {"name", name()},
                        {"text", definition.text},
                        {"sealed", definition.sealed},
                        {"version", version},
                        {"wish", name_of(wish)},
                        {"starts", starts},
                        {"home", home},
                        {"created_at", created_at},
                        {"updated_at", updated_at}});
}

JobRecord JobRecord::decode(const StoredRecord& stored) {
  const Json value = decode_record(stored);
  try {
    const auto* const wish = std::ranges::find(wish_names, value.at("wish").get<std::string>());
    const std::string id = value.at("id");
    // It names a folder.
    const bool is_id = !id.empty() && id.find_first_not_of("0123456789abcdef") == std::string::npos;
    if (wish == wish_names.end() || !is_id) throw damaged_record(stored);
    return {.id = id,
            .definition = {value.at("name"), value.at("text"), value.at("sealed")},
            .version = value.at("version"),
            .wish = static_cast<JobWish>(wish - wish_names.begin()),
            .starts = value.at("starts"),
            .home = value.at("home"),
            .created_at = value.at("created_at"),
            .updated_at = value.at("updated_at"),
            .revision = stored.revision};
  } catch (const Json::exception&) {
    throw damaged_record(stored);
  }
}

}  // namespace millrace
