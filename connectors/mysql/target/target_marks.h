#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/mysql/connection.h"
#include "model/mark.h"

namespace millrace {

/// A lane's rows in the tables `marks`, `mark_entries` and `dead_letters` of the target. Calls throw Failure.
class TargetMarks {
 public:
  struct Stored {
    Mark mark;
    /// What the sink keeps for itself, beside the source's entries.
    Entries notes;
  };

  TargetMarks(std::string_view database, std::string job, std::string lane);

  /// The lane's key in those tables: 32 hex digits, kept as text in their first column.
  [[nodiscard]] const std::string& id() const { return id_; }
  [[nodiscard]] const std::string& lane() const { return lane_; }
  /// Those of another lane of the job.
  [[nodiscard]] TargetMarks of_lane(std::string lane) const;

  /// Both are empty if the target has no mark. They lock nothing, and read in the session's transaction if it has one.
  [[nodiscard]] std::optional<MarkHead> read_head(MysqlConnection& connection) const;
  [[nodiscard]] std::optional<Stored> read(MysqlConnection& connection) const;
  /// Shows `use` the notes of each lane of the target's other jobs.
  void read_other_jobs(MysqlConnection& connection,
                       const std::function<void(const std::string& job, const Entries& notes)>& use) const;
  /// Makes the session's transaction one of the lane's in the binlog, and keeps the lane from committing until it ends.
  [[nodiscard]] std::optional<MarkHead> sign(MysqlConnection& connection) const;
  /// Whether a process has taken the lane over, and is still connected.
  [[nodiscard]] bool has_writer(MysqlConnection& connection) const;

  /// Makes the tables if need be, ends the sessions of the lane's earlier writers, and keeps them from committing.
  /// It enlists `connection` in slot 0. The epoch is 0 if the target has no mark. `admit` sees the last writer's fence
  /// before any session is ended, and again under its lock, and throws to leave the lane to that writer.
  Stored take_over(MysqlConnection& connection, const std::function<void(uint64_t fence)>& admit = [](uint64_t) {});
  /// Rises with each `take_over`.
  [[nodiscard]] uint64_t fence() const { return fence_; }
  /// Enlists `connection` in slot 0, and throws if another writer has taken over. So what it runs next either ends
  /// before the next writer begins, or is ended by it.
  void require_lane(MysqlConnection& connection) const;
  /// Marks a session as this lane's, so that the next `take_over` can end it. Each open session needs its own slot.
  void enlist(MysqlConnection& connection, size_t slot) const;
  static constexpr size_t slots = 18;

  /// Writes in the session's open transaction. Throws if another writer has taken over.
  void write(MysqlConnection& connection, const MarkUpdate& update, const EntryChanges& notes) const;
  void write_notes(MysqlConnection& connection, const EntryChanges& notes) const;
  /// Writes in the session's open transaction, which must go on to `write`.
  void write_letters(MysqlConnection& connection, std::vector<std::string> letters);
  void read_letters(MysqlConnection& connection, const std::function<void(std::string_view)>& use) const;

 private:
  [[nodiscard]] uint64_t read_fence(MysqlConnection& connection) const;
  [[nodiscard]] std::optional<MarkHead> select_head(MysqlConnection& connection, std::string_view ending) const;
  [[nodiscard]] Stored read_entries(MysqlConnection& connection) const;
  void make_tables(MysqlConnection& connection) const;
  void end_enlisted(MysqlConnection& connection) const;
  void update_fenced(MysqlConnection& connection, std::string_view assignments) const;
  void write_entries(MysqlConnection& connection, std::string_view owner, const EntryChanges& changes) const;
  [[nodiscard]] std::string lock_name(size_t slot) const;

  std::string database_;
  std::string job_;
  std::string lane_;
  std::string id_;
  uint64_t fence_ = 0;
  /// The number of the letters' last piece, once it is known.
  std::optional<uint64_t> last_piece_;
};

}  // namespace millrace
