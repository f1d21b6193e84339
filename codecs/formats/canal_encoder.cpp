#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "codecs/formats/cell_writers.h"
#include "codecs/formats/json_pieces.h"
#include "codecs/formats/peer_encoders.h"
#include "codecs/formats/statement_kind.h"
#include "codecs/text/digits.h"
#include "codecs/text/time_text.h"

namespace millrace {
namespace {

/// The code in java.sql.Types that Canal gives each ColumnType.
constexpr std::array sql_types{-6,   5,    4,    4,    -5,   12, -7, 3,  7,  8,  1,  12, 2005,
                               2004, 2004, 2004, 2004, 2004, 4,  -7, 12, 91, 92, 93, 93};
static_assert(sql_types.size() == static_cast<size_t>(ColumnType::timestamp) + 1);

/// Canal gives an unsigned integer the next wider code when its value needs one.
struct Widening {
  uint64_t greatest_signed;
  int code;
};
constexpr std::array<Widening, 5> widenings{
    {{INT8_MAX, 5}, {INT16_MAX, 4}, {INT32_MAX, 4}, {INT32_MAX, -5}, {INT64_MAX, 3}}};

void append_year(const Cell& cell, Buffer& out) {
  out.commit(write_text(write_digits(write_text(out.reserve(6), "\""), static_cast<uint32_t>(cell.natural), 4), "\""));
}

CellWriter bytes_writer(const ColumnDefinition& column, BytesSpelling style) {
  // As in the binlog.
  const bool trims = column.type_name == "binary" && style == BytesSpelling::code_points;
  return [trims, style](const Cell& cell, Buffer& out) {
    const std::string_view bytes = cell.bytes();
    append_quoted_bytes(trims ? bytes.substr(0, bytes.find_last_not_of('\0') + 1) : bytes, style, out);
  };
}

CellWriter canal_writer(const ColumnDefinition& column, const FormatSettings& settings) {
  using enum ColumnType;
  if (column.untyped) return append_as_string;
  if (is_bytes(column.type) || column.type == geometry || column.type == vector) {
    return bytes_writer(column, settings.canal_bytes);
  }
  if (is_text(column.type) || column.type == date || column.type == time) return nullptr;
  if (has_labels(column.type) && settings.canal_labels) return joined_labels_writer(column);
  if (column.type == datetime || column.type == timestamp) return printed_time_writer(column, settings.time_zone);
  return column.type == year ? append_year : append_as_string;
}

std::string_view type_of(const Change& change) {
  constexpr std::array<std::string_view, 4> of_rows{"INSERT", "INSERT", "UPDATE", "DELETE"};
  constexpr std::array<std::string_view, 8> of_statements{"CREATE", "ALTER", "RENAME", "CINDEX",
                                                          "DINDEX", "ERASE", "QUERY",  "TRUNCATE"};
  const auto operation = static_cast<size_t>(change.operation);
  return operation < of_rows.size() ? of_rows[operation]
                                    : of_statements[static_cast<size_t>(kind_of_statement(change))];
}

/// What every record of one table version shares.
class CanalTable {
 public:
  CanalTable(const Table& table, const FormatSettings& settings)
      : rows(table,
             styles_of(table,
                       [&](const ColumnDefinition& column) { return ColumnStyle{canal_writer(column, settings)}; })),
        plain_rows(table),
        database(R"(,"database":)" + json_string(table.name.database) + R"(,"es":)"),
        name(R"(,"table":)" + json_string(table.name.table) + R"(,"ts":)") {
    std::vector<uint32_t> typed;
    for (uint32_t column = 0; column < table.columns.size(); ++column) {
      if (!table.columns[column].untyped) typed.push_back(column);
    }
    const std::vector<ColumnDefinition> declared = declared_columns(table);
    const std::string types = comma_joined(typed, [&](uint32_t column) {
      return json_string(table.columns[column].name) + ':' + json_string(declared_type(declared[column]));
    });
    mysql_types =
        Literal(R"(,"isDdl":false,"mysqlType":)" + (typed.empty() ? "null" : '{' + types + '}') + R"(,"old":)");
    plan_codes(table, typed);
  }

  /// Appends `pkNames`, `sql` and `sqlType`.
  void append_codes(const Cell* row, Buffer& out) const {
    for (const Varying& varying : varying_) {
      const Cell& cell = row[varying.column];
      const bool wide = cell.kind == CellKind::unsigned_integer && cell.natural > varying.greatest_signed;
      (wide ? varying.wide : varying.narrow).append_to(out);
    }
    last_codes_.append_to(out);
  }

  JsonRowWriter rows;
  JsonRowWriter plain_rows;
  Literal database;
  Literal name;
  Literal mysql_types;

 private:
  /// The text up to and with the code of an unsigned column.
  struct Varying {
    uint32_t column;
    uint64_t greatest_signed;
    Literal narrow;
    Literal wide;
  };

  void plan_codes(const Table& table, const std::vector<uint32_t>& typed) {
    std::vector<uint32_t> key = table.key;
    std::ranges::sort(key);
    std::string text = R"(,"pkNames":)" + (key.empty() ? "null" : column_names(table, key)) + R"(,"sql":"","sqlType":)";
    for (const uint32_t index : typed) {
      const Column& column = table.columns[index];
      const auto type = static_cast<size_t>(column.type);
      text += (index == typed.front() ? '{' : ',') + json_string(column.name) + ':';
      if (column.is_unsigned && is_integer(column.type)) {
        varying_.push_back({index, widenings[type].greatest_signed, Literal(text + std::to_string(sql_types[type])),
                            Literal(text + std::to_string(widenings[type].code))});
        text.clear();
      } else {
        text += std::to_string(sql_types[type]);
      }
    }
    last_codes_ = Literal(text + (typed.empty() ? "null" : "}"));
  }

  std::vector<Varying> varying_;
  Literal last_codes_;
};

class CanalEncoder final : public PeerEncoder<CanalTable> {
 public:
  using PeerEncoder::PeerEncoder;

  void encode_columns(const Table& table, const Cell* row, std::span<const uint32_t> columns, Buffer& out) override {
    plan_of(table).plain_rows.append(row, columns, out);
  }

 private:
  void append_record(const Change& change, unsigned /*part*/, Buffer& out) override {
    const CanalTable& plan = plan_of(*change.table);
    const Cell* const row = images_.newest(change);
    out.append(row != nullptr ? R"({"data":[)" : R"({"data":)");
    plan.rows.append(row, out);
    if (row != nullptr) out.append("]");
    plan.database.append_to(out);
    append_number("", change.commit_time / microseconds_per_second * 1000, out);
    append_number(R"(,"gtid":"","id":)", change.ordinal, out);
    if (row != nullptr) {
      plan.mysql_types.append_to(out);
      append_old(plan, change, out);
      plan.append_codes(row, out);
    } else {
      out.append(fmt::format(R"(,"isDdl":true,"mysqlType":null,"old":null,"pkNames":null,"sql":{},"sqlType":null)",
                             json_string(text_of_statement(change))));
    }
    plan.name.append_to(out);
    append_number("", log_.now() / 1'000'000, out);
    out.append(R"(,"type":")");
    out.append(type_of(change));
    out.append("\"}");
  }

  void append_old(const CanalTable& plan, const Change& change, Buffer& out) {
    if (change.operation != Operation::update) {
      out.append("null");
      return;
    }
    out.append("[");
    plan.rows.append(change.before, images_.changed_columns(change), out);
    out.append("]");
  }
};

}  // namespace

std::unique_ptr<RecordEncoder> make_canal_encoder(const FormatSettings& settings) {
  return std::make_unique<CanalEncoder>(settings);
}

}  // namespace millrace
