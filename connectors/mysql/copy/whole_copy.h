#pragma once

#include <chrono>
#include <exception>
#include <memory>
#include <optional>
#include <vector>

#include "connectors/mysql/copy/table_copy.h"
#include "model/wait_note.h"

namespace millrace {

/// Copies a table that has no key to cut it by, in one read. The read is exact if the binlog shows no change to the
/// table while it was being opened; else it is tried again. The stream waits at that place until the read has ended.
/// Several InnoDB tables can be read so at one instant, and are then delivered as one transaction.
class WholeCopy final : public TableCopy {
 public:
  /// `session` is kept for the next such table.
  WholeCopy(const std::vector<TablePtr>& tables, bool has_row_locks, CopyContext& context,
            std::optional<CopySession>& session);
  ~WholeCopy() override;

  size_t read_ahead(const BinlogPosition& /*position*/, size_t most) override { return most; }
  CopyStep step(Batch& batch, const BinlogPosition& position) override;
  bool sift(Batch& batch, std::span<Run* const> runs) override;
  void note_cascade() override { note_change(); }

  [[nodiscard]] bool holds_the_stream() const override { return phase_ >= Phase::opened; }
  [[nodiscard]] bool finished() const override { return phase_ == Phase::finished; }
  [[nodiscard]] CopyMark mark() const override { return {.again = rows_ > 0, .rows = rows_}; }
  [[nodiscard]] uint64_t estimated_rows() const override { return estimated_rows_; }

 private:
  enum class Phase : uint8_t { waiting, caught_up, opened, delivering, finished };

  CopySession& session();
  void open(const BinlogPosition& position);
  void select_current();
  [[nodiscard]] const TableName& name() const { return plans_[current_]->table()->name; }
  CopyStep deliver(Batch& batch);
  void note_change();
  void try_again();
  void pause(std::string_view why);

  CopyContext* context_;
  std::optional<CopySession>* session_;
  std::vector<std::shared_ptr<const ResultPlan>> plans_;
  /// The one being read.
  size_t current_ = 0;
  bool has_row_locks_;
  std::chrono::steady_clock::time_point paused_until_;
  std::optional<WaitNote> pause_note_;
  std::chrono::milliseconds next_pause_{250};
  Phase phase_ = Phase::waiting;
  int attempts_ = 0;
  /// Writers were held off while the read was opened, so it is exact whatever the binlog shows before it.
  bool locked_ = false;
  std::exception_ptr failure_;
  Piece piece_;
  uint64_t rows_ = 0;
  uint64_t estimated_rows_ = 0;
};

}  // namespace millrace
