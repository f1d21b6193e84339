#include "connectors/file/file_writer.h"

#include <fcntl.h>
#include <fmt/core.h>

#include "connectors/file/file_recovery.h"
#include "connectors/file/own_records.h"
#include "model/crash_point.h"
#include "model/failure.h"
#include "model/log.h"

namespace millrace {
namespace {

File open_locked(const std::filesystem::path& path) {
  create_folder(path.parent_path());
  File file(path, O_RDWR | O_CREAT | O_APPEND);
  if (!file.try_lock()) {
    throw Failure(Fault::blocked, fmt::format("another job or sink is writing to {}", path.string()),
                  "stop it, or give each sink a path of its own");
  }
  if (file.size() == 0) sync_folder(path.parent_path());
  return file;
}

bool ends_inside_a_line(File& file, uint64_t length) {
  if (length == 0) return false;
  char last = '\n';
  file.seek(length - 1);
  file.read(&last, 1);
  return last != '\n';
}

}  // namespace

FileWriter::FileWriter(const std::filesystem::path& path, const SinkRequest& request)
    : mark_(request.stored), file_(open_locked(path)) {
  if (const auto next_ordinal = mark_.head.sink_state.empty() ? ordinal_after_last_record(file_) : std::nullopt) {
    if (!request.start_afresh) {
      throw Failure(
          Fault::blocked,
          fmt::format("{} already holds records, and the job has no state that says up to where", path.string()),
          "restore the state folder; or add to the file from a position of your choice with `millrace state "
          "set`, or from startup.mode with `millrace state reset`");
    }
    mark_.head.next_ordinal = *next_ordinal;
  }
  try {
    written_ = length_to_keep(file_, mark_.head);
  } catch (const Failure& failure) {
    if (!request.start_afresh || failure.fault() != Fault::blocked) throw;
    written_ = file_.size();
  }
  crash_point("file.before_cut");
  if (written_ < file_.size()) file_.truncate(written_);
  crash_point("file.after_cut");
  if (ends_inside_a_line(file_, written_)) append("\n");
  committed_ = written_;
}

FileWriter::~FileWriter() {
  try {
    const uint64_t size = file_.size();
    if (size > committed_ && size <= written_ + attempted_) file_.truncate(committed_);
  } catch (const Failure& failure) {
    log_warning(failure.cause() + "; the next run removes its uncommitted end");
  }
}

void FileWriter::write(const Batch& batch) {
  require_no_other_writer();
  append(batch.encoded.view());
  crash_point("file.after_write");
}

void FileWriter::commit(MarkUpdate& update, bool last) {
  require_no_other_writer();
  if (!file_.still_at_its_path()) {
    throw Failure(Fault::blocked,
                  fmt::format("{} was moved or deleted while the job wrote to it", file_.path().string()),
                  "put the file back; or, to go on in a new one, run `millrace state set` with no position");
  }
  crash_point("file.before_sync");
  file_.sync();
  crash_point("file.after_sync");
  update.head.sink_state = FileState::of(file_, written_, last).encode();
  committed_ = written_;
}

void FileWriter::append(std::string_view bytes) {
  attempted_ = bytes.size();
  file_.write(bytes);
  written_ += bytes.size();
  attempted_ = 0;
}

// The restart that follows sorts out whose bytes are whose.
void FileWriter::require_no_other_writer() const {
  if (file_.size() != written_) {
    throw Failure(Fault::transient, fmt::format("another program has changed {}", file_.path().string()));
  }
}

}  // namespace millrace
