#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "model/mark.h"

// A lane's mark as records of the marks topic; docs/stored-formats.md gives the format. No I/O.
//
// A commit writes the entries that changed and then the head. A changed entry also holds its former value, which
// counts until a head follows: so a commit without a transaction is atomic too, whatever compaction removes. The head
// says from which offset on every entry can be found, and entries are written again when that falls far behind.

namespace millrace {

struct MarkRecord {
  std::string key;
  /// Empty for a tombstone.
  std::optional<std::string> value;
};

/// What the marks topic holds for one lane.
struct FoundMark {
  std::optional<Mark> mark;
  /// False when the head counts other entries than were found.
  bool whole = true;
  /// Entries that were removed, or whose last record no head followed.
  std::set<std::string> loose_entries;
  /// No record of the mark lies before this offset.
  int64_t first_offset = 0;
  /// Nor any from this one on.
  int64_t next_offset = 0;
  /// The end of the topic when it was read.
  int64_t end_offset = 0;
  /// The state of the sink's RecordStream; may be empty.
  std::string stream;
};

class MarkKeys {
 public:
  MarkKeys(const std::string& job, const std::string& lane);

  [[nodiscard]] const std::string& head() const { return head_; }
  [[nodiscard]] std::string entry(const std::string& name) const;
  /// Empty unless `key` is that of one of the lane's entries.
  [[nodiscard]] std::optional<std::string> entry_name(std::string_view key) const;
  [[nodiscard]] bool owns(std::string_view key) const { return key == head_ || key.starts_with(entry_prefix_); }
  /// The job whose key it is; empty for a key that is no mark's.
  static std::string job_of(std::string_view key);

 private:
  std::string head_;
  std::string entry_prefix_;
};

/// Rebuilds a mark from the topic's committed records, given in order.
class MarkReplay {
 public:
  explicit MarkReplay(MarkKeys keys) : keys_(std::move(keys)) {}

  void add(int64_t offset, std::string_view key, std::optional<std::string_view> value);
  /// Throws a blocked Failure for a record that is damaged or from a newer release.
  [[nodiscard]] FoundMark finish(int64_t end_offset) const;

 private:
  struct Seen {
    int64_t offset;
    std::string value;
  };

  MarkKeys keys_;
  int64_t next_offset_ = 0;
  std::optional<Seen> head_;
  std::map<std::string, Seen> entries_;
};

/// Decides which records each commit writes.
class MarkJournal {
 public:
  /// `resumed` is the mark that the lane goes on from, which need not be the one that was found.
  MarkJournal(MarkKeys keys, const FoundMark& found, const Mark& resumed);

  /// The records of one commit, the head last. Sets the update's `sink_state`, which ends with `stream`.
  std::vector<MarkRecord> records_for(MarkUpdate& update, std::string_view stream = {});
  /// Says where the head of that commit went.
  void committed(int64_t head_offset);

 private:
  [[nodiscard]] MarkRecord entry_record(const std::string& name, const std::optional<std::string>& value) const;

  MarkKeys keys_;
  /// As the topic has them.
  Entries entries_;
  /// What the next commit writes besides its own changes.
  EntryChanges owed_;
  int64_t first_offset_;
  int64_t end_offset_;
  bool rewrite_all_;
};

}  // namespace millrace
