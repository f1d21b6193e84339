#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <map>
#include <mutex>

#include "model/change.h"

namespace millrace {

/// The definitions that Millrace producers have sent in headers. They give decoded rows the key and the definition that
/// their format does not tell, so that a sink can make their table. Thread-safe.
class KnownTables {
 public:
  /// It holds for the changes from `ordinal` on.
  void add(TablePtr table, uint64_t ordinal);
  /// Gives a row's table its definition, if that has the same columns.
  void complete(Change& change, ChangeList& list);
  /// The statement at `ordinal` has dropped or renamed the table.
  void note_removal(const TableName& name, uint64_t ordinal);
  /// Forgets the tables that were removed before `ordinal`. All changes before that must have been decoded.
  void forget_removed(uint64_t ordinal);

 private:
  struct Version {
    uint64_t from_ordinal = 0;
    TablePtr table;
    /// By the decoder's table, which the key keeps alive. Null where the columns differ.
    std::map<TablePtr, TablePtr, std::less<>> completed;
  };

  std::atomic<bool> any_ = false;
  std::mutex mutex_;
  std::map<TableName, std::deque<Version>> versions_;
  /// By ordinal.
  std::map<uint64_t, TableName> removals_;
};

}  // namespace millrace
