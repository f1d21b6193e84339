#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "codecs/ddl/schema_change.h"
#include "connectors/vitess/unit_stream.h"

#include "model/source.h"

namespace millrace::vitess {

/// Puts changes into batches, and numbers them.
class RunWriter {
 public:
  RunWriter(uint64_t next_ordinal, BatchSize batch_bytes)
      : next_ordinal_(next_ordinal), batch_bytes_(std::move(batch_bytes)) {}

  [[nodiscard]] uint64_t next_ordinal() const { return next_ordinal_; }

  /// Adds a transaction's rows, but for the first `delivered` changes, which it counts on. Returns false if they are
  /// many and the batch is full; the next call then goes on with them.
  bool add_transaction(Batch& batch, const Unit& unit, HeldTransaction& rows, uint64_t& delivered);
  [[nodiscard]] bool inside_transaction() const { return taken_ > 0; }
  void add_statement(Batch& batch, const Unit& unit, SchemaChange change);
  /// Completes the runs of copied rows that the batch has from this one on.
  void number_copied(Batch& batch, size_t first_run);

 private:
  void add_place(Batch& batch, const Unit& unit, uint64_t changes_before);

  uint64_t next_ordinal_;
  BatchSize batch_bytes_;
  /// Changes of the transaction so far, delivered now or before.
  uint64_t taken_ = 0;
  std::shared_ptr<const LogNames> names_ = std::make_shared<const LogNames>();
};

}  // namespace millrace::vitess
