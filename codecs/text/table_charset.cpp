#include "codecs/text/table_charset.h"

#include <cstring>
#include <optional>

#include "codecs/text/blocks.h"
#include "codecs/text/unicode.h"
#include "model/failure.h"

namespace millrace {
namespace {

constexpr size_t ascii_codes = 128;
constexpr size_t pair_codes = size_t{1} << 16;
/// EUC-JP's "single shift 3".
constexpr uint8_t triple_lead = 0x8f;
/// GB 18030 lays out the planes after the first in order, from this place on.
constexpr uint32_t first_supplementary_quad = 189'000;
constexpr uint32_t supplementary_characters = 0x100000;

uint8_t byte_at(std::string_view text, size_t index) {
  return static_cast<uint8_t>(text[index]);
}

size_t pair_at(std::string_view text, size_t index) {
  return size_t{byte_at(text, index)} << 8 | byte_at(text, index + 1);
}

std::optional<uint32_t> quad_place(std::string_view text) {
  if (text.size() < 4) return std::nullopt;
  uint32_t place = 0;
  for (size_t i = 0; i < 4; i += 2) {
    const uint32_t high = byte_at(text, i) - 0x81U;
    const uint32_t digit = byte_at(text, i + 1) - 0x30U;
    if (high >= 126 || digit >= 10) return std::nullopt;
    place = (((place * 126) + high) * 10) + digit;
  }
  return place;
}

}  // namespace

std::vector<TableCharset::CodeSpace> TableCharset::code_spaces(uint32_t character_bytes) {
  std::vector<CodeSpace> spaces{{{0x00, 0xff}}};
  if (character_bytes >= 2) spaces.push_back({{0x81, 0xfe}, {0x40, 0xfe}});
  if (character_bytes == 3) spaces.push_back({{triple_lead, triple_lead}, {0xa1, 0xfe}, {0xa1, 0xfe}});
  if (character_bytes == 4) spaces.push_back({{0x81, 0x84}, {0x30, 0x39}, {0x81, 0xfe}, {0x30, 0x39}});
  return spaces;
}

void TableCharset::add(std::string_view code, std::string_view utf8) {
  Character character{.size = static_cast<uint8_t>(utf8.size())};
  if (code.empty() || utf8.size() > character.bytes.size() || !is_valid_utf8(utf8)) {
    throw Failure(Fault::blocked, "the server converts a character in an unknown way",
                  "convert the columns in this character set to utf8mb4");
  }
  utf8.copy(character.bytes.data(), utf8.size());
  const auto store = [&](std::vector<Character>& table, size_t size, size_t index) {
    table.resize(size);
    table.at(index) = character;
  };
  singles_[byte_at(code, 0)] = code.size() == 1 ? character : Character{};
  if (code.size() == 1 && code == utf8) ++ascii_kept_;
  if (code.size() == 2) store(pairs_, pair_codes, pair_at(code, 0));
  if (code.size() == 3) store(triples_, pair_codes, pair_at(code, 1));
  if (const auto place = quad_place(code)) store(quads_, pair_codes, *place);
}

std::string_view TableCharset::to_utf8(std::string_view text, Arena& arena) const {
  if (ascii_kept_ == ascii_codes && is_padded_ascii(text)) return text;
  char* const start = arena.allocate<char>(text.size() * 3);
  char* out = start;
  const Character* const pairs = pairs_.empty() ? nullptr : pairs_.data();
  const auto put = [&out](const Character& character) {
    const size_t size = character.size;
    std::memcpy(out, &character, sizeof character);
    out += size;
  };
  while (!text.empty()) {
    if (const Character& single = singles_[byte_at(text, 0)]; single.size != 0) {
      put(single);
      text.remove_prefix(1);
    } else if (pairs != nullptr && text.size() >= 2 && pairs[pair_at(text, 0)].size != 0) {
      put(pairs[pair_at(text, 0)]);
      text.remove_prefix(2);
    } else {
      const Converted converted = convert_long_code(text, out);
      out = converted.end;
      text.remove_prefix(converted.code_size);
    }
  }
  arena.shrink(start, static_cast<size_t>(out - start));
  return {start, out};
}

TableCharset::Converted TableCharset::convert_long_code(std::string_view text, char* out) const {
  const auto put = [out](const Character& character) {
    std::memcpy(out, &character, sizeof character);
    return out + character.size;
  };
  if (!triples_.empty() && text.size() >= 3 && byte_at(text, 0) == triple_lead) {
    if (const Character& triple = triples_[pair_at(text, 1)]; triple.size != 0) return {put(triple), 3};
  }
  const auto place = quads_.empty() ? std::nullopt : quad_place(text);
  if (!place) return {write_utf8(out, '?'), 1};
  if (*place < quads_.size() && quads_[*place].size != 0) return {put(quads_[*place]), 4};
  const uint32_t offset = *place - first_supplementary_quad;
  return {write_utf8(out, offset < supplementary_characters ? 0x10000 + offset : '?'), 4};
}

}  // namespace millrace
