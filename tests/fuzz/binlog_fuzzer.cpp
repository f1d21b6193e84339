// Binlog events, through transactions, statements and table maps to rows and records.
// Input: settings, the way to write, then a piece for each event: its type, its flags and its body.

#include <map>

#include "codecs/binlog/binlog_position.h"
#include "codecs/binlog/event_bodies.h"
#include "codecs/binlog/mariadb_events.h"
#include "codecs/binlog/partial_update.h"
#include "codecs/binlog/payload.h"
#include "codecs/binlog/row_plan.h"
#include "codecs/binlog/transaction_tracker.h"
#include "codecs/ddl/follower.h"
#include "tests/fuzz/support/fuzzing.h"
#include "tests/fuzz/support/rows.h"
#include "tests/fuzz/support/server.h"
#include "tests/unit/codecs/binlog/events.h"

namespace millrace {
namespace {

/// Does what the reader does with each event, less what needs a server.
class Stream {
 public:
  Stream(uint8_t settings, uint8_t way) : way_(way), checksums_((settings & 1) != 0), mariadb_((settings & 2) != 0) {
    charsets_.keeps_stored_values = way % 8 >= 5;
    charsets_.style = {(settings & 4) == 0, (settings & 4) == 0};
    std::string description = mariadb_ ? "MariaDB" : "8.4";
    description += checksums_ ? std::string("\1") : std::string(5, '\0');
    receive(event_bytes(EventType::format_description, description, {.checksum = checksums_}));
  }

  /// Gives it the length and the checksum that the fuzzer could not guess.
  void send(FuzzInput piece) {
    const EventType type{piece.byte()};
    const uint8_t flags = piece.byte();
    const std::string_view body = piece.piece();
    const auto end = static_cast<uint32_t>(position_.place.offset + Event::header_size + body.size());
    receive(type == EventType{0} ? std::string(body) : event_bytes(type, body, {end, flags, checksums_}));
  }

  void check_position() const {
    const std::string stored = position_.encode();
    require(unrefused("a position reads back", stored, [&] { return BinlogPosition::decode(stored); }) == position_,
            "a position reads back the same", stored);
  }

 private:
  void receive(const std::string& bytes) {
    const ExactCopy exact(bytes);
    const Event event = framing_.unwrap(exact.view());
    position_.place.move_past(event);
    if (is_compressed(event.type)) {
      Buffer storage;
      follow(inflate(event, storage));
    } else if (event.type == EventType::transaction_payload) {
      static PayloadReader payload;
      payload.open(event);
      while (const std::optional<Event> inner = payload.next()) follow(*inner);
    } else {
      follow(event);
    }
  }

  void follow(const Event& event) {
    switch (tracker_.follow(event)) {
      case EventRole::table_map: map_table(event); break;
      case EventRole::rows: read_rows(parse_rows_event(event)); break;
      case EventRole::statement: follow_ddl(parse_statement(event)); break;
      default: break;
    }
    GtidSet seen = parse_earlier_gtids(event).value_or(GtidSet());
    if (tracker_.just_ended() && tracker_.header().gtid) seen.add(*tracker_.header().gtid);
    // No server logs the other family's.
    if (mariadb_) seen = GtidSet(seen.mariadb());
    if (mariadb_ || seen.mariadb().empty()) position_.gtids->add(seen);
  }

  void follow_ddl(const LoggedStatement& statement) {
    const Dialect dialect = dialect_of(charsets_, mariadb_, mariadb_ ? 101100 : 80402);
    catalog_.atomically([&] { follow_statement(statement, dialect, catalog_); });
  }

  void map_table(const Event& event) {
    const TableMapHeader header = parse_table_map_header(event);
    const TableMap map = parse_table_map(header.description, event.family);
    const DefinitionPtr known = catalog_.find(map.name);
    const TablePtr table =
        known && known->trusted ? catalog_.table(map.name) : table_from_full_metadata(map, charsets_);
    if (table) plans_[header.table_id] = std::make_unique<RowPlan>(table, map, charsets_);
  }

  void read_rows(const RowsEvent& event) {
    const auto found = plans_.find(event.table_id);
    if (found == plans_.end()) return;
    const RowPlan& plan = *found->second;
    Buffer whole;
    if (event.partial_json) append_whole_update(plan, event.rows, PatchedDocuments::rebuilt, whole);
    const ExactCopy unpadded(event.partial_json ? whole.view() : event.rows);
    const Run run{.decoder = &plan,
                  .count = plan.measure(event.operation, unpadded.view()).count,
                  .operation = event.operation,
                  .first_ordinal = 1};
    const std::vector<std::string> singles = plan.split(run, unpadded.view());
    require(singles.size() == run.count, "a run splits into its changes");

    const ExactCopy rows(unpadded.view(), simd_padding);
    ChangeList list;
    plan.decode(run, rows.view(), list);
    require(list.changes.size() == run.count, "decoding finds the changes that were counted");
    if (list.changes.empty()) return;
    check_cells(list.changes.front());
    write_change(list.changes.front(), way_);
    require_same_alone(run, singles.back(), list.changes.back());
  }

  static void require_same_alone(Run run, std::string_view single, const Change& in_run) {
    run.count = 1;
    const ExactCopy bytes(single, simd_padding);
    ChangeList alone;
    unrefused("a change decodes alone", {}, [&] { run.decoder->decode(run, bytes.view(), alone); });
    for (const auto image : {&Change::before, &Change::after}) {
      for (size_t i = 0; in_run.*image != nullptr && i < in_run.table->columns.size(); ++i) {
        require(same_value((in_run.*image)[i], (alone.changes.at(0).*image)[i]), "a change is the same alone");
      }
    }
  }

  uint8_t way_;
  bool checksums_;
  bool mariadb_;
  FuzzCharsets charsets_;
  Catalog catalog_ = empty_catalog();
  EventFraming framing_;
  TransactionTracker tracker_;
  BinlogPosition position_{.server = "s", .place = {"binlog.000001"}, .gtids = GtidSet()};
  std::map<uint64_t, std::unique_ptr<RowPlan>> plans_;
};

}  // namespace

void fuzz(FuzzInput& input) {
  const uint8_t settings = input.byte();
  Stream stream(settings, input.byte());
  while (!input.at_end()) stream.send(FuzzInput(input.piece()));
  stream.check_position();
}

}  // namespace millrace
