#include <modp_b16.h>
#include <modp_b64.h>

#include <algorithm>
#include <cstring>

#include "codecs/messages/values/values.h"
#include "codecs/text/blocks.h"
#include "codecs/text/json_text.h"
#include "model/text.h"

namespace millrace {
namespace {

constexpr size_t undecodable = static_cast<size_t>(-1);

std::string_view from_base64(std::string_view text, Arena& arena) {
  char* const room = arena.allocate<char>(modp_b64_decode_len(text.size()) + 2);
  const size_t size = text.size() % 4 == 0 ? modp_b64_decode(room, text.data(), text.size()) : undecodable;
  if (size == undecodable) refuse_spelling("base64");
  return {room, size};
}

std::string_view from_url_base64(std::string_view text, Arena& arena) {
  const size_t size = (text.size() + 3) / 4 * 4;
  char* const room = arena.allocate<char>(size);
  std::fill(write_text(room, text), room + size, '=');
  std::replace(room, room + size, '-', '+');
  std::replace(room, room + size, '_', '/');
  return from_base64({room, size}, arena);
}

std::string_view from_hex(std::string_view text, Arena& arena) {
  char* const room = arena.allocate<char>(modp_b16_decode_len(text.size()));
  const size_t size = modp_b16_decode(room, text.data(), text.size());
  if (size == undecodable) refuse_spelling("hexadecimal");
  return {room, size};
}

std::string_view from_code_points(std::string_view text, Arena& arena) {
  if (is_padded_ascii(text)) return text;
  char* const room = arena.allocate<char>(text.size());
  char* out = room;
  for (size_t i = 0; i < text.size(); ++i) {
    const auto lead = static_cast<uint8_t>(text[i]);
    if (lead > 0xC3) refuse_spelling("bytes written as one character each, up to U+00FF");
    *out++ = static_cast<char>(lead < 0x80 ? lead : (lead << 6) | (text[++i] & 0x3F));
  }
  return {room, out};
}

}  // namespace

std::string_view read_bytes(const JsonValue& value, BytesSpelling spelling, Arena& arena) {
  if (value.kind != JsonKind::string) refuse_spelling("a string of bytes");
  if (value.text.empty()) return value.text;
  switch (spelling) {
    case BytesSpelling::base64: return from_base64(value.text, arena);
    case BytesSpelling::base64_url: return from_url_base64(value.text, arena);
    case BytesSpelling::hex: return from_hex(value.text, arena);
    case BytesSpelling::code_points: break;
  }
  return from_code_points(value.text, arena);
}

uint64_t read_bits(const JsonValue& value, BitsSpelling spelling, Arena& arena) {
  if (value.kind == JsonKind::boolean) return value.is_true() ? 1 : 0;
  if (value.kind != JsonKind::string || spelling == BitsSpelling::number) {
    const auto bits = parse_number<uint64_t>(value.text);
    if (!bits) refuse_spelling("the number of a BIT");
    return *bits;
  }
  const std::string_view bytes = read_bytes(value, BytesSpelling::base64, arena);
  if (bytes.size() > sizeof(uint64_t)) refuse_spelling("base64 of up to 64 bits");
  uint64_t bits = 0;
  for (size_t i = 0; i < bytes.size(); ++i) {
    const size_t place = spelling == BitsSpelling::big_endian_base64 ? i : bytes.size() - 1 - i;
    bits = bits << 8 | static_cast<uint8_t>(bytes[place]);
  }
  return bits;
}

std::string_view read_vector(const JsonValue& value, BytesSpelling spelling, Arena& arena) {
  if (value.kind != JsonKind::array) return read_bytes(value, spelling, arena);
  const JsonValue& items = opened(value, arena);
  char* const room = arena.allocate<char>(items.extent * sizeof(float));
  char* out = room;
  for (const JsonValue& item : items) {
    const auto number = read_real<float>(item.text);
    std::memcpy(out, &number, sizeof number);
    out += sizeof number;
  }
  return {room, out};
}

}  // namespace millrace
