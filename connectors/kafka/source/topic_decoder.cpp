#include "connectors/kafka/source/topic_decoder.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <new>
#include <span>
#include <utility>

#include "codecs/ddl/schema_change.h"
#include "connectors/kafka/context_headers.h"
#include "connectors/kafka/null_documents.h"

namespace millrace {
namespace {

/// A record is held once as it came, and about twice more as cells and as the sink's text.
size_t weight_of(const HeldRecord& record) {
  return (3 * size_t{record.size}) + sizeof(Run) + sizeof(Change);
}

void restore_statement(std::string_view header, Change& change, ChangeList& out) {
  const auto statement = std::make_shared<const SchemaChange>(with_statement_header(*change.statement, header));
  change.statement = statement.get();
  change.table = statement->table.get();
  out.owners.push_back(statement);
}

/// Makes one update again of the last two changes, since a delete would set off the target's cascades.
void rejoin_update(std::vector<Change>& changes) {
  const Change& insert = changes.back();
  Change& removal = changes[changes.size() - 2];
  const bool adjacent = removal.ordinal + removal.message->value.size() == insert.ordinal;
  if (!adjacent || removal.operation != Operation::remove || insert.operation != Operation::insert ||
      removal.table->name != insert.table->name || removal.table->columns != insert.table->columns) {
    return;
  }
  const Cell* const before = removal.before;
  removal = insert;
  removal.operation = Operation::update;
  removal.before = before;
  changes.pop_back();
}

/// Its insert may have been delivered already, and the delete would then remove it.
Failure row_has_moved(const std::string& place) {
  return {Fault::usage,
          "at " + place +
              ", the producer has moved a row to another partition or topic, since it does not choose them "
              "by the table's key alone, and a spread job keeps no order between those",
          "remove env.spread, and then copy the table again with `millrace resnapshot` of the producer"};
}

/// No record shows how its partition was chosen, and no part sees the rows of another.
Failure partitioning_is_unknown(const std::string& place) {
  return {Fault::usage,
          "at " + place +
              ", the producer is not Millrace and may send one row's changes to several partitions, and a spread job "
              "keeps no order between those",
          "if it chooses partitions by the primary key, the table or the database alone, set partitioned_by_key = "
          "true in the Kafka source; else remove env.spread"};
}

/// Whether only a statement can mend a refusal; 1406 is a value too long for its column. A row that clashes with others
/// must not wait, since later rows of other partitions would pass it and could make it fit.
bool lacks_room(std::string_view cause) {
  constexpr std::array<std::string_view, 3> phrases{"has no column", "has no table", "(error 1406)"};
  return std::ranges::any_of(phrases, [&](std::string_view phrase) { return cause.find(phrase) != std::string::npos; });
}

}  // namespace

TopicDecoder::TopicDecoder(std::string topic, const KafkaSourceConfig& config, std::shared_ptr<KnownTables> tables,
                           LaneMemory& lane)
    : topic_(std::move(topic)),
      config_(config),
      format_(config.subscription_of(topic_)->decoder.get()),
      tables_(std::move(tables)),
      lane_(lane) {}

uint64_t TopicDecoder::add_run(const HeldRecord& record, uint64_t ordinal, bool completes_update, Batch& batch) const {
  if (const std::string_view header = record.part(Part::definition); !header.empty()) {
    if (TablePtr table = read_table_header(header)) tables_->add(std::move(table), ordinal);
  }
  if (record.may_be_statement) tables_->forget_removed(lane_.journal.committed());
  const size_t offset = batch.raw.size();
  batch.raw.append(record.bytes());
  reinterpret_cast<HeldRecord*>(batch.raw.data() + offset)->completes_update = completes_update;
  const Operation row_operation = completes_update ? Operation::update : Operation::insert;
  batch.runs.push_back({.decoder = this,
                        .offset = offset,
                        .size = record.size,
                        .count = 1,
                        .operation = record.may_be_statement ? Operation::ddl : row_operation,
                        .commit_time = record.facts(ordinal).time,
                        .first_ordinal = ordinal});
  batch.weight += weight_of(record);
  return ordinal + record.part(Part::value).size();
}

void TopicDecoder::decode(const Run& run, std::string_view bytes, ChangeList& out) const {
  const HeldRecord& record = HeldRecord::in(bytes);
  const Message& message =
      *new (out.arena.allocate<Message>(1)) Message{topic_, record.partition, record.offset, record.part(Part::value)};
  const size_t first = out.changes.size();
  format_->decode(message, record.facts(run.first_ordinal), out);
  for (Change& change : std::span(out.changes).subspan(first)) {
    change.message = &message;
    change.skips_foreign_keys = record.flags.skips_foreign_keys;
    if (record.flags.copied && change.operation == Operation::insert) change.operation = Operation::read;
    if (change.statement == nullptr) {
      const std::string_view nulls = record.part(Part::json_nulls);
      if (!nulls.empty()) restore_null_documents(nulls, change, out.arena);
      tables_->complete(change, out);
    } else if (!record.part(Part::statement).empty()) {
      restore_statement(record.part(Part::statement), change, out);
      if (change.statement->effect == TableEffect::removed) tables_->note_removal(change.table->name, change.ordinal);
    }
  }
  if (config_.part && record.flags.moves_row) throw row_has_moved(place_of(record));
  if (config_.part && record.foreign && !config_.partitioned_by_key && out.changes.size() > first) {
    throw partitioning_is_unknown(place_of(record));
  }
  if (record.completes_update && first > 0 && out.changes.size() == first + 1) rejoin_update(out.changes);
}

std::string TopicDecoder::place_of(const HeldRecord& record) const {
  return fmt::format("topic {}, partition {}, offset {}", topic_, record.partition, record.offset);
}

void TopicDecoder::describe(std::string_view bytes, bool whole, DeadLetter& letter) const {
  const HeldRecord& record = HeldRecord::in(bytes);
  letter.position = place_of(record);
  if (letter.table.table.empty()) letter.operation = record.may_be_statement ? "statement" : "record";
  if (config_.hides_values) {
    letter.withheld = letter.change.empty();
  } else if (whole) {
    letter.record = record.part(Part::value);
    letter.key = record.part(Part::key);
  }
}

void TopicDecoder::retry_if_early(std::string_view bytes, const Rejection& rejection) const {
  const HeldRecord& record = HeldRecord::in(bytes);
  const std::string& cause = rejection.failure.cause();
  if (record.stream != 0 || record.may_be_statement || !rejection.change || lane_.partitions < 2 ||
      config_.schema_wait.count() == 0 || !lacks_room(cause)) {
    return;
  }
  // A bounded run has all that it will get.
  const auto wait = config_.bounded ? std::chrono::milliseconds(0) : config_.schema_wait;
  const Hold hold{record.offset, config_.schema_wait.count(), std::chrono::steady_clock::now() + wait};
  std::string shape = rejection.change->table->name.dotted();
  for (const Column& column : rejection.change->table->columns) shape.append(1, '\0').append(column.name);
  if (!lane_.early_rows.hold({topic_, record.partition}, hold, rejection.ordinal(), shape)) return;
  throw Failure(Fault::transient,
                fmt::format("at {}: {}; the row waits for DDL on another partition", place_of(record), cause),
                rejection.failure.remedy());
}

}  // namespace millrace
