#include "connectors/mysql/binlog/locate.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <vector>

#include "connectors/mysql/binlog/file_scan.h"
#include "connectors/mysql/binlog/locate_gtids.h"
#include "connectors/mysql/server_check.h"

namespace millrace {
namespace {

/// Servers before MySQL 8.0, and MariaDB, log whole seconds: one such may stand for any moment in it.
bool may_be_as_late(int64_t commit_time, int64_t milliseconds) {
  constexpr int64_t second = 1'000'000;
  return (commit_time % second == 0 ? commit_time + second - 1 : commit_time) / 1000 >= milliseconds;
}

BinlogPosition locate_offset(MysqlServer& server, const BinlogOffset& place) {
  const std::vector<BinlogOffset> files = server.log_files();
  const auto file = std::ranges::find(files, place.file, &BinlogOffset::file);
  if (file == files.end()) {
    throw Failure(Fault::blocked,
                  fmt::format("MySQL at {} has no binlog file {}: it was purged or never existed; it has {} to {}",
                              server.endpoint().address(), place.file, files.front().file, files.back().file),
                  "choose a file that SHOW BINARY LOGS lists");
  }
  FileScan scan(server, *file);
  if (place <= scan.position().place) return scan.position();
  BinlogOffset before = scan.position().place;
  // Debezium's offsets name a transaction's BEGIN, which follows its GTID event.
  bool at_begin = false;
  scan.skip_until([&](const BinlogCursor& cursor) {
    if (cursor.position().place < place) before = cursor.position().place;
    const EventType type = cursor.event().type;
    at_begin = cursor.place() == place &&
               (type == EventType::gtid || type == EventType::anonymous_gtid || type == EventType::tagged_gtid);
    return at_begin || cursor.position().place >= place;
  });
  // The end of a file that is complete is the start of the next.
  if (at_begin || scan.position().place == place || place == *file) return scan.position();
  throw Failure(Fault::blocked,
                place > *file ? fmt::format("{} is past the end of that file, {}", place.text(), file->offset)
                              : fmt::format("{} is inside a transaction or an event", place.text()),
                fmt::format("choose an offset between transactions, such as {}", before.offset));
}

BinlogPosition locate_time(MysqlServer& server, int64_t milliseconds) {
  const std::vector<BinlogOffset> files = server.log_files();
  // Creation times are whole seconds, so a file of the same second may have begun after that moment.
  const auto later = std::ranges::partition_point(
      files, [&](const BinlogOffset& file) { return FileScan(server, file).created() < milliseconds / 1000; });
  if (later == files.begin() && files.front().file_number() > 1 &&
      FileScan(server, files.front()).created() > milliseconds / 1000) {
    throw Failure(Fault::blocked,
                  fmt::format("the oldest binlog file of {}, {}, begins after the time {}; older ones were purged",
                              server.endpoint().address(), files.front().file, milliseconds),
                  "choose a later time, or start at the earliest position");
  }
  const auto begins_in_time = [&](const BinlogCursor& cursor) {
    return cursor.transaction().inside() && may_be_as_late(cursor.transaction().header().commit_time, milliseconds);
  };
  for (auto file = later == files.begin() ? later : std::prev(later);; ++file) {
    FileScan scan(server, *file);
    scan.skip_until(begins_in_time);
    if (scan.position().place < *file || std::next(file) == files.end()) return scan.position();
  }
}

BinlogPosition locate_stored_by_gtids(MysqlServer& server, const BinlogPosition& stored, const GtidSet& seen) {
  if (const auto begun = GtidSet::parse(stored.delivered_of)) require_transactions(server, *begun);
  BinlogPosition position = locate_gtids(server, seen);
  position.delivered_changes = stored.delivered_changes;
  position.delivered_of = stored.delivered_of;
  return position;
}

}  // namespace

BinlogPosition locate_end(MysqlServer& server) {
  // MySQL's executed set can trail the end of the log, so the two do not make one position.
  if (server.has_gtids() && !server.is_mariadb()) return locate_gtids(server, server.executed_gtids());
  BinlogPosition end{.server = server.identity(), .place = server.log_end()};
  if (server.is_mariadb()) end.gtids = server.gtids_at(end.place);
  return end;
}

BinlogPosition locate_earliest(MysqlServer& server) {
  return FileScan(server, server.log_files().front()).position();
}

BinlogPosition locate_choice(MysqlServer& server, const PositionChoice& choice) {
  if (choice.offsets) {
    throw Failure(Fault::usage, "--offsets is for a Kafka source", "give --gtid, --file and --pos, or --timestamp");
  }
  if (choice.gtids) {
    const auto gtids = GtidSet::parse(*choice.gtids);
    if (!gtids)
      throw Failure(Fault::usage, "that is not a GTID set", "write UUID:1-5,UUID:1-9, or 0-1-100 for MariaDB");
    return locate_gtids(server, *gtids);
  }
  if (choice.file) return locate_offset(server, {*choice.file, choice.offset.value_or(BinlogOffset::file_start)});
  return locate_time(server, choice.timestamp.value_or(0));
}

BinlogPosition locate_stored(MysqlServer& server, const BinlogPosition& stored) {
  const std::string address = server.endpoint().address();
  if (stored.server != server.identity()) {
    require_complete_log(server);
    if (stored.gtids) return locate_stored_by_gtids(server, stored, *stored.gtids);
    throw Failure(Fault::blocked,
                  fmt::format("{} is the server {}, but the position {} is on {} and has no GTIDs", address,
                              server.identity(), stored.place.text(), stored.server),
                  "read from the first server, or choose a position on this one with `millrace state set`");
  }
  const std::vector<BinlogOffset> files = server.log_files();
  if (stored.place.file_number() < files.front().file_number()) {
    if (stored.gtids && server.has_gtids()) return locate_stored_by_gtids(server, stored, *stored.gtids);
    throw purged(server, fmt::format("{}, where the job must go on; its oldest file is {}", stored.place.text(),
                                     files.front().file));
  }
  const auto file = std::ranges::find(files, stored.place.file, &BinlogOffset::file);
  const bool unanchored = stored.anchor.size == 0 && stored.gtids && server.has_gtids();
  if (file == files.end() || *file < stored.place || (unanchored && !server.lacking(*stored.gtids).empty())) {
    throw log_was_replaced(server, stored);
  }
  return stored;
}

void require_same_server(const MysqlServer& server, const BinlogPosition& stored) {
  if (stored.server == server.identity() || !stored.gtids) return;
  throw Failure(Fault::blocked,
                fmt::format("{} is the server {}, but the job has been reading {} and is to stop at an offset",
                            server.endpoint().address(), server.identity(), stored.server),
                fmt::format("stop by time instead; or give an offset on this server, and move the job here with "
                            "`millrace state set --gtid '{}'`",
                            stored.gtids->text()));
}

}  // namespace millrace
