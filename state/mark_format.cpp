#include "state/mark_format.h"

#include <nlohmann/json.hpp>

#include "codecs/text/stored_json.h"
#include "model/failure.h"
#include "state/other_format.h"

namespace millrace {
namespace {

constexpr int format_version = 1;

}  // namespace

std::string encode_mark_head(const MarkHead& head) {
  return nlohmann::ordered_json{{"format", format_version},
                                {"epoch", head.epoch},
                                {"next_ordinal", head.next_ordinal},
                                {"position", head.position},
                                {"sink_state", head.sink_state}}
      .dump();
}

MarkHead decode_mark_head(std::string_view stored) {
  try {
    const auto fields = parse_stored(stored);
    if (const int format = fields.at("format"); format != format_version) {
      throw other_format("a stored mark", format, format_version);
    }
    return {fields.at("epoch"), fields.at("next_ordinal"), fields.at("position"), fields.at("sink_state")};
  } catch (const nlohmann::json::exception&) {
    throw Failure(Fault::blocked, "a stored mark is damaged",
                  "restore it from a backup, or run the job under a new name");
  }
}

std::optional<std::string> entry_of(const Entries& entries, const std::string& key) {
  const auto entry = entries.find(key);
  return entry == entries.end() ? std::nullopt : std::optional(entry->second);
}

Entries take_entries(Entries& entries, std::string_view prefix) {
  Entries taken;
  for (auto at = entries.lower_bound(std::string(prefix)); at != entries.end() && at->first.starts_with(prefix);) {
    taken.insert(entries.extract(at++));
  }
  return taken;
}

}  // namespace millrace
