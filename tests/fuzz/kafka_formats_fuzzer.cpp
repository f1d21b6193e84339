// A record in each format, through to what sinks write.
// Input: the format, the producer's spelling, the way to write, then the value, the key and a declared column's type.

#include <array>

#include "codecs/messages/mysql_types.h"
#include "codecs/messages/readers.h"
#include "tests/fuzz/support/fuzzing.h"
#include "tests/fuzz/support/rows.h"

namespace millrace {
namespace {

SpellingSettings spelling_of(uint8_t bits) {
  if (bits == 0) return {};
  return {.bytes = static_cast<BytesSpelling>(bits % 4),
          .bits = static_cast<BitsSpelling>(bits % 3),
          .numbered_labels = (bits & 4) != 0,
          .quoted_json = (bits & 8) != 0,
          .packed_decimals = (bits & 16) != 0,
          .packed_unsigned = (bits & 32) != 0,
          .timestamp_seconds = (bits & 64) != 0,
          .time_unit = static_cast<TimeUnit>(bits % 5),
          .zone = absl::FixedTimeZone((bits & 128) != 0 ? -9000 : 0)};
}

}  // namespace

void fuzz(FuzzInput& input) {
  constexpr std::array makers{make_change_json_reader, make_json_reader, make_canal_reader, make_debezium_reader,
                              make_maxwell_reader};
  constexpr std::array<std::string_view, 4> operations{"", "delete", "update", "ddl"};
  const uint8_t format = input.byte();
  const SpellingSettings spelling = spelling_of(input.byte());
  const uint8_t way = input.byte();
  const ExactCopy value(input.piece(), simd_padding);
  const ExactCopy key(input.piece(), simd_padding);
  RowSettings rows;
  if (!input.at_end()) declare_mysql_column("c", input.piece(), nullptr, rows.columns);
  const DecoderPtr reader = makers.at(format % makers.size())(rows, spelling);

  const Message message{.topic = "d.t", .value = value.view()};
  const RecordFacts facts{.key = key.view(), .operation = operations.at(format / 64), .first_ordinal = 7};
  const bool may_be_statement = reader->may_be_statement(value.view(), facts);
  ChangeList list;
  try {
    reader->decode(message, facts, list);
  } catch (const Failure& failure) {
    require(list.changes.empty(), "a bad record yields nothing");
    require(failure.rejects_a_change() && failure.blamed_ordinal() == 7, "a bad record can be skipped",
            failure.cause());
  }
  require(list.changes.size() <= value.view().size(), "a record has no more changes than bytes");
  for (const Change& change : list.changes) {
    require(may_be_statement || !is_statement(change.operation), "a statement is foreseen", value.view());
    check_cells(change);
  }
  if (!list.changes.empty()) write_change(list.changes.back(), way);
}

}  // namespace millrace
