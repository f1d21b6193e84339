#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/dead_letter.h"
#include "state/mark_store.h"

// What `millrace skip` works with. An order is an entry of a lane's mark, so it goes wherever the job goes. It lets one
// change become a dead letter, and only one with its fingerprint. Calls throw Failure.

namespace millrace {

/// Starts the key of each order.
inline constexpr std::string_view skip_order_prefix = "skip/";

/// What a job has stopped on.
struct Stop {
  std::string fingerprint;
  /// The lane that stopped, and at which of its changes.
  std::string sink;
  uint64_t stopped_at = 0;
  /// As it would have been stored then.
  std::string letter;
};

/// Remembers it in the folder of dead letters, in place of anything before.
void record_stop(const std::filesystem::path& folder, const DeadLetter& letter);
std::optional<Stop> recorded_stop(const std::filesystem::path& folder);
void forget_stop(const std::filesystem::path& folder);

void order_skip(const std::string& fingerprint, Mark& mark);
/// Drops the mark's orders, and forgets the stop.
void cancel_skips(const std::filesystem::path& folder, Mark& mark);

/// Keeps a skipped thing in the folder, to be listed until its lane has passed it.
void keep_in_view(const std::filesystem::path& folder, const Stop& stop, const Marks& stored);
/// The letters of the things that were skipped here, and that the lane has yet to reach. `mark` is called only if
/// there may be some.
std::vector<std::string> letters_ahead_of(const std::filesystem::path& folder, const std::string& lane,
                                          const std::function<Mark()>& mark);

/// The orders of a running lane.
class SkipOrders {
 public:
  /// Takes them out of `entries`, where a source might drop them.
  explicit SkipOrders(Entries& entries);

  /// Uses up an order that covers the letter, and returns what that does to the mark. Empty if there is none.
  EntryChanges use(const DeadLetter& letter);

 private:
  Entries orders_;
};

}  // namespace millrace
