#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "codecs/messages/message_decoder.h"
#include "codecs/messages/shapes.h"
#include "codecs/messages/spelling.h"

namespace millrace {

/// What a job file says of a topic's rows.
struct RowSettings {
  /// Of records that name none. If empty, the topic's name serves.
  TableName table;
  /// If there are any, only these are read. Their types serve where a record tells none.
  Declaration columns;
  /// In place of the record's.
  std::vector<std::string> key;
  /// Records of other tables are left out. An empty part matches any name.
  TableName only;
};

/// What a job file says of a producer. Whatever is unset is as the format has it.
struct SpellingSettings {
  std::optional<BytesSpelling> bytes;
  std::optional<BitsSpelling> bits;
  std::optional<bool> numbered_labels;
  std::optional<bool> quoted_json;
  std::optional<bool> packed_decimals;
  std::optional<bool> packed_unsigned;
  std::optional<bool> timestamp_seconds;
  std::optional<TimeUnit> time_unit;
  std::optional<absl::TimeZone> zone;
  /// The target's columns have the source's scales.
  bool same_scales = false;

  [[nodiscard]] SpellingPtr over(Spelling usual) const;
};

using DecoderPtr = std::shared_ptr<const MessageDecoder>;

DecoderPtr make_change_json_reader(RowSettings rows, const SpellingSettings& spelling);
DecoderPtr make_json_reader(RowSettings rows, const SpellingSettings& spelling);
DecoderPtr make_canal_reader(RowSettings rows, const SpellingSettings& spelling);
DecoderPtr make_debezium_reader(RowSettings rows, const SpellingSettings& spelling);
DecoderPtr make_maxwell_reader(RowSettings rows, const SpellingSettings& spelling);

}  // namespace millrace
