#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "codecs/formats/format_settings.h"
#include "model/sink.h"
#include "transforms/batching/record_packer.h"

// How an Http sink lays `Batch::encoded` out: as groups, each a head, an entry for each record, and the records' lines.

namespace millrace {

struct PostedRecord {
  /// With its line end, unless it is part of a `concatenate` archive.
  std::string_view text;
  uint64_t ordinal;
};

/// Reads the records of one group, which point into it.
class RecordGroup {
 public:
  struct Head {
    size_t count = 0;
    size_t text_size = 0;
    Archive archive = Archive::none;
    /// `batching` has made it, so it shares no request with another.
    bool stands_alone = false;
  };

  RecordGroup() = default;
  /// Takes the first group off `encoded`, which is not empty.
  explicit RecordGroup(std::string_view& encoded);

  [[nodiscard]] const Head& head() const { return head_; }
  [[nodiscard]] bool has_more() const { return !entries_.empty(); }
  PostedRecord next();

 private:
  Head head_;
  std::string_view entries_;
  std::string_view text_;
};

std::unique_ptr<Mapper> make_group_mapper(const FormatSettings& format);
std::unique_ptr<RecordPacker> make_group_packer(Archive archive);

/// Fills `body` with one or more records.
void join_records(std::span<const PostedRecord> records, bool as_array, Buffer& body);

}  // namespace millrace
