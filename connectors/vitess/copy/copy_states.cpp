#include "connectors/vitess/copy/copy_states.h"

#include <absl/strings/escaping.h>

#include <nlohmann/json.hpp>
#include <utility>

#include "codecs/text/stored_json.h"
#include "model/failure.h"
#include "model/text.h"

namespace millrace::vitess {
namespace {

using Json = nlohmann::json;

constexpr const char* automatic_key = "copy";
constexpr std::string_view prefix = "copy/";

}  // namespace

CopyStates::CopyStates(const Entries& entries) try : automatic_(entries.contains(automatic_key)) {
  for (const auto& [key, text] : entries) {
    if (!key.starts_with(prefix)) continue;
    const Json stored = parse_stored(text);
    CopyState& state = unfinished_[key.substr(prefix.size())];
    stored.at("complete").get_to(state.complete);
    stored.at("frontiers").get_to(state.frontiers);
    stored.at("rows").get_to(state.rows);
    stored.at("again").get_to(state.again);
    for (auto& [shard, frontier] : state.frontiers) {
      const std::string hex = std::exchange(frontier, absl::HexStringToBytes(frontier));
      require_stored(hex_of(frontier) == hex);
    }
  }
} catch (const Json::exception&) {
  throw Failure(Fault::blocked, "the stored progress of the copy is damaged",
                "restore the job's state, or start it anew with `millrace state reset`");
}

void CopyStates::make_automatic() {
  automatic_ = true;
  changes_[automatic_key] = "automatic";
}

void CopyStates::put(const std::string& table, CopyState state) {
  Json stored{{"complete", state.complete},
              {"frontiers", Json::object()},
              {"rows", state.rows},
              {"again", state.again || state.secret}};
  if (!state.secret) {
    for (const auto& [shard, frontier] : state.frontiers) stored["frontiers"][shard] = hex_of(frontier);
  }
  changes_[std::string(prefix) + table] = stored.dump();
  unfinished_[table] = std::move(state);
}

void CopyStates::remove(const std::string& table) {
  changes_[std::string(prefix) + table] = std::nullopt;
  unfinished_.erase(table);
}

void CopyStates::start_over(const std::string& table) {
  const auto found = unfinished_.find(table);
  put(table, {.again = found == unfinished_.end() || found->second.again || found->second.has_begun()});
}

EntryChanges CopyStates::take_changes() {
  return std::exchange(changes_, {});
}

bool CopyStates::is_entry(const std::string& key) {
  return key == automatic_key || key.starts_with(prefix);
}

}  // namespace millrace::vitess
