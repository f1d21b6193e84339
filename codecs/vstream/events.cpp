#include "codecs/vstream/events.h"

#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "codecs/vstream/wire.h"
#include "model/failure.h"

namespace millrace::vitess {
namespace {

/// A protobuf message. A damaged one, or asking a field for a value of the wrong kind, throws as `refuse_message` does.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : reader_(bytes.data(), bytes.size()) {}

  /// The number of the next field, or 0 at the end. That field must then be read or skipped.
  uint32_t next() {
    return checked([&] { return reader_.next() ? reader_.tag() : 0; });
  }
  void skip() {
    checked([&] { reader_.skip(); });
  }
  uint64_t number() {
    require(protozero::pbf_wire_type::varint);
    return checked([&] { return reader_.get_uint64(); });
  }
  std::string_view bytes() {
    require(protozero::pbf_wire_type::length_delimited);
    const protozero::data_view view = checked([&] { return reader_.get_view(); });
    return {view.data(), view.size()};
  }
  /// The next field with this number; empty if there is none.
  std::string_view find(uint32_t field) {
    return checked([&] { return reader_.next(field); }) ? bytes() : std::string_view();
  }
  [[nodiscard]] std::string_view rest() const { return {reader_.data().data(), reader_.length()}; }

 private:
  void require(protozero::pbf_wire_type type) const {
    if (reader_.wire_type() != type) refuse_message();
  }

  protozero::pbf_reader reader_;
};

constexpr uint32_t changes_field = 2;

Field read_field(std::string_view bytes) {
  constexpr uint64_t unsigned_type = 512;
  Field field;
  for (Reader reader(bytes); const uint32_t number = reader.next();) {
    switch (number) {
      case 1: field.name = reader.bytes(); break;
      case 2: field.is_unsigned = (reader.number() & unsigned_type) != 0; break;
      case 11: field.column_type = reader.bytes(); break;
      default: reader.skip();
    }
  }
  return field;
}

/// Whether one of a Bitmap's bits has this value.
bool has_bit(std::string_view bitmap, bool value) {
  uint64_t count = 0;
  std::string_view bits;
  for (Reader reader(bitmap); const uint32_t number = reader.next();) {
    switch (number) {
      case 1: count = reader.number(); break;
      case 2: bits = reader.bytes(); break;
      default: reader.skip();
    }
  }
  if (count > bits.size() * 8) refuse_message();
  for (uint64_t i = 0; i < count; ++i) {
    if (((static_cast<unsigned char>(bits[i / 8]) >> (i % 8) & 1) != 0) == value) return true;
  }
  return false;
}

Vgtid::value_type read_position(std::string_view entry) {
  return {std::string(Reader(entry).find(2)), std::string(Reader(entry).find(3))};
}

}  // namespace

void refuse_message() {
  throw Failure(Fault::blocked, "vtgate sent a damaged message",
                "check that the address is that of a vtgate's gRPC port, and that nothing in between alters it");
}

std::optional<Event> take_event(std::string_view& response) {
  constexpr uint64_t nanoseconds = 1'000'000'000;
  Reader events(response);
  const std::string_view bytes = events.find(1);
  response = events.rest();
  if (bytes.data() == nullptr) return std::nullopt;
  Event event;
  for (Reader reader(bytes); const uint32_t number = reader.next();) {
    switch (number) {
      case 1: event.type = static_cast<EventType>(std::min<uint64_t>(reader.number(), UINT8_MAX)); break;
      case 2: event.logged = static_cast<int64_t>(reader.number()); break;
      case 4:
      case 5:
      case 6:
      case 7:
      case 8: event.body = reader.bytes(); break;
      case 20: event.sent = static_cast<int64_t>(reader.number() / nanoseconds); break;
      case 23: event.shard = reader.bytes(); break;
      case 28: event.transaction = reader.bytes(); break;
      default: reader.skip();
    }
  }
  return event;
}

FieldList read_fields(std::string_view body) {
  FieldList list;
  for (Reader reader(body); const uint32_t number = reader.next();) {
    switch (number) {
      case 1: list.table = reader.bytes(); break;
      case 2: list.fields.push_back(read_field(reader.bytes())); break;
      case 25: list.has_labels = reader.number() != 0; break;
      default: reader.skip();
    }
  }
  return list;
}

RowList read_rows(std::string_view body) {
  constexpr uint64_t no_foreign_key_checks = 2;
  RowList list;
  Reader reader(body);
  for (const char* start = body.data(); const uint32_t number = reader.next(); start = reader.rest().data()) {
    switch (number) {
      case 1: list.table = reader.bytes(); break;
      case changes_field:
        reader.bytes();
        list.changes = {list.count++ == 0 ? start : list.changes.data(), reader.rest().data()};
        break;
      case 5: list.skips_foreign_keys = (reader.number() & no_foreign_key_checks) != 0; break;
      default: reader.skip();
    }
  }
  std::string_view first = list.changes;
  list.operation = list.count == 0 ? Operation::insert : take_change(first).operation();
  return list;
}

RowChange take_change(std::string_view& changes) {
  Reader list(changes);
  Reader reader(list.find(changes_field));
  changes = list.rest();
  RowChange change;
  while (const uint32_t number = reader.next()) {
    switch (number) {
      case 1: change.before = reader.bytes(); break;
      case 2: change.after = reader.bytes(); break;
      case 3: change.partial |= has_bit(reader.bytes(), false); break;
      case 4: change.partial |= has_bit(reader.bytes(), true); break;
      default: reader.skip();
    }
  }
  if (change.before.empty() && change.after.empty()) refuse_message();
  return change;
}

void append_change(const RowChange& change, Buffer& changes) {
  std::string bytes;
  protozero::pbf_writer list(bytes);
  {
    protozero::pbf_writer writer(list, changes_field);
    if (!change.before.empty()) writer.add_message(1, change.before.data(), change.before.size());
    if (!change.after.empty()) writer.add_message(2, change.after.data(), change.after.size());
    // A bitmap of one column that is left out.
    if (change.partial) writer.add_message(3, std::string("\x08\x01\x12\x01\x00", 5));
  }
  changes.append(bytes);
}

RowParts parts_of(std::string_view row) {
  // Where there are no values, cells still point into the padded message.
  RowParts parts{.values = row.substr(0, 0)};
  for (Reader reader(row); const uint32_t number = reader.next();) {
    switch (number) {
      case 1: parts.lengths = reader.bytes(); break;
      case 2: parts.values = reader.bytes(); break;
      default: reader.skip();
    }
  }
  return parts;
}

Values values_of(std::string_view row) {
  Values values;
  for (RowParts parts = parts_of(row); !parts.lengths.empty();) values.push_back(take_cell(parts));
  return values;
}

std::string row_of(const Values& values) {
  std::vector<int64_t> lengths;
  std::string joined;
  for (const auto& value : values) {
    lengths.push_back(value ? static_cast<int64_t>(value->size()) : -1);
    joined += value.value_or("");
  }
  std::string row;
  protozero::pbf_writer writer(row);
  writer.add_packed_sint64(1, lengths.begin(), lengths.end());
  writer.add_bytes(2, joined);
  return row;
}

ShardPlace place_in(std::string_view vgtid, std::string_view shard) {
  for (Reader entries(vgtid); !entries.rest().empty();) {
    const std::string_view entry = entries.find(1);
    if (Reader(entry).find(2) != shard) continue;
    const std::string_view table = Reader(entry).find(4);
    return {Reader(entry).find(3), !table.empty(), Reader(table).find(3)};
  }
  throw Failure(Fault::blocked, "vtgate sent a position that names none of the job's shards",
                "read from Vitess 16 or later");
}

Journal read_journal(std::string_view body) {
  Journal journal;
  for (Reader reader(body); const uint32_t number = reader.next();) {
    switch (number) {
      case 5: journal.successors.insert(read_position(reader.bytes())); break;
      case 6: journal.participants.emplace_back(Reader(reader.bytes()).find(2)); break;
      default: reader.skip();
    }
  }
  return journal;
}

QueryResult read_result(std::string_view result) {
  QueryResult parts;
  for (Reader reader(result); const uint32_t number = reader.next();) {
    switch (number) {
      case 1: parts.names.emplace_back(Reader(reader.bytes()).find(1)); break;
      case 4: parts.rows.push_back(reader.bytes()); break;
      default: reader.skip();
    }
  }
  return parts;
}

QueryResult read_answer(std::string_view response) {
  return read_result(Reader(response).find(1));
}

}  // namespace millrace::vitess
