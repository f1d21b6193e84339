#include "connectors/kafka/mark_records.h"

#include <nlohmann/json.hpp>
#include <utility>

#include "model/failure.h"
#include "model/text.h"
#include "state/mark_format.h"

namespace millrace {
namespace {

using Json = nlohmann::json;

/// A start reads at most about this many offsets, and this many more for each entry.
constexpr int64_t least_span = 2000;
constexpr int64_t span_per_entry = 20;

Failure damaged() {
  return {Fault::blocked, "a record of the mark is damaged", "choose where to go on with millrace state set"};
}

Json to_json(const std::optional<std::string>& value) {
  return value ? Json(*value) : Json();
}

std::optional<std::string> entry_value(const std::string& record, bool head_follows) {
  const Json fields = Json::parse(record, nullptr, false);
  if (!fields.contains("value")) throw damaged();
  const Json& value = fields[!head_follows && fields.contains("was") ? "was" : "value"];
  if (value.is_null()) return std::nullopt;
  if (!value.is_string()) throw damaged();
  return value.get<std::string>();
}

}  // namespace

MarkKeys::MarkKeys(const std::string& job, const std::string& lane)
    : head_(Json::array({job, lane}).dump()), entry_prefix_(head_) {
  entry_prefix_.back() = ',';
}

std::string MarkKeys::entry(const std::string& name) const {
  return entry_prefix_ + Json(name).dump() + ']';
}

std::optional<std::string> MarkKeys::entry_name(std::string_view key) const {
  if (!key.starts_with(entry_prefix_)) return std::nullopt;
  const Json parts = Json::parse(key, nullptr, false);
  if (parts.size() != 3 || !parts[2].is_string()) return std::nullopt;
  return parts[2].get<std::string>();
}

std::string MarkKeys::job_of(std::string_view key) {
  const Json parts = Json::parse(key, nullptr, false);
  return parts.is_array() && !parts.empty() && parts[0].is_string() ? parts[0].get<std::string>() : "";
}

void MarkReplay::add(int64_t offset, std::string_view key, std::optional<std::string_view> value) {
  if (key == keys_.head()) {
    head_.reset();
    if (value) head_ = Seen{offset, std::string(*value)};
  } else if (const auto name = keys_.entry_name(key)) {
    entries_.erase(*name);
    if (value) entries_[*name] = {offset, std::string(*value)};
  } else {
    return;
  }
  next_offset_ = offset + 1;
}

FoundMark MarkReplay::finish(int64_t end_offset) const {
  FoundMark found{.next_offset = next_offset_, .end_offset = end_offset};
  if (!head_) return found;
  Mark mark{.head = decode_mark_head(head_->value)};
  const auto state = split(mark.head.sink_state, ' ');
  const auto first_offset = parse_number<int64_t>(state.front());
  const auto count = state.size() < 2 ? std::nullopt : parse_number<size_t>(state[1]);
  if (!first_offset || !count) throw damaged();
  if (state.size() > 2) found.stream = mark.head.sink_state.substr(state[0].size() + state[1].size() + 2);
  // A copy of the topic on another cluster has offsets of its own.
  found.first_offset = *first_offset <= head_->offset ? *first_offset : 0;
  for (const auto& [name, seen] : entries_) {
    const bool head_follows = seen.offset < head_->offset;
    const auto value = seen.offset < found.first_offset ? std::nullopt : entry_value(seen.value, head_follows);
    if (value) mark.entries[name] = *value;
    if (!value || !head_follows) found.loose_entries.insert(name);
  }
  found.whole = mark.entries.size() == *count;
  found.mark = std::move(mark);
  return found;
}

MarkJournal::MarkJournal(MarkKeys keys, const FoundMark& found, const Mark& resumed)
    : keys_(std::move(keys)),
      entries_(found.mark ? found.mark->entries : Entries()),
      owed_(changes_between(entries_, resumed.entries)),
      first_offset_(found.first_offset),
      end_offset_(found.end_offset),
      rewrite_all_(!found.mark || !found.whole) {
  for (const std::string& name : found.loose_entries) owed_.try_emplace(name, entry_of(entries_, name));
}

std::vector<MarkRecord> MarkJournal::records_for(MarkUpdate& update, std::string_view stream) {
  EntryChanges changes = std::exchange(owed_, {});
  add_changes(changes, update.entries);
  const int64_t longest_span = least_span + (span_per_entry * static_cast<int64_t>(entries_.size()));
  if (std::exchange(rewrite_all_, false) || end_offset_ - first_offset_ > longest_span) {
    changes.insert(entries_.begin(), entries_.end());
    first_offset_ = end_offset_;
  }
  std::vector<MarkRecord> records;
  for (const auto& [name, value] : changes) {
    records.push_back(entry_record(name, value));
    if (value) {
      entries_[name] = *value;
    } else if (entries_.erase(name) > 0) {
      owed_[name] = std::nullopt;  // Its tombstone is safe only once this commit's head is there.
    }
  }
  update.head.sink_state = std::to_string(first_offset_) + ' ' + std::to_string(entries_.size());
  if (!stream.empty()) update.head.sink_state.append(" ").append(stream);
  records.push_back({keys_.head(), encode_mark_head(update.head)});
  return records;
}

void MarkJournal::committed(int64_t head_offset) {
  // The broker gives no offset for a record that it had already taken before a retry.
  if (head_offset < 0) return;
  rewrite_all_ = head_offset < end_offset_;
  end_offset_ = head_offset + 1;
}

MarkRecord MarkJournal::entry_record(const std::string& name, const std::optional<std::string>& value) const {
  const auto was = entry_of(entries_, name);
  if (!value && !was) return {keys_.entry(name), std::nullopt};
  Json fields = {{"value", to_json(value)}};
  if (was != value) fields["was"] = to_json(was);
  return {keys_.entry(name), fields.dump()};
}

}  // namespace millrace
