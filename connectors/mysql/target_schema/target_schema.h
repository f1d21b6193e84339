#pragma once

#include <functional>
#include <memory>
#include <span>

#include "connectors/mysql/target/target_config.h"
#include "connectors/mysql/target/target_table.h"
#include "model/sink.h"

namespace millrace {

/// What a TargetSchema gets from the writer that owns it. All of it outlives the schema.
struct SchemaContext {
  const TargetConfig* config;
  const SinkRequest* request;
  /// For the schema alone. It takes one statement a call, has no practical time-out, and is ended by the lane's next
  /// writer, which waits for that. So it must never be replaced.
  MysqlSession* session;
  /// No mark with a position was ever committed here, so the save modes apply.
  bool first_start;
  /// The notes as they were committed.
  Entries notes;
  /// Commits changes to the notes at once. Throws if another writer has taken over.
  std::function<void(const EntryChanges&)> save_notes;
  /// Throws unless this writer may send DDL now.
  std::function<void()> before_ddl;
};

/// Makes, checks and alters a target's tables. Used by one thread; calls throw Failure. The writer has no transaction
/// open during any of them, but for `read_anew` and `table_for`.
class TargetSchema {
 public:
  virtual ~TargetSchema() = default;

  /// Takes `Batch::tables`. It is called for a lane's first batch even if that has none, and before the first commit.
  /// `copying` says that a copy is under way, so that indexes may wait for its end.
  virtual void introduce(std::span<const TablePtr> tables, bool copying) = 0;
  /// Reads the target's side of these at once. `table_for` goes by what was last read.
  virtual void read_anew(std::span<const Table* const> tables) = 0;
  /// Throws a blocked Failure if the table is missing and may not be made, or cannot hold the rows. The writer keeps
  /// the result until it next calls another method.
  virtual TargetTable table_for(const Table& incoming) = 0;
  /// Applies the `ddl` and `truncate` records that a batch starts with. The target's mark lies just before them, so
  /// after a crash they come again. A Failure that blames one of them may make them all dead letters.
  virtual void apply(std::span<const Change> statement) = 0;
  /// An opposite job has told of DDL that was run on the target. From then on, tables that it has are taken as they
  /// are.
  virtual void accept_outside_change() = 0;
  /// Whether something waits for `finish_copy`.
  [[nodiscard]] virtual bool awaits_end_of_copy() const = 0;
  virtual void finish_copy() = 0;
  /// Changes to the notes that must commit together with the next mark.
  virtual EntryChanges take_notes() = 0;
};

std::unique_ptr<TargetSchema> make_target_schema(SchemaContext context);

/// The pre-check of a target that is to take `tables`. `resumes` says that it has a mark with a position.
void check_target(const TargetConfig& config, const SinkRequest& request, bool resumes,
                  std::span<const TablePtr> tables, Report& report);

}  // namespace millrace
