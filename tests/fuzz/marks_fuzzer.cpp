// Everything that a job stores and reads again. Input: which reader, then a text, then keys and values in turn.

#include <array>

#include "codecs/binlog/binlog_position.h"
#include "codecs/ddl/cascades.h"
#include "codecs/ddl/printer.h"
#include "codecs/ddl/stored_catalog.h"
#include "codecs/text/unicode.h"
#include "codecs/vstream/vgtid.h"
#include "connectors/kafka/mark_records.h"
#include "connectors/kafka/source/position.h"
#include "connectors/kafka/source/statement_ledger.h"
#include "connectors/kafka/stamp.h"
#include "connectors/mysql/copy/copy_marks.h"
#include "connectors/mysql/target_schema/schema_notes.h"
#include "connectors/vitess/copy/copy_states.h"
#include "state/letter_format.h"
#include "state/mark_format.h"
#include "tests/fuzz/support/fuzzing.h"
#include "tests/fuzz/support/server.h"
#include "transforms/batching/overhang.h"

namespace millrace {
namespace {

/// `respell` reads a text and writes it again. What it writes must be read, and come out the same.
void require_stable(const std::string& text, const auto& respell) {
  const std::string once = respell(text);
  require_same(unrefused("what was written reads back", once, [&] { return respell(once); }), once,
               "what was written reads back the same");
}

Mark with_changes(Mark mark, const EntryChanges& changes) {
  mark.apply({mark.head, changes});
  return mark;
}

void read_head(const Mark& mark) {
  require_stable(mark.head.position, [](const auto& text) { return encode_mark_head(decode_mark_head(text)); });
}

void read_binlog_position(const Mark& mark) {
  require_stable(mark.head.position, [](const auto& text) { return BinlogPosition::decode(text).encode(); });
  static_cast<void>(BinlogPosition::decode(mark.head.position).place.file_number());
}

void read_gtids(const Mark& mark) {
  const std::optional<GtidSet> set = GtidSet::parse(mark.head.position);
  if (!set) return;
  require(GtidSet::parse(set->text()) == set, "a GTID set reads back from text", set->text());
  if (!set->mariadb().empty()) return;
  require(unrefused("a GTID set decodes", set->text(), [&] { return GtidSet::decode(set->encode()); }) == set,
          "a GTID set reads back from bytes", set->text());
  for (const auto& [text, unused] : mark.entries) {
    GtidSet both = GtidSet::parse(text).value_or(GtidSet()).minus(*set);
    require(both.minus(*set) == both, "what was taken out is gone", text);
    both.add(*set);
    require(set->minus(both).empty(), "what was added is there", text);
  }
}

void read_vitess_position(const Mark& mark) {
  succeeds([&] { vitess::covers_keyspace(vitess::parse_vgtid(mark.head.position, "k")); });
  require_stable(mark.head.position, [](const auto& text) { return vitess::Bookmark::decode(text).encode(); });
}

void read_kafka_position(const Mark& mark) {
  const KafkaPosition position = KafkaPosition::of(mark);
  static_cast<void>(StatementLedger(position.statements).state());
  Progress progress;
  PositionWriter(position, mark.entries).write(progress);
  const Mark written = with_changes({{.position = progress.position}, mark.entries}, progress.entries);
  const auto again = unrefused("a position reads back", progress.position, [&] { return KafkaPosition::of(written); });
  require_same(again.describe(3).json, position.describe(3).json, "a position reads back the same");
}

void read_catalog(const Mark& mark) {
  Catalog catalog = empty_catalog();
  restore_catalog(mark.entries, catalog);
  find_cascades(catalog);
  for (const auto& [name, definition] : catalog.tables()) create_text(name, *catalog.table(name)->definition);
}

void read_copies(const Mark& mark) {
  succeeds([&] { CopyMarks{mark.entries}; });
  vitess::CopyStates{mark.entries};
}

void read_target_notes(const Mark& mark) {
  SchemaNotes(mark.entries, {}).take();
}

void read_overhang(const Mark& mark) {
  Overhang::of(mark);
}

void read_marks_topic(const Mark& mark) {
  const MarkKeys keys("j", "s");
  MarkReplay replay(keys);
  int64_t offset = 0;
  for (const auto& [key, value] : mark.entries) replay.add(offset++, keys.entry(key), value);
  replay.add(offset++, keys.head(), mark.head.position);
  const FoundMark found = replay.finish(offset);
  if (!found.mark) return;

  MarkUpdate update{found.mark->head, {{"new", "1"}}};
  for (const MarkRecord& record : MarkJournal(keys, found, *found.mark).records_for(update)) {
    replay.add(offset++, record.key, record.value);
  }
  const FoundMark later = unrefused("a commit reads back", {}, [&] { return replay.finish(offset); });
  require(later.mark && later.mark->entries == with_changes(*found.mark, update.entries).entries,
          "a commit reads back the same");
}

void read_stamp_header(const Mark& mark) {
  require_stable(mark.head.position, [](const std::string& text) {
    const std::optional<Stamp> stamp = read_stamp(text);
    if (!stamp) throw Failure(Fault::blocked, "no stamp");
    std::string written;
    write_stamp(*stamp, written);
    return written;
  });
}

void read_letter(const Mark& mark) {
  ordinal_of_letter(mark.head.position);
  describe_letter(mark.head.position);
}

}  // namespace

void fuzz(FuzzInput& input) {
  constexpr std::array readers{read_head,           read_binlog_position, read_gtids,        read_vitess_position,
                               read_kafka_position, read_catalog,         read_copies,       read_target_notes,
                               read_overhang,       read_marks_topic,     read_stamp_header, read_letter};
  const auto read = readers.at(input.byte() % readers.size());
  Mark mark{{.position = std::string(input.piece())}};
  while (!input.at_end()) {
    // A source writes no other keys.
    const std::string key = valid_utf8(input.piece());
    mark.entries[key] = input.piece();
  }
  read(mark);
}

}  // namespace millrace
