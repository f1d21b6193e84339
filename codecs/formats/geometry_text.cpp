#include "codecs/formats/geometry_text.h"

#include <array>
#include <bit>

#include "codecs/binlog/byte_reader.h"
#include "codecs/formats/json_row.h"
#include "codecs/text/number_text.h"

namespace millrace {
namespace {

enum Shape : uint8_t { point = 1, line, polygon, points, lines, polygons, collection };

class WktWriter {
 public:
  WktWriter(std::string_view wkb, Buffer& out) : wkb_(wkb), out_(&out) {}

  void whole() {
    geometry(collection, 0);
    if (!wkb_.at_end()) throw_damaged("a spatial value goes on after its end");
  }

 private:
  /// Only a collection names its members, which may be of any shape.
  void geometry(uint32_t within, int depth) {
    constexpr int deepest = 100;
    constexpr std::array<std::string_view, 7> names{
        "POINT ", "LINESTRING ", "POLYGON ", "MULTIPOINT ", "MULTILINESTRING ", "MULTIPOLYGON ", "GEOMETRYCOLLECTION "};
    const bool little_endian = wkb_.u8() == 1;
    const uint32_t shape = wkb_.u32();
    const bool named = within == collection;
    const bool belongs = named ? shape >= point && shape <= collection : shape == within - polygon;
    if (!little_endian || !belongs || depth > deepest) {
      throw_damaged("a spatial value is not one that MySQL stores, or is nested more than 100 deep");
    }
    if (named) out_->append(names[shape - point]);
    switch (shape) {
      case point: list(1, [&] { coordinates(); }); break;
      case line: path(); break;
      case polygon: list(wkb_.u32(), [&] { path(); }); break;
      default: list(wkb_.u32(), [&] { geometry(shape, depth + 1); }); break;
    }
  }

  void list(uint32_t count, const auto& item) {
    for (uint32_t i = 0; i < count; ++i) {
      out_->append(i == 0 ? "(" : ", ");
      item();
    }
    out_->append(count == 0 ? "EMPTY" : ")");
  }

  void path() {
    list(wkb_.u32(), [&] { coordinates(); });
  }

  void coordinates() {
    number();
    out_->append(" ");
    number();
  }

  void number() {
    out_->commit(write_shortest(out_->reserve(number_room), if_finite(std::bit_cast<double>(wkb_.u64()))));
  }

  ByteReader wkb_;
  Buffer* out_;
};

}  // namespace

std::optional<StoredGeometry> StoredGeometry::of(std::string_view stored) {
  if (stored.size() <= sizeof srid) return std::nullopt;
  ByteReader bytes(stored);
  return StoredGeometry{bytes.u32(), bytes.rest()};
}

void append_wkt(std::string_view wkb, Buffer& out) {
  WktWriter(wkb, out).whole();
}

}  // namespace millrace
