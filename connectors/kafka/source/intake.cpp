#include "connectors/kafka/source/intake.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <utility>

#include "connectors/kafka/client/handles.h"
#include "connectors/kafka/null_documents.h"
#include "model/failure.h"
#include "transforms/statements/statement_view.h"

namespace millrace {
namespace {

constexpr std::array<std::pair<std::string_view, Part>, 6> header_parts{{{"operation", Part::operation},
                                                                         {"database", Part::database},
                                                                         {"table", Part::table},
                                                                         {table_header, Part::definition},
                                                                         {null_documents_header, Part::json_nulls},
                                                                         {statement_header, Part::statement}}};

std::string_view& at(Parts& parts, Part part) {
  return parts[static_cast<size_t>(part)];
}

}  // namespace

const HeldRecord& Intake::take(const rd_kafka_message_t& message, const std::string& topic,
                               const MessageDecoder& decoder) {
  constexpr int64_t year_10000 = 253'402'300'800'000;
  Parts parts{view_of(message.payload, message.len), view_of(message.key, message.key_len)};
  HeldRecord head{.offset = message.offset,
                  .time = std::clamp<int64_t>(rd_kafka_message_timestamp(&message, nullptr), 0, year_10000),
                  .partition = message.partition};
  const std::string_view value = at(parts, Part::value);
  head.digest =
      static_cast<uint32_t>(XXH3_64bits_withSeed(value.data(), value.size(), static_cast<uint64_t>(head.time)));

  const std::string_view stamped = read_headers(message, parts);
  if (stamped == mark_stamp) parts = {};
  if (const auto stamp = stamped.empty() ? std::nullopt : read_stamp(stamped)) {
    head.stream = follows_streams_ ? stamp->stream : 0;
    head.sequence = stamp->sequence;
    head.flags = stamp->flags;
    head.foreign = false;
    at(parts, Part::previous_topic) = stamp->previous_topic;
    at(parts, Part::next_topic) = stamp->next_topic;
  }

  record_.clear();
  HeldRecord& record = HeldRecord::append(head, parts, record_);
  const std::string_view padded = record.part(Part::value);
  record.may_be_statement = !padded.empty() && decoder.may_be_statement(padded, record.facts(0));
  if (record.may_be_statement && record.stream == 0) record.statement_id = statement_id(record, topic, decoder);
  record.removes_rows = record.statement_id != 0 && removes_rows(trial_.changes.front());
  return record;
}

std::string_view Intake::read_headers(const rd_kafka_message_t& message, Parts& parts) {
  rd_kafka_headers_t* headers = nullptr;
  std::string_view stamp;
  if (rd_kafka_message_headers(&message, &headers) != RD_KAFKA_RESP_ERR_NO_ERROR) return stamp;
  const char* name = nullptr;
  const void* value = nullptr;
  size_t size = 0;
  for (size_t i = 0; rd_kafka_header_get_all(headers, i, &name, &value, &size) == RD_KAFKA_RESP_ERR_NO_ERROR; ++i) {
    if (name == stamp_header) {
      stamp = view_of(value, size);
      continue;
    }
    for (const auto& [header, part] : header_parts) {
      // Columns that were moved into headers come later, and may have these names.
      if (name == header && at(parts, part).empty()) at(parts, part) = view_of(value, size);
    }
  }
  return stamp;
}

uint64_t Intake::statement_id(const HeldRecord& record, const std::string& topic, const MessageDecoder& decoder) {
  const Message message{topic, record.partition, record.offset, record.part(Part::value)};
  // Each copy has a broker's time of its own.
  RecordFacts facts = record.facts(1);
  facts.time = 0;
  trial_.clear();
  try {
    decoder.decode(message, facts, trial_);
  } catch (const Failure&) {
    return 0;  // It is reported in its turn.
  }
  if (trial_.changes.empty() || trial_.changes.front().statement == nullptr) return 0;
  const Change& change = trial_.changes.front();
  const std::string identity = fmt::format("{} {} {} {} {}", topic, name_of(change.operation), change.commit_time,
                                           change.table->name.dotted(), change.sql);
  return XXH3_64bits(identity.data(), identity.size()) | 1U;
}

}  // namespace millrace
