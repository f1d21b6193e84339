#include "connectors/mysql/verify/pending_changes.h"

#include <utility>

#include "connectors/mysql/binlog/locate.h"
#include "connectors/mysql/copy/copy_marks.h"
#include "connectors/mysql/mysql_source.h"
#include "model/text.h"

namespace millrace {

PendingChanges::PendingChanges(MysqlSourceConfig config, MysqlServer& server, Mark mark)
    : config_(std::move(config)), server_(&server), mark_(std::move(mark)) {
  config_.endpoints = {server.endpoint()};
  config_.start = StartMode::latest;
  config_.stop = StopMode::latest;
  config_.stop_at = {};
  // The job's own would evict the job.
  config_.server_id.reset();
  config_.feeds_mysql = {true};
  std::erase_if(mark_.entries, [](const auto& entry) { return CopyMarks::is_copy_entry(entry.first); });
}

bool PendingChanges::read_on(const std::function<bool(Batch&)>& take) {
  constexpr size_t batch_bytes = size_t{4} << 20;
  const BinlogPosition position = BinlogPosition::decode(mark_.head.position);
  if (position.server == server_->identity() && position.place == server_->log_end()) return true;
  const std::unique_ptr<Source> source = make_mysql_source(config_);
  const std::unique_ptr<SourceReader> reader = source->open({.mark = mark_,
                                                             .batch_bytes = batch_bytes,
                                                             .spill_bytes = 2 * batch_bytes,
                                                             .spill_folder = std::filesystem::temp_directory_path()});
  for (Batch batch; !batch.last;) {
    batch.clear();
    reader->read(batch);
    if (!take(batch)) return false;
    mark_.apply(
        {{.next_ordinal = batch.progress.next_ordinal, .position = batch.progress.position}, batch.progress.entries});
  }
  return true;
}

BinlogOffset place_of(const Batch& batch, uint64_t ordinal) {
  const std::string text = batch.places.of(ordinal).position;
  const size_t colon = text.rfind(':');
  return {text.substr(0, colon), parse_number<uint64_t>(text.substr(colon + 1)).value_or(0)};
}

BinlogPosition position_on(MysqlServer& server, const std::string& stored) {
  const BinlogPosition position = BinlogPosition::decode(stored);
  return position.server == server.identity() ? position : locate_stored(server, position);
}

}  // namespace millrace
