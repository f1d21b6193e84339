#include "connectors/vitess/shard_parts.h"

#include "connectors/vitess/copy/copy_states.h"
#include "connectors/vitess/schema/keyspace_schema.h"
#include "connectors/vitess/starts.h"
#include "state/mark_format.h"

namespace millrace::vitess {
namespace {

/// The one entry that a part changes: how its shard's tables differ from those that the sink was told of.
EntryChanges own_entry(const Mark& mark, const std::string& shard) {
  const auto found = mark.entries.find(shard_entry(shard));
  return {{shard_entry(shard), found == mark.entries.end() ? std::nullopt : std::optional(found->second)}};
}

}  // namespace

std::vector<std::string> ShardParts::parts_of(const Mark& whole) const {
  const Bookmark bookmark = Bookmark::decode(whole.head.position);
  std::vector<std::string> parts;
  if (!bookmark.leader.empty() || !CopyStates(whole.entries).unfinished().empty()) return parts;
  for (const auto& [shard, position] : bookmark.vgtid) parts.push_back(shard);
  return parts;
}

Mark ShardParts::cut(const Mark& whole, const std::string& part) const {
  const Bookmark all = Bookmark::decode(whole.head.position);
  Mark mark{.entries = whole.entries};
  take_entries(mark.entries, shard_entry(""));
  mark.apply({{.position = Bookmark{all.keyspace, {{part, all.vgtid.at(part)}}}.encode()}, own_entry(whole, part)});
  return mark;
}

void ShardParts::join(Mark& whole, const std::map<std::string, Mark>& parts) const {
  Bookmark all = Bookmark::decode(whole.head.position);
  std::optional<int64_t> oldest;
  for (const auto& [shard, mark] : parts) {
    const Bookmark own = Bookmark::decode(mark.head.position);
    all.vgtid.at(shard) = own.vgtid.at(shard);
    if (own.time != 0) oldest = std::min(own.time, oldest.value_or(own.time));
    whole.apply({whole.head, own_entry(mark, shard)});
  }
  all.time = oldest.value_or(all.time);
  whole.head.position = all.encode();
}

bool ShardParts::has_outgrown(const Mark& whole) const try {
  Keyspace keyspace(*config_);
  return reselected(keyspace, whole) != whole;
} catch (const Failure& failure) {
  // The whole job reports it.
  if (failure.fault() != Fault::blocked) throw;
  return true;
}

}  // namespace millrace::vitess
