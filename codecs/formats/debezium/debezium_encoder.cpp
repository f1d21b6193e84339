#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <optional>

#include "codecs/formats/debezium/row_struct.h"
#include "codecs/formats/debezium/schemas.h"
#include "codecs/formats/debezium/table_changes.h"
#include "codecs/formats/json_pieces.h"
#include "codecs/formats/peer_encoders.h"

namespace millrace {
namespace {

/// The release whose records these are.
constexpr std::string_view debezium_version = "3.7.1.Final";

/// What comes before a payload.
std::string wrapping(const ConverterSettings& converter, const std::string& schema) {
  return converter.schemas ? R"({"schema":)" + schema + R"(,"payload":)" : "";
}

/// Partitions and compaction go by a key's bytes, so from `start` on they are made what Java's JSON library writes:
/// escapes in upper case, and a pair of them for a character beyond 16 bits.
void escape_as_java(size_t start, Buffer& out) {
  const auto differs = [](char byte) { return byte == '\\' || static_cast<uint8_t>(byte) >= 0xF0; };
  if (std::ranges::none_of(out.view().substr(start), differs)) return;
  const std::string key(out.view().substr(start));
  out.truncate(start);
  for (size_t i = 0, size = 0; i < key.size(); i += size) {
    size = key[i] == '\\' ? 2 : 1;
    if (key.compare(i, 2, "\\u") == 0) {
      size = 6;
      out.append(fmt::format("\\u{:04X}", std::stoul(key.substr(i + 2, 4), nullptr, 16)));
    } else if (size == 1 && differs(key[i])) {
      uint32_t code = key[i] & 0x07;
      for (; size < 4; ++size) code = code << 6 | (key[i + size] & 0x3F);
      out.append(fmt::format("\\u{:04X}\\u{:04X}", 0xD7C0 + (code >> 10), 0xDC00 + (code & 0x3FF)));
    } else {
      out.append(std::string_view(key).substr(i, size));
    }
  }
}

/// What every record of one table version shares.
struct DebeziumTable {
  DebeziumTable(const Table& table, const FormatSettings& settings)
      : name(settings.debezium.name + '.' + table.name.dotted()),
        logged(table, settings, settings.debezium.value, false),
        database(R"(,"db":)" + json_string(table.name.database) + R"(,"sequence":null,"ts_us":)"),
        table_name(R"(,"table":)" + json_string(table.name.table) + R"(,"server_id":)"),
        keyspace(R"(,"keyspace":)" + json_string(table.name.database) + R"(,"shard":)") {
    std::vector<uint32_t> columns(table.columns.size());
    std::iota(columns.begin(), columns.end(), 0);
    const std::string schema = envelope_schema(logged.schema(columns, true, name + ".Value"), name + ".Envelope");
    opening = Literal(wrapping(settings.debezium.value, schema) + R"({"before":)");
  }

  std::string name;
  RowStruct logged;
  Literal opening;
  Literal database;
  Literal table_name;
  Literal keyspace;
  // Made when they are first needed.
  std::optional<RowStruct> copied;
  std::optional<RowStruct> keys;
  std::optional<Literal> key_opening;
};

class DebeziumEncoder final : public PeerEncoder<DebeziumTable> {
 public:
  using PeerEncoder::PeerEncoder;

  void begin(Batch& batch) override {
    if (settings_.debezium.skips_truncates) {
      std::erase_if(batch.decoded.changes, [](const Change& each) { return each.operation == Operation::truncate; });
    }
    PeerEncoder::begin(batch);
    names_ = nullptr;
    source_opening_ =
        Literal(fmt::format(R"("source":{{"version":"{}","connector":"{}","name":{},"ts_ms":)", debezium_version,
                            log_.sharded() ? "vitess" : "mysql", json_string(settings_.debezium.name)));
    closing_ = Literal(fmt::format(R"(","ts_ms":{},"ts_us":{},"ts_ns":{}}}{})", log_.now() / 1'000'000,
                                   log_.now() / 1000, log_.now(), settings_.debezium.value.schemas ? "}" : ""));
  }

  void encode_columns(const Table& table, const Cell* row, std::span<const uint32_t> columns, Buffer& out) override {
    keys_of(table).rows().append(row, columns, out);
  }

  void encode_key(const Table& table, const Cell* row, std::span<const uint32_t> columns, Buffer& out) override {
    if (columns.empty()) return;
    DebeziumTable& plan = plan_of(table);
    if (!plan.key_opening) {
      plan.key_opening.emplace(
          wrapping(settings_.debezium.key, keys_of(table).schema(columns, false, plan.name + ".Key") + '}'));
    }
    plan.key_opening->append_to(out);
    const size_t start = out.size();
    encode_columns(table, row, columns, out);
    escape_as_java(start, out);
    if (settings_.debezium.key.schemas) out.append("}");
  }

  void encode_statement_key(const Change& change, Buffer& out) override {
    if (change.operation == Operation::truncate) return;
    out.append(wrapping(settings_.debezium.key, schema_change_key_schema()));
    out.append(R"({"databaseName":)" + json_string(change.table->name.database));
    out.append(settings_.debezium.key.schemas ? "}}" : "}");
  }

 private:
  void append_record(const Change& change, unsigned /*part*/, Buffer& out) override {
    constexpr std::string_view letters = "rcudt";
    DebeziumTable& plan = plan_of(*change.table);
    if (change.operation == Operation::ddl) {
      append_schema_change(plan, change, out);
      return;
    }
    const bool copied = change.operation == Operation::read;
    if (copied && !plan.copied) plan.copied.emplace(*change.table, settings_, settings_.debezium.value, true);
    const JsonRowWriter& rows = copied ? plan.copied->rows() : plan.logged.rows();
    plan.opening.append_to(out);
    rows.append(change.before, out);
    out.append(R"(,"after":)");
    rows.append(change.after != nullptr ? images_.newest(change) : nullptr, out);
    out.append(",");
    append_source(plan, change, out);
    out.append(R"(,"transaction":null,"op":")");
    out.append({&letters[static_cast<size_t>(change.operation)], 1});
    closing_.append_to(out);
  }

  void append_schema_change(const DebeziumTable& plan, const Change& change, Buffer& out) {
    out.append(wrapping(settings_.debezium.value, schema_change_schema()) + '{');
    append_source(plan, change, out);
    out.append(fmt::format(R"(,"ts_ms":{},"databaseName":{},"schemaName":null,"ddl":{},"tableChanges":{}}})",
                           log_.now() / 1'000'000, json_string(change.table->name.database), json_string(change.sql),
                           table_changes(change)));
    if (settings_.debezium.value.schemas) out.append("}");
  }

  void append_source(const DebeziumTable& plan, const Change& change, Buffer& out) {
    const LoggedTransaction& transaction = log_.transaction_of(change);
    const LogFacts::Event event = log_.event_of(change);
    if (transaction.names != names_) name_log(*transaction.names);
    source_opening_.append_to(out);
    append_number("", change.commit_time / 1000, out);
    out.append(change.operation == Operation::read ? R"(,"snapshot":"true")" : R"(,"snapshot":"false")");
    plan.database.append_to(out);
    append_number("", change.commit_time, out);
    append_number(R"(,"ts_ns":)", static_cast<uint64_t>(change.commit_time) * 1000, out);
    plan.table_name.append_to(out);
    append_number("", uint64_t{transaction.server_id}, out);
    gtid_.append_to(out);
    if (!names_->gtid_stem.empty()) append_number("", transaction.gtid_number, out);
    file_.append_to(out);
    append_number("", event.offset, out);
    append_number(R"(,"row":)", event.row, out);
    if (transaction.thread == 0) {
      out.append(R"(,"thread":null)");
    } else {
      append_number(R"(,"thread":)", uint64_t{transaction.thread}, out);
    }
    if (log_.sharded()) append_shard(plan, change, out);
    out.append(R"(,"query":null})");
  }

  void append_shard(const DebeziumTable& plan, const Change& change, Buffer& out) {
    if (const std::string_view shard = log_.shard_of(change); shard != shard_) {
      shard_member_ = Literal(json_string(shard_ = shard));
    }
    plan.keyspace.append_to(out);
    shard_member_.append_to(out);
  }

  void name_log(const LogNames& names) {
    const bool has_gtid = !names.gtid_stem.empty();
    std::string stem = json_string(names.gtid_stem);
    stem.pop_back();
    names_ = &names;
    gtid_ = Literal(R"(,"gtid":)" + (has_gtid ? stem : "null"));
    file_ = Literal(fmt::format(R"({},"file":{},"pos":)", has_gtid ? "\"" : "", json_string(names.file)));
  }

  const RowStruct& keys_of(const Table& table) {
    std::optional<RowStruct>& keys = plan_of(table).keys;
    return keys ? *keys : keys.emplace(table, settings_, settings_.debezium.key, false);
  }

  std::string shard_;
  Literal shard_member_{R"("")"};

  // Of the current batch.
  Literal source_opening_;
  Literal closing_;
  const LogNames* names_ = nullptr;
  Literal gtid_;
  Literal file_;
};

}  // namespace

std::unique_ptr<RecordEncoder> make_debezium_encoder(const FormatSettings& settings) {
  auto encoder = std::make_unique<DebeziumEncoder>(settings);
  Batch none;
  encoder->begin(none);
  return encoder;
}

}  // namespace millrace
