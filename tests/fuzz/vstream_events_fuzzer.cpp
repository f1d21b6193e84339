// What vtgate sends. Input: a response.

#include "codecs/vstream/shard_rows.h"
#include "tests/fuzz/support/fuzzing.h"
#include "tests/fuzz/support/rows.h"
#include "tests/fuzz/support/server.h"

namespace millrace {
namespace {

using namespace vitess;

void read_changes(const ShardRows& plan, const RowList& rows) {
  const ExactCopy bytes(rows.changes, simd_padding);
  const Run run{.count = rows.count, .operation = rows.operation};
  Buffer joined;
  for (const std::string& single : plan.split(run, bytes.view())) {
    std::string_view rest = single;
    append_change(take_change(rest), joined);
  }
  ChangeList list;
  plan.decode(run, bytes.view(), list);
  unrefused("changes that were joined again decode", {}, [&] { plan.decode(run, joined.view(), list); });
  for (size_t i = 0; i < run.count; ++i) {
    check_cells(list.changes[i]);
    require_same(row_text(plan.table(), list.changes[i].after),
                 row_text(plan.table(), list.changes[run.count + i].after),
                 "changes that were joined again are the same");
  }
}

void read_copied_rows(std::string_view result) {
  for (const std::string_view row : read_result(result).rows) {
    const Values values = values_of(row);
    require(values_of(row_of(values)) == values, "a row reads back the same");
  }
}

void read_position(std::string_view body) {
  const ShardPlace place = place_in(body, "0");
  read_copied_rows(place.last_key);
  require(includes(place.gtid, place.gtid), "a position includes itself", place.gtid);
}

}  // namespace

void fuzz(FuzzInput& input) {
  static const TablePtr table = table_with("id INT PRIMARY KEY, v TEXT, e ENUM('a','b')");
  const ExactCopy response(input.piece());
  succeeds([&] { read_answer(response.view()); });
  FuzzCharsets charsets;
  std::optional<ShardRows> plan;
  std::string_view rest = response.view();
  while (const auto event = take_event(rest)) {
    switch (event->type) {
      case vitess::EventType::field:
        plan.emplace("0", TableView{table, table}, read_fields(event->body), Origin::binlog, charsets);
        break;
      case vitess::EventType::row:
        if (plan) read_changes(*plan, read_rows(event->body));
        break;
      case vitess::EventType::vgtid: read_position(event->body); break;
      case vitess::EventType::journal: covers_keyspace(read_journal(event->body).successors); break;
      default: with_transaction(gtid_flavour, event->transaction);
    }
  }
}

}  // namespace millrace
