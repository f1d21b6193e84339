#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <memory>
#include <string_view>

#include "codecs/messages/message_decoder.h"
#include "connectors/kafka/stamp.h"
#include "model/buffer.h"

namespace millrace {

enum class Part : uint8_t {
  value,
  key,
  operation,
  database,
  table,
  previous_topic,
  next_topic,
  definition,
  json_nulls,
  statement
};

inline constexpr size_t part_count = static_cast<size_t>(Part::statement) + 1;
using Parts = std::array<std::string_view, part_count>;

/// A fetched record, as it waits for its turn and then lies in `Batch::raw`. Its parts follow it in memory.
struct HeldRecord {
  int64_t offset = 0;
  /// Milliseconds since 1970; 0 if the broker has none.
  int64_t time = 0;
  /// As in Stamp. 0 for the records of all other producers.
  uint64_t stream = 0;
  uint64_t sequence = 0;
  /// The same for each copy of a statement that another producer sent to several partitions; 0 for anything else.
  uint64_t statement_id = 0;
  int32_t partition = 0;
  uint32_t digest = 0;
  /// With the parts, and padded so that another can follow.
  uint32_t size = 0;
  std::array<uint32_t, part_count> part_ends{};
  StampFlags flags;
  /// It has no stamp.
  bool foreign : 1 = true;
  bool may_be_statement : 1 = false;
  /// Known only if it has a `statement_id`.
  bool removes_rows : 1 = false;
  /// It is the insert of an update whose delete is the run before.
  bool completes_update : 1 = false;

  /// Appends `head` and the parts to `out`, whose size must suit the alignment. Valid until that grows.
  static HeldRecord& append(HeldRecord head, const Parts& parts, Buffer& out);
  static const HeldRecord& in(std::string_view bytes) { return *reinterpret_cast<const HeldRecord*>(bytes.data()); }

  [[nodiscard]] std::string_view bytes() const { return {reinterpret_cast<const char*>(this), size}; }
  [[nodiscard]] std::string_view part(Part which) const {
    const auto index = static_cast<size_t>(which);
    const uint32_t start = index == 0 ? sizeof(HeldRecord) : part_ends[index - 1];
    return {bytes().data() + start, part_ends[index] - start};
  }
  [[nodiscard]] RecordFacts facts(uint64_t first_ordinal) const;
};

/// Copies of records, first in and first out. Its memory follows what it holds.
class RecordQueue {
 public:
  [[nodiscard]] bool empty() const { return chunks_.empty(); }
  [[nodiscard]] size_t memory() const { return memory_; }
  [[nodiscard]] const HeldRecord& front() const { return HeldRecord::in({chunks_.front().bytes.get() + read_, 0}); }

  void push(const HeldRecord& record);
  void pop();

 private:
  struct Chunk {
    std::unique_ptr<char[]> bytes;
    size_t capacity = 0;
    size_t size = 0;
  };

  std::deque<Chunk> chunks_;
  size_t read_ = 0;
  size_t memory_ = 0;
};

}  // namespace millrace
