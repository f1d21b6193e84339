#include "connectors/vitess/starts.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "connectors/vitess/copy/copy_states.h"
#include "connectors/vitess/schema/keyspace_schema.h"

namespace millrace::vitess {
namespace {

void add_entries(Mark& mark, EntryChanges changes) {
  mark.apply({mark.head, std::move(changes)});
}

/// The part of a transaction that a sink has is counted in the changes of the tables that it took then.
void require_whole_transactions(const Bookmark& bookmark, std::string_view change) {
  if (bookmark.delivered_changes == 0) return;
  throw Failure(Fault::blocked,
                fmt::format("{}, but the sink has only a part of a transaction of shard {}", change, bookmark.leader),
                "first run the job as it was until that is complete, or copy all tables with `millrace resnapshot`");
}

/// The position decides which shards are read, so another choice of them would go unheeded.
void require_same_shards(Keyspace& keyspace, const Vgtid& vgtid) {
  std::vector<std::string> chosen = keyspace.config().shards;
  if (chosen.empty()) std::ranges::copy(keyspace.shards(), std::back_inserter(chosen));
  if (covers_same_keys(vgtid, chosen)) return;
  std::vector<std::string> read;
  for (const auto& [shard, position] : vgtid) read.push_back(shard);
  throw Failure(
      Fault::blocked,
      fmt::format("the job has read the shards [{}], but now selects [{}]", fmt::join(read, ", "),
                  fmt::join(chosen, ", ")),
      "restore the option shard, or take up the new choice with `millrace resnapshot` or `millrace state set`");
}

/// Reads the definitions at another position, and returns the tables that exist there.
std::vector<std::string> start_afresh(Keyspace& keyspace, Mark& mark, const Vgtid& vgtid) {
  std::erase_if(mark.entries, [](const auto& entry) { return !CopyStates::is_entry(entry.first); });
  mark.head.position = Bookmark{keyspace.name(), vgtid}.encode();
  KeyspaceSchema schema(keyspace, {}, vgtid);
  std::vector<std::string> tables = schema.adopt_missing(vgtid);
  add_entries(mark, schema.take_changes());
  return tables;
}

}  // namespace

Vgtid settled(Keyspace& keyspace, const Vgtid& chosen) {
  if (chosen.contains("")) return keyspace.newest_position();
  const std::vector<std::string>& named = keyspace.config().shards;
  Vgtid vgtid;
  for (const auto& [shard, position] : chosen) {
    if (named.empty() || std::ranges::count(named, shard) > 0) vgtid[shard] = position;
  }
  if (named.empty() ? !covers_keyspace(vgtid) : vgtid.size() < named.size()) {
    throw Failure(
        Fault::blocked, "the VGTID does not have one position for each shard that the job reads",
        fmt::format("give one for each of these, or set the option shard: {}", fmt::join(keyspace.shards(), ", ")));
  }
  for (auto& [shard, position] : vgtid) {
    if (position == current_gtid) position = keyspace.newest_position(shard);
  }
  keyspace.require_readable(vgtid);
  return vgtid;
}

Mark first_mark(Keyspace& keyspace) {
  const Config& config = keyspace.config();
  Mark mark;
  const std::vector<std::string> tables =
      start_afresh(keyspace, mark,
                   config.start == Start::specific ? settled(keyspace, config.start_at) : keyspace.newest_position());
  if (config.start > Start::snapshot_only) return mark;
  CopyStates copies({});
  copies.make_automatic();
  for (const std::string& table : tables) copies.put(table, {});
  add_entries(mark, copies.take_changes());
  return mark;
}

Mark begun(Mark first, const MarkHead& head) {
  first.head = {head.epoch, head.next_ordinal, first.head.position, head.sink_state};
  // After a reset the sink has rows.
  if (head.epoch <= 1) return first;
  CopyStates copies(first.entries);
  for (const auto& [table, state] : std::map(copies.unfinished())) copies.put(table, {.again = true});
  add_entries(first, copies.take_changes());
  return first;
}

Mark reselected(Keyspace& keyspace, Mark mark) {
  const Bookmark bookmark = Bookmark::decode(mark.head.position);
  if (bookmark.keyspace != keyspace.name()) {
    throw Failure(Fault::blocked,
                  fmt::format("the job has read keyspace {}, not {}", bookmark.keyspace, keyspace.name()),
                  "restore the option keyspace, or start anew with `millrace state reset`");
  }
  require_same_shards(keyspace, bookmark.vgtid);
  KeyspaceSchema schema(keyspace, mark.entries, bookmark.vgtid);
  if (!schema.selection_is_new()) return mark;

  keyspace.require_readable(bookmark.vgtid);
  require_whole_transactions(bookmark, "the job selects other tables");
  CopyStates copies(mark.entries);
  for (const std::string& table : schema.adopt_missing(bookmark.vgtid)) {
    // The sink may have rows from a time when the table was selected before.
    if (copies.automatic()) copies.put(table, {.again = true});
  }
  for (const auto& [table, state] : std::map(copies.unfinished())) {
    if (!schema.selection().contains({keyspace.name(), table})) copies.remove(table);
  }
  add_entries(mark, schema.take_changes());
  add_entries(mark, copies.take_changes());
  return mark;
}

Mark resumed(Keyspace& keyspace, const Mark& mark) {
  Mark start = reselected(keyspace, mark);
  keyspace.require_readable(Bookmark::decode(mark.head.position).vgtid);
  return start;
}

void move_to(Keyspace& keyspace, Mark& mark, const Vgtid& vgtid) {
  const std::vector<std::string> tables = start_afresh(keyspace, mark, vgtid);
  // Whoever chooses a position vouches for the rows before it, but a copy that was under way cannot go on.
  CopyStates copies(mark.entries);
  for (const auto& [table, state] : std::map(copies.unfinished())) {
    copies.start_over(table);
    if (std::ranges::count(tables, table) == 0) copies.remove(table);
  }
  add_entries(mark, copies.take_changes());
}

void mark_for_copying(Keyspace& keyspace, Mark& mark, const std::vector<std::string>& tables) {
  std::vector<std::string> due;
  if (tables.empty()) {
    std::erase_if(mark.entries, [](const auto& entry) { return entry.first.starts_with("copy/"); });
    due = start_afresh(keyspace, mark, keyspace.newest_position());
  } else if (mark.head.position.empty()) {
    throw Failure(Fault::usage, "the job has not run yet", "run it, or leave out --tables");
  } else {
    // A table that was being copied may since have left the job.
    const CopyStates stored(mark.entries);
    mark = resumed(keyspace, mark);
    const Bookmark bookmark = Bookmark::decode(mark.head.position);
    require_whole_transactions(bookmark, "tables are to be copied again");
    KeyspaceSchema schema(keyspace, mark.entries, bookmark.vgtid);
    for (const std::string& name : tables) {
      const std::string table =
          name.starts_with(keyspace.name() + '.') ? name.substr(keyspace.name().size() + 1) : name;
      if (schema.table(table)) {
        due.push_back(table);
      } else if (!stored.unfinished().contains(table)) {
        throw Failure(Fault::usage, "the job has no table " + name, "give --tables names as keyspace.table");
      }
    }
  }
  CopyStates copies(mark.entries);
  for (const std::string& table : due) copies.put(table, {.again = true});
  add_entries(mark, copies.take_changes());
}

}  // namespace millrace::vitess
