#include "codecs/binlog/mariadb_events.h"

#include <libdeflate.h>

#include <array>
#include <memory>
#include <new>

#include "codecs/binlog/byte_reader.h"
#include "codecs/binlog/event_bodies.h"

namespace millrace {
namespace {

EventType plain_type_of(EventType compressed) {
  using enum EventType;
  constexpr std::array plain{query,      write_rows_v1, update_rows_v1, delete_rows_v1,
                             write_rows, update_rows,   delete_rows};
  return plain.at(static_cast<size_t>(compressed) - static_cast<size_t>(compressed_query));
}

/// The statement, or the rows after the lists of their columns.
std::string_view packed_part(const Event& event) {
  if (event.type == EventType::query) return query_text(event);
  const RowsEvent rows = parse_rows_event(event);
  ByteReader body(rows.rows);
  const uint64_t list_size = (body.packed() + 7) / 8;
  body.skip(rows.operation == Operation::update ? 2 * list_size : list_size);
  return body.rest();
}

/// A byte that names the algorithm and the width of the size, then the size with its high byte first.
size_t read_plain_size(ByteReader& packed) {
  constexpr uint8_t zlib = 0x80;
  constexpr uint8_t width_bits = 0x07;
  constexpr size_t best_ratio = 1032;
  constexpr size_t largest_event = size_t{1} << 30;
  const uint8_t first = packed.u8();
  if ((first & ~width_bits) != zlib) throw_damaged("it names an unknown compression");
  size_t size = 0;
  for (const char byte : packed.bytes(first & width_bits)) size = size << 8 | static_cast<uint8_t>(byte);
  if (size > largest_event || size > best_ratio * packed.rest().size()) throw_damaged("it cannot unpack to its size");
  return size;
}

libdeflate_decompressor* decompressor() {
  thread_local const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> own(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!own) throw std::bad_alloc();
  return own.get();
}

}  // namespace

MariadbGroup parse_mariadb_group(const Event& event) {
  constexpr uint8_t standalone = 0x01;
  constexpr uint8_t has_commit_id = 0x02;
  constexpr uint8_t has_xid = 0x40 | 0x80;
  constexpr uint8_t starts_or_rolls_back_alter = 0x02 | 0x08;
  ByteReader body(event.body);
  MariadbGroup group;
  group.gtid.sequence = body.u64();
  group.gtid.domain = body.u32();
  group.gtid.server = event.server_id;
  const uint8_t flags = body.u8();
  group.standalone = (flags & standalone) != 0;
  if ((flags & has_commit_id) != 0) body.skip(sizeof(uint64_t));
  if ((flags & has_xid) == 0 && !body.at_end()) group.without_effect = (body.u8() & starts_or_rolls_back_alter) != 0;
  return group;
}

Event inflate(const Event& compressed, Buffer& storage) {
  Event event = compressed;
  event.type = plain_type_of(compressed.type);
  ByteReader packed(packed_part(event));
  storage.clear();
  storage.append(event.body.substr(0, event.body.size() - packed.rest().size()));
  const size_t size = read_plain_size(packed);
  char* const room = storage.reserve(size);
  if (libdeflate_zlib_decompress(decompressor(), packed.rest().data(), packed.rest().size(), room, size, nullptr) !=
      LIBDEFLATE_SUCCESS) {
    throw_damaged("it does not unpack");
  }
  storage.commit(room + size);
  event.body = storage.view();
  return event;
}

}  // namespace millrace
