#include "codecs/text/unicode.h"

#include <simdjson.h>

#include <array>
#include <bit>

#include "codecs/text/blocks.h"

namespace millrace {
namespace {

constexpr uint32_t last_code_point = 0x10ffff;

/// A code point or surrogate, and the bytes that it took.
struct Unit {
  uint32_t point;
  size_t size;
};
constexpr Unit bad_byte{'?', 1};

bool is_high_surrogate(uint32_t point) {
  return point >> 10 == 0xd800 >> 10;
}

bool is_low_surrogate(uint32_t point) {
  return point >> 10 == 0xdc00 >> 10;
}

Unit read_utf8(std::string_view text) {
  static constexpr std::array<uint32_t, 5> least_point{0, 0, 0x80, 0x800, 0x10000};
  const auto lead = static_cast<uint8_t>(text[0]);
  const auto size = static_cast<size_t>(std::countl_one(lead));
  if (size == 0) return {lead, 1};
  if (size == 1 || size > 4 || size > text.size()) return bad_byte;
  uint32_t point = lead & (0x7fU >> size);
  for (const char byte : text.substr(1, size - 1)) {
    if ((byte & 0xc0) != 0x80) return bad_byte;
    point = point << 6 | (byte & 0x3f);
  }
  return point < least_point[size] ? bad_byte : Unit{point, size};
}

template <size_t Width, std::endian Order>
Unit read_wide(std::string_view text) {
  if (text.size() < Width) return {'?', text.size()};
  uint32_t point = 0;
  for (size_t i = 0; i < Width; ++i) {
    point = point << 8 | static_cast<uint8_t>(text[Order == std::endian::big ? i : Width - 1 - i]);
  }
  return {point, Width};
}

template <Unit (*Read)(std::string_view)>
[[gnu::noinline]] std::string_view transcode(std::string_view text, Arena& arena) {
  char* const start = arena.allocate<char>((text.size() * 3 / 2) + 1);
  char* out = start;
  while (!text.empty()) {
    auto [point, size] = Read(text);
    text.remove_prefix(size);
    if (is_high_surrogate(point) && !text.empty() && is_low_surrogate(Read(text).point)) [[unlikely]] {
      const Unit low = Read(text);
      text.remove_prefix(low.size);
      point = 0x10000 + ((point & 0x3ff) << 10 | (low.point & 0x3ff));
    }
    const bool is_character = point <= last_code_point && !is_high_surrogate(point) && !is_low_surrogate(point);
    out = write_utf8(out, is_character ? point : '?');
  }
  arena.shrink(start, static_cast<size_t>(out - start));
  return {start, out};
}

class Utf8Charset final : public Charset {
 public:
  std::string_view to_utf8(std::string_view text, Arena& arena) const override {
    return is_padded_ascii(text) || is_valid_utf8(text) ? text : transcode<read_utf8>(text, arena);
  }
};

template <size_t Width, std::endian Order>
class WideCharset final : public Charset {
 public:
  std::string_view to_utf8(std::string_view text, Arena& arena) const override {
    return transcode<read_wide<Width, Order>>(text, arena);
  }
};

}  // namespace

std::shared_ptr<const Charset> unicode_charset(std::string_view name) {
  if (name == "utf8mb4" || name == "utf8mb3" || name == "binary") return std::make_shared<Utf8Charset>();
  if (name == "ucs2" || name == "utf16") return std::make_shared<WideCharset<2, std::endian::big>>();
  if (name == "utf16le") return std::make_shared<WideCharset<2, std::endian::little>>();
  if (name == "utf32") return std::make_shared<WideCharset<4, std::endian::big>>();
  return nullptr;
}

bool is_valid_utf8(std::string_view text) {
  return simdjson::validate_utf8(text);
}

bool is_utf8_but_for_surrogates(std::string_view text) {
  while (!text.empty()) {
    const auto [point, size] = read_utf8(text);
    if (point > last_code_point || (size == 1 && point != static_cast<uint8_t>(text[0]))) return false;
    text.remove_prefix(size);
  }
  return true;
}

std::string valid_utf8(std::string_view text) {
  return is_valid_utf8(text) ? std::string(text) : Utf8Charset().Charset::to_utf8(text);
}

std::string_view utf8_prefix(std::string_view text, size_t bytes) {
  while (bytes > 0 && bytes < text.size() && (static_cast<uint8_t>(text[bytes]) & 0xc0) == 0x80) --bytes;
  return text.substr(0, bytes);
}

char* write_utf8(char* out, uint32_t point) {
  const auto put = [&out](uint32_t byte) { *out++ = static_cast<char>(byte); };
  const auto put_tail = [&](int shift) { put(0x80 | (point >> shift & 0x3f)); };
  if (point < 0x80) {
    put(point);
    return out;
  }
  if (point < 0x800) {
    put(0xc0 | point >> 6);
  } else if (point < 0x10000) {
    put(0xe0 | point >> 12);
    put_tail(6);
  } else {
    put(0xf0 | point >> 18);
    put_tail(12);
    put_tail(6);
  }
  put_tail(0);
  return out;
}

}  // namespace millrace
