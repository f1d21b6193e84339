#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>
#include <utility>

#include "connectors/kafka/partitioning.h"
#include "connectors/kafka/stamp.h"
#include "model/buffer.h"
#include "model/table.h"

// How the Kafka mapper hands records to the writer, in `Batch::encoded`. Each is a RecordFrame and then its topic, key,
// value and headers. A header is its name and its value, each a sized text.

namespace millrace {

struct RecordFrame {
  const Table* table = nullptr;
  uint64_t ordinal = 0;
  Placement placement;
  /// These two are set after the mapper has run.
  StampFlags flags;
  bool is_statement = false;
  /// 0 when the topic is that of the record before.
  size_t topic_size = 0;
  /// 0 for null.
  size_t key_size = 0;
  size_t value_size = 0;
  size_t headers_size = 0;
};

/// A view without data is null.
struct MappedRecord {
  RecordFrame frame;
  std::string_view topic;
  std::string_view key;
  std::string_view value;
  std::string_view headers;
};

inline constexpr uint32_t null_text_size = UINT32_MAX;

inline void append_sized_text(std::string_view text, Buffer& out) {
  const uint32_t size = text.data() == nullptr ? null_text_size : static_cast<uint32_t>(text.size());
  char* room = out.reserve(sizeof size + text.size());
  std::memcpy(room, &size, sizeof size);
  out.commit(room + sizeof size + text.copy(room + sizeof size, text.size()));
}

inline void append_header(std::string_view name, std::string_view value, Buffer& headers) {
  append_sized_text(name, headers);
  append_sized_text(value, headers);
}

/// Takes records, or one record's headers, from the front of their bytes.
class MappedBytes {
 public:
  explicit MappedBytes(std::string_view bytes) : rest_(bytes) {}

  [[nodiscard]] bool empty() const { return rest_.empty(); }
  [[nodiscard]] size_t size() const { return rest_.size(); }

  MappedRecord take_record() {
    const auto frame = take_value<RecordFrame>();
    return {frame, take(frame.topic_size), take_or_null(frame.key_size), take_or_null(frame.value_size),
            take(frame.headers_size)};
  }

  std::string_view take_sized_text() {
    const auto size = take_value<uint32_t>();
    return size == null_text_size ? std::string_view() : take(size);
  }

 private:
  std::string_view take(size_t size) {
    const std::string_view taken(rest_.data(), size);
    rest_.remove_prefix(size);
    return taken;
  }
  std::string_view take_or_null(size_t size) { return size == 0 ? std::string_view() : take(size); }

  template <typename Value>
  Value take_value() {
    Value value;
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
    return value;
  }

  std::string_view rest_;
};

}  // namespace millrace
