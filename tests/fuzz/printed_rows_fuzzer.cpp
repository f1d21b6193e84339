// Values as VStream and as a SELECT print them.
// Input: settings, the way to write, then a column's type, the type that a tablet names, and a value.

#include <array>

#include <nlohmann/json.hpp>

#include "codecs/result/result_plan.h"
#include "codecs/vstream/shard_rows.h"
#include "tests/fuzz/support/fuzzing.h"
#include "tests/fuzz/support/rows.h"
#include "tests/fuzz/support/server.h"

namespace millrace {
namespace {

void decode_and_write(const RunDecoder& plan, std::string_view bytes, std::string_view printed, uint8_t way) {
  const ExactCopy padded(bytes, simd_padding);
  ChangeList list;
  plan.decode({.count = 1, .operation = Operation::read}, padded.view(), list);
  // For speed, a document that a server has printed is taken to be JSON.
  const bool is_sound = is_json(printed) && nlohmann::json::accept(printed);
  if (list.changes.at(0).after->kind == CellKind::json_text && !is_sound) return;
  check_cells(list.changes.at(0));
  write_change(list.changes.at(0), way);
}

}  // namespace

void fuzz(FuzzInput& input) {
  const uint8_t settings = input.byte();
  const uint8_t way = input.byte();
  const TablePtr table = table_with("c " + std::string(input.piece()));
  if (table->columns.size() != 1) return;
  const vitess::Field field{"c", (settings & 1) != 0, std::string(input.piece())};
  const ExactCopy value(input.piece(), simd_padding);
  FuzzCharsets charsets;
  charsets.keeps_stored_values = way % 8 >= 5;

  Buffer bytes;
  if ((settings & 2) != 0) {
    // Unlike a tablet, a SELECT always fills a BINARY.
    if (table->columns[0].type == ColumnType::fixed_bytes && value.view().size() < table->columns[0].length) return;
    const std::array texts{value.view().data()};
    const unsigned long length = value.view().size();
    ResultPlan::append_row(texts, &length, bytes);
    decode_and_write(ResultPlan(table, charsets), bytes.view(), value.view(), way);
    return;
  }
  // Vitess has none of MariaDB's INET4, INET6 and UUID.
  const ColumnDefinition& declared = table->definition->columns[0];
  if (declared.type == ColumnType::fixed_bytes && declared.type_name != "binary") return;
  const auto origin = (settings & 4) != 0 ? vitess::Origin::copy : vitess::Origin::binlog;
  const vitess::ShardRows plan("0", {table, table}, {"d.t", {field}, (settings & 8) == 0}, origin, charsets);
  vitess::append_change({.after = vitess::row_of({value.view()})}, bytes);
  decode_and_write(plan, bytes.view(), value.view(), way);
  static_cast<void>(plan.key_in({value.view()}, std::array{0U}));
}

}  // namespace millrace
