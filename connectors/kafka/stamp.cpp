#include "connectors/kafka/stamp.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "model/text.h"
#include "state/other_format.h"

namespace millrace {
namespace {

constexpr int hexadecimal = 16;

std::string_view take_field(std::string_view& text) {
  const auto size = static_cast<size_t>(std::ranges::find(text, ',') - text.begin());
  const std::string_view field = text.substr(0, size);
  text.remove_prefix(std::min(size + 1, text.size()));
  return field;
}

StampFlags read_flags(std::string_view letters) {
  StampFlags flags;
  for (const char letter : letters) {
    flags.ends_transaction |= letter == 'e';
    flags.ends_part |= letter == 'p';
    flags.continued |= letter == 'c';
    flags.moves_row |= letter == 'm';
    flags.copied |= letter == 'r';
    flags.skips_foreign_keys |= letter == 'f';
  }
  return flags;
}

}  // namespace

void write_stamp(const Stamp& stamp, std::string& text) {
  std::array<char, stamp_room> room{'1', ','};
  char* end = std::to_chars(&room[2], room.end(), stamp.stream, hexadecimal).ptr;
  *end++ = ',';
  end = std::to_chars(end, room.end(), stamp.sequence).ptr;
  *end++ = ',';
  if (stamp.flags.ends_transaction) *end++ = 'e';
  if (stamp.flags.ends_part) *end++ = 'p';
  if (stamp.flags.continued) *end++ = 'c';
  if (stamp.flags.moves_row) *end++ = 'm';
  if (stamp.flags.copied) *end++ = 'r';
  if (stamp.flags.skips_foreign_keys) *end++ = 'f';
  text.assign(room.data(), static_cast<size_t>(end - room.data()));
  if (stamp.previous_topic.empty() && stamp.next_topic.empty()) return;
  text += ',';
  text += stamp.previous_topic;
  text += ',';
  text += stamp.next_topic;
}

std::optional<Stamp> read_stamp(std::string_view text) {
  const auto version = parse_number<uint16_t>(take_field(text));
  if (!version || text.empty()) return std::nullopt;
  if (*version != 1) throw other_format("a record's `millrace` header", *version, 1);
  const auto stream = parse_number<uint64_t>(take_field(text), hexadecimal);
  const auto sequence = parse_number<uint64_t>(take_field(text));
  if (!stream || !sequence) return std::nullopt;
  return Stamp{*stream, *sequence, read_flags(take_field(text)), take_field(text), take_field(text)};
}

}  // namespace millrace
