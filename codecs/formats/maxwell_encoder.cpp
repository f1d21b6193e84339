#include <fmt/core.h>

#include <array>
#include <random>

#include "codecs/ddl/names.h"
#include "codecs/ddl/schema_change.h"
#include "codecs/formats/cell_writers.h"
#include "codecs/formats/geometry_text.h"
#include "codecs/formats/json_pieces.h"
#include "codecs/formats/peer_encoders.h"
#include "codecs/formats/statement_kind.h"
#include "codecs/text/time_text.h"

namespace millrace {
namespace {

CellWriter wkt_writer(const FormatSettings& settings) {
  return [misfit = ValueMisfit(settings.accepts_loss, "choose another format")](const Cell& cell, Buffer& out) {
    const std::optional<StoredGeometry> geometry = StoredGeometry::of(cell.bytes());
    if (!geometry) {
      misfit.report("a spatial value without bytes");
      out.append("null");
      return;
    }
    if (geometry->srid != 0) misfit.report(fmt::format("the SRID {}", geometry->srid));
    out.append("\"");
    append_wkt(geometry->wkb, out);
    out.append("\"");
  };
}

CellWriter maxwell_writer(const ColumnDefinition& column, const FormatSettings& settings) {
  if (column.untyped) return nullptr;
  if (is_narrowed(column, settings)) return boolean_writer(settings);
  switch (column.type) {
    case ColumnType::float32:
    case ColumnType::float64: return append_java_float;
    case ColumnType::geometry: return wkt_writer(settings);
    case ColumnType::datetime:
    case ColumnType::timestamp: return printed_time_writer(column, settings.time_zone);
    default: return nullptr;
  }
}

std::string names_of(const TableName& name) {
  return fmt::format(R"("database":{},"table":{})", json_string(name.database), json_string(name.table));
}

std::string column_definition(const ColumnDefinition& column) {
  const bool is_time = column.type >= ColumnType::time;
  std::string text = fmt::format(R"({{"type":{},"name":{})", json_string(column.type_name), json_string(column.name));
  if (is_integer(column.type)) text += fmt::format(R"(,"signed":{})", !column.is_unsigned);
  if (is_text(column.type)) text += R"(,"charset":)" + json_string(column.charset);
  if (is_bytes(column.type)) text += R"(,"charset":"binary")";
  if (has_labels(column.type)) text += R"(,"enum-values":[)" + comma_joined(column.labels, json_string) + ']';
  if (is_time) text += fmt::format(R"(,"column-length":{})", column.scale);
  return text + '}';
}

std::string table_definition(const Table& table) {
  const std::string columns = comma_joined(declared_columns(table), column_definition);
  return fmt::format(R"({{"database":{},"charset":{},"table":{},"columns":[{}],"primary-key":{}}})",
                     json_string(table.name.database), default_charset_of(table), json_string(table.name.table),
                     columns, column_names(table, table.key));
}

std::string statement_record(const Change& change) {
  constexpr std::array<std::string_view, 8> types{"table-create", "table-alter", "table-alter",   "table-alter",
                                                  "table-alter",  "table-drop",  "database-drop", "table-truncate"};
  StatementKind kind = kind_of_statement(change);
  const SchemaChange* const statement = change.statement;
  // The name that a RENAME gives up.
  if (kind < StatementKind::drop_table && statement != nullptr && statement->effect == TableEffect::removed) {
    kind = StatementKind::drop_table;
  }
  const Table& table = *change.table;
  std::string definitions;
  if (kind < StatementKind::drop_table && !table.columns.empty()) {
    if (statement != nullptr && statement->before) definitions = R"(,"old":)" + table_definition(*statement->before);
    definitions += R"(,"def":)" + table_definition(table);
  }
  return fmt::format(R"({{"type":"{}",{}{},"ts":{},"sql":{}}})", types[static_cast<size_t>(kind)], names_of(table.name),
                     definitions, change.commit_time / 1000, json_string(text_of_statement(change)));
}

/// What every record of one table version shares.
struct MaxwellTable {
  MaxwellTable(const Table& table, const FormatSettings& settings)
      : rows(table,
             styles_of(table,
                       [&](const ColumnDefinition& column) { return ColumnStyle{maxwell_writer(column, settings)}; })),
        keys(table, styles_of(table,
                              [&](const ColumnDefinition& column) {
                                return ColumnStyle{.write = maxwell_writer(column, settings),
                                                   .name = "pk." + folded_name(column.name)};
                              })),
        opening('{' + names_of(table.name)) {}

  JsonRowWriter rows;
  JsonRowWriter keys;
  Literal opening;
};

class MaxwellEncoder final : public PeerEncoder<MaxwellTable> {
 public:
  using PeerEncoder::PeerEncoder;

  void encode_columns(const Table& table, const Cell* row, std::span<const uint32_t> columns, Buffer& out) override {
    plan_of(table).rows.append(row, columns, out);
  }

  void encode_key(const Table& table, const Cell* row, std::span<const uint32_t> columns, Buffer& out) override {
    const MaxwellTable& plan = plan_of(table);
    plan.opening.append_to(out);
    if (columns.empty()) {
      append_random_id(out);
      return;
    }
    const size_t brace = out.size();
    plan.keys.append(row, columns, out);
    out.data()[brace] = ',';
  }

  void encode_statement_key(const Change& change, Buffer& out) override { encode_key(*change.table, nullptr, {}, out); }

 private:
  void append_record(const Change& change, unsigned part, Buffer& out) override {
    constexpr std::array<std::string_view, 4> types{R"(,"type":"bootstrap-insert","ts":)", R"(,"type":"insert","ts":)",
                                                    R"(,"type":"update","ts":)", R"(,"type":"delete","ts":)"};
    const Cell* const row = images_.newest(change);
    if (row == nullptr) {
      out.append(statement_record(change));
      return;
    }
    const MaxwellTable& plan = plan_of(*change.table);
    plan.opening.append_to(out);
    append_number(types[static_cast<size_t>(change.operation)], change.commit_time / microseconds_per_second, out);
    if (change.operation != Operation::read) append_transaction(change, part, out);
    out.append(R"(,"data":)");
    plan.rows.append(row, out);
    if (change.operation == Operation::update) {
      const std::span<const uint32_t> changed = images_.changed_columns(change);
      if (!changed.empty()) {
        out.append(R"(,"old":)");
        plan.rows.append(change.before, changed, out);
      }
    }
    out.append("}");
  }

  void append_transaction(const Change& change, unsigned part, Buffer& out) {
    const LoggedTransaction& transaction = log_.transaction_of(change);
    if (transaction.xid != 0) append_number(R"(,"xid":)", transaction.xid, out);
    if (log_.ends_transaction(change, part)) {
      out.append(R"(,"commit":true)");
    } else if (transaction.first_ordinal != 0) {
      append_number(R"(,"xoffset":)", transaction.changes_before + change.ordinal - transaction.first_ordinal, out);
    }
  }

  /// A version 4 UUID, so that compaction keeps every such record.
  void append_random_id(Buffer& out) {
    constexpr size_t room = 64;
    const uint64_t high = random_();
    const uint64_t low = random_();
    out.commit(fmt::format_to(out.reserve(room), R"(,"_uuid":"{:08x}-{:04x}-4{:03x}-{:04x}-{:012x}"}})", high >> 32,
                              high >> 16 & 0xFFFF, high & 0xFFF, 0x8000 | low >> 50, low & 0xFFFF'FFFF'FFFF));
  }

  std::mt19937_64 random_{uint64_t{std::random_device()()} << 32 | std::random_device()()};
};

}  // namespace

std::unique_ptr<RecordEncoder> make_maxwell_encoder(const FormatSettings& settings) {
  return std::make_unique<MaxwellEncoder>(settings);
}

}  // namespace millrace
