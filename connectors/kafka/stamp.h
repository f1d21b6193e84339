#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// The headers by which a Kafka source restores the order and the transactions of a Kafka sink. docs/kafka.md gives the
// format.

namespace millrace {

inline constexpr std::string_view stamp_header = "millrace";
inline constexpr std::string_view table_header = "millrace.table";
inline constexpr std::string_view statement_header = "millrace.statement";
/// The whole stamp of a record in a marks topic.
inline constexpr std::string_view mark_stamp = "mark";

struct StampFlags {
  bool ends_transaction : 1 = false;
  /// The rest of its source transaction comes in a later Kafka transaction.
  bool ends_part : 1 = false;
  /// The update that it stands for goes on in the next record.
  bool continued : 1 = false;
  /// And it leaves the table's key as it is, so that one row's changes are in two places.
  bool moves_row : 1 = false;
  bool copied : 1 = false;
  bool skips_foreign_keys : 1 = false;
};

struct Stamp {
  /// Stands for one sink of one job. 0 if that writes without transactions, and so cannot count its records.
  uint64_t stream = 0;
  /// Counts the stream's records from 1.
  uint64_t sequence = 0;
  StampFlags flags;
  /// Of the records before and after it. Empty for its own, and where there is none or it is not known.
  std::string_view previous_topic;
  std::string_view next_topic;
};

/// Most bytes of the header, less the topics.
inline constexpr size_t stamp_room = 64;

/// Replaces the content of `text`.
void write_stamp(const Stamp& stamp, std::string& text);

/// Empty for a text that is no stamp. Throws a blocked Failure for one of a later release.
std::optional<Stamp> read_stamp(std::string_view text);

}  // namespace millrace
