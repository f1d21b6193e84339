#include "state/mark_format.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "codecs/text/stored_json.h"
#include "model/failure.h"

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
      throw Failure(
          Fault::blocked,
          fmt::format("a stored mark has format {}, and this release reads format {}", format, format_version),
          "run the release that wrote it, or a later one");
    }
    return {fields.at("epoch"), fields.at("next_ordinal"), fields.at("position"), fields.at("sink_state")};
  } catch (const nlohmann::json::exception&) {
    throw Failure(Fault::blocked, "a stored mark is damaged",
                  "restore it from a backup, or run the job under a new name");
  }
}

Entries take_entries(Entries& entries, std::string_view prefix) {
  Entries taken;
  for (auto at = entries.lower_bound(std::string(prefix)); at != entries.end() && at->first.starts_with(prefix);) {
    taken.insert(entries.extract(at++));
  }
  return taken;
}

}  // namespace millrace
