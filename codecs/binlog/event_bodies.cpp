#include "codecs/binlog/event_bodies.h"

#include <fmt/format.h>

#include <bit>

#include "codecs/binlog/byte_reader.h"
#include "codecs/text/time_text.h"
#include "codecs/text/unicode.h"
#include "model/failure.h"
#include "model/text.h"

namespace millrace {
namespace {

constexpr size_t table_id_size = 6;

void read_plain_header(ByteReader body, TransactionHeader& header, MysqlGtid& gtid) {
  constexpr size_t logical_clock_size = 17;
  constexpr size_t time_size = 7;
  constexpr uint64_t original_time_follows = uint64_t{1} << 55;
  body.skip(1);
  body.bytes(gtid.origin.uuid.size()).copy(gtid.origin.uuid.data(), gtid.origin.uuid.size());
  gtid.number = static_cast<int64_t>(body.u64());
  // Servers before 8.0 log no commit time.
  if (body.rest().size() < logical_clock_size + time_size) return;
  body.skip(logical_clock_size);
  const uint64_t immediate = body.integer(time_size);
  const uint64_t original = (immediate & original_time_follows) != 0 ? body.integer(time_size) : 0;
  header.commit_time = static_cast<int64_t>(original != 0 ? original : immediate & ~original_time_follows);
}

/// An integer of MySQL's serialization library: the low one-bits of the first byte count the bytes that follow.
uint64_t read_varint(ByteReader& body) {
  const uint8_t first = body.u8();
  const int more = std::countr_one(first);
  if (more == 8) return body.u64();
  return uint64_t{first} >> (more + 1) | body.integer(static_cast<size_t>(more)) << (7 - more);
}

/// Numbered fields in rising order, after a version, a size and the last field that a reader must know.
void read_tagged_header(ByteReader body, TransactionHeader& header, MysqlGtid& gtid) {
  enum Field : uint8_t { uuid = 1, number = 2, tag = 3, immediate_time = 6, original_time = 7 };
  for (int skipped = 0; skipped < 3; ++skipped) read_varint(body);
  while (!body.at_end()) {
    const uint64_t field = read_varint(body);
    if (field > original_time) return;
    if (field == uuid) {
      for (char& byte : gtid.origin.uuid) byte = static_cast<char>(read_varint(body));
      continue;
    }
    const uint64_t value = read_varint(body);
    // The lowest bit of a signed value is its sign.
    if (field == number) gtid.number = static_cast<int64_t>(value >> 1);
    if (field == tag) gtid.origin.tag = logged_tag(body.bytes(value));
    if (field >= immediate_time && value != 0) header.commit_time = static_cast<int64_t>(value);
  }
}

struct QueryParts {
  std::string_view variables;
  std::string_view database;
  std::string_view sql;
};

QueryParts split_query(const Event& event) {
  ByteReader body(event.body);
  body.skip(2 * sizeof(uint32_t));  // Thread and running time.
  const uint8_t database_size = body.u8();
  body.skip(sizeof(uint16_t));  // The error that it ended with.
  QueryParts parts;
  parts.variables = body.bytes(body.u16());
  parts.database = body.bytes(database_size);
  body.skip(1);
  parts.sql = body.rest();
  return parts;
}

void skip_database_names(ByteReader& variables) {
  constexpr uint8_t too_many_to_list = 254;
  const uint8_t count = variables.u8();
  for (uint8_t i = 0; count != too_many_to_list && i < count;) {
    if (variables.u8() == 0) ++i;
  }
}

void read_options(uint32_t options, ServerFamily family, LoggedStatement& statement) {
  constexpr uint32_t explicit_timestamp_defaults = 1U << 24;
  constexpr uint32_t no_foreign_key_checks = 1U << 26;
  statement.foreign_key_checks = (options & no_foreign_key_checks) == 0;
  if (family == ServerFamily::mariadb) {
    statement.explicit_defaults_for_timestamp = (options & explicit_timestamp_defaults) != 0;
  }
}

/// Returns false for a variable of unknown length; the server writes those that we need before any such.
bool read_variable(ByteReader& variables, ServerFamily family, LoggedStatement& statement) {
  switch (variables.u8()) {
    case 0: read_options(variables.u32(), family, statement); break;
    case 1: statement.sql_mode = variables.u64(); break;
    case 4:
      statement.client_collation = variables.u16();
      variables.skip(2);  // The connection's collation.
      statement.server_collation = variables.u16();
      break;
    case 16: statement.explicit_defaults_for_timestamp = variables.u8() != 0; break;
    case 18: statement.default_utf8mb4_collation = variables.u16(); break;
    case 5: statement.time_zone = variables.bytes(variables.u8()); break;
    case 6: variables.skip(variables.u8()); break;  // Catalog.
    case 11:                                        // The invoker's name and host.
      variables.skip(variables.u8());
      variables.skip(variables.u8());
      break;
    case 12: skip_database_names(variables); break;
    case 7:                             // Locale of dates.
    case 8: variables.skip(2); break;   // The database's collation.
    case 13: variables.skip(3); break;  // Microseconds.
    case 3:                             // Auto-increment step and offset.
    case 10: variables.skip(4); break;  // Bytes that the source wrote.
    case 9: variables.skip(8); break;   // Tables of a multi-table update.
    case 17:                            // The transaction id of DDL.
      variables.skip(8);
      statement.committed_as_ddl = true;
      break;
    default: return false;
  }
  return true;
}

Operation operation_of(EventType type) {
  if (type == EventType::write_rows || type == EventType::write_rows_v1) return Operation::insert;
  if (type == EventType::delete_rows || type == EventType::delete_rows_v1) return Operation::remove;
  return Operation::update;
}

}  // namespace

Rotation parse_rotation(const Event& event) {
  ByteReader body(event.body);
  const uint64_t offset = body.u64();
  if (!is_valid_utf8(body.rest())) {
    throw Failure(Fault::blocked, "the name of a binlog file is not UTF-8, so no position in it can be stored",
                  "give the server's log_bin another name");
  }
  return {body.rest(), offset};
}

TransactionHeader parse_transaction_header(const Event& event) {
  TransactionHeader header{.commit_time = event.timestamp * microseconds_per_second};
  auto& gtid = std::get<MysqlGtid>(header.gtid.emplace(MysqlGtid{}));
  if (event.type == EventType::tagged_gtid) {
    read_tagged_header(ByteReader(event.body), header, gtid);
  } else {
    read_plain_header(ByteReader(event.body), header, gtid);
  }
  if (event.type == EventType::anonymous_gtid) {
    header.gtid.reset();
  } else if (gtid.number < 1 || gtid.number == INT64_MAX) {
    throw_damaged("its GTID has an impossible number");
  }
  return header;
}

std::optional<GtidSet> parse_earlier_gtids(const Event& event) {
  if (event.type == EventType::previous_gtids) return GtidSet::decode(event.body);
  if (event.type == EventType::gtid_list) return GtidSet(MariadbPosition(decode_mariadb_state(event.body)));
  return std::nullopt;
}

std::string_view query_text(const Event& event) {
  return split_query(event).sql;
}

LoggedStatement parse_statement(const Event& event) {
  const QueryParts parts = split_query(event);
  LoggedStatement statement{.sql = std::string(parts.sql), .database = valid_utf8(parts.database)};
  constexpr uint16_t session_specific_flag = 0x4;
  statement.uses_temporary_table = (event.flags & session_specific_flag) != 0;
  ByteReader variables(parts.variables);
  while (!variables.at_end() && read_variable(variables, event.family, statement)) {
  }
  return statement;
}

TableMapHeader parse_table_map_header(const Event& event) {
  ByteReader body(event.body);
  const uint64_t table_id = body.integer(table_id_size);
  body.skip(sizeof(uint16_t));
  return {table_id, body.rest()};
}

bool is_rows_event(EventType type) {
  return (type >= EventType::write_rows && type <= EventType::delete_rows) ||
         (type >= EventType::write_rows_v1 && type <= EventType::delete_rows_v1) ||
         type == EventType::partial_update_rows;
}

RowsEvent parse_rows_event(const Event& event) {
  constexpr uint16_t statement_end = 1;
  constexpr uint16_t no_foreign_key_checks = 2;
  ByteReader body(event.body);
  const uint64_t table_id = body.integer(table_id_size);
  const uint16_t flags = body.u16();
  // The length of the extra data counts its own two bytes.
  if (event.type >= EventType::write_rows) body.skip(uint64_t{body.u16()} - sizeof(uint16_t));
  return {.table_id = table_id,
          .operation = operation_of(event.type),
          .ends_statement = (flags & statement_end) != 0,
          .foreign_key_checks = (flags & no_foreign_key_checks) == 0,
          .partial_json = event.type == EventType::partial_update_rows,
          .rows = body.rest()};
}

XaPrepare parse_xa_prepare(const Event& event) {
  ByteReader body(event.body);
  const bool one_phase = body.u8() != 0;
  const uint32_t format = body.u32();
  const uint32_t global_size = body.u32();
  const uint32_t branch_size = body.u32();
  const std::string global = hex_of(body.bytes(global_size));
  return {one_phase, fmt::format("X'{}',X'{}',{}", global, hex_of(body.bytes(branch_size)), format)};
}

}  // namespace millrace
