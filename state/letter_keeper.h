#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "model/batch.h"
#include "model/mark.h"
#include "state/letter_file.h"
#include "state/letter_maker.h"
#include "state/skip_orders.h"

namespace millrace {

struct LetterRules {
  /// Empty for a job without state, which can only stop.
  std::filesystem::path folder;
  /// `on_error = dead_letter`
  bool keep_rejected = false;
};

/// Decides for one lane whether a rejected change becomes a dead letter or stops it. Not thread-safe.
class LetterKeeper {
 public:
  /// `resumed` is the mark that the sink resumes from, and loses its skip orders to this. Unless the letters are kept
  /// `in_sink`, those that earlier runs wrote beyond it are undone.
  LetterKeeper(const LetterRules& rules, const std::string& lane, Mark& resumed, bool in_sink);

  /// Returns if the change is now a dead letter. Otherwise throws its Failure, with the position and the letter.
  /// A Failure that already has a letter comes from the source's reader, and passes only by `millrace skip`.
  void judge(const Batch& batch, const Rejection& rejection);
  /// As `SinkRequest::take_letters`.
  std::vector<std::string> take(uint64_t next_ordinal, EntryChanges& entries);
  /// Makes the state folder's letters durable, and adds the used orders to `entries`. The sink must not commit before.
  void sync(EntryChanges& entries);

 private:
  struct Waiting {
    uint64_t ordinal;
    std::string letter;
    EntryChanges used_order;
  };

  void log(const DeadLetter& letter);

  bool keep_rejected_;
  bool has_state_;
  LetterMaker maker_;
  SkipOrders orders_;
  EntryChanges used_orders_;
  std::optional<LetterFile> file_;
  /// For the sink to take.
  std::vector<Waiting> waiting_;
  uint64_t unlogged_ = 0;
  std::optional<std::chrono::steady_clock::time_point> last_logged_;
};

}  // namespace millrace
