#include "codecs/binlog/gtid_set.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <iterator>
#include <limits>

#include "codecs/binlog/byte_reader.h"
#include "model/text.h"

namespace millrace {
namespace {

constexpr int64_t largest_number = std::numeric_limits<int64_t>::max() - 1;
constexpr size_t longest_tag = 32;
/// A set with tags has this in the first and last byte of its count.
constexpr uint64_t tagged_format = 1;
constexpr int last_byte_shift = 56;

bool dash_precedes(size_t byte) {
  return byte == 4 || byte == 6 || byte == 8 || byte == 10;
}

std::string uuid_text(const GtidOrigin& origin) {
  std::string text;
  for (size_t i = 0; i < origin.uuid.size(); ++i) {
    text += fmt::format("{}{:02x}", dash_precedes(i) ? "-" : "", static_cast<uint8_t>(origin.uuid[i]));
  }
  return text;
}

bool parse_uuid(std::string_view text, GtidOrigin& origin) {
  if (text.size() != 36) return false;
  for (size_t i = 0; i < origin.uuid.size(); ++i) {
    if (dash_precedes(i)) {
      if (!text.starts_with('-')) return false;
      text.remove_prefix(1);
    }
    const auto byte = parse_number<uint8_t>(text.substr(0, 2), 16);
    if (!byte) return false;
    origin.uuid[i] = static_cast<char>(*byte);
    text.remove_prefix(2);
  }
  return true;
}

bool is_tag(std::string_view text) {
  return !text.empty() && text.size() <= longest_tag && std::isdigit(static_cast<unsigned char>(text[0])) == 0 &&
         std::ranges::all_of(text, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
}

void append_u64(std::string& out, uint64_t value) {
  out.append(std::bit_cast<std::array<char, sizeof value>>(value).data(), sizeof value);
}

}  // namespace

std::string logged_tag(std::string_view bytes) {
  if (!bytes.empty() && !is_tag(bytes)) throw_damaged("a GTID has an impossible tag");
  return lower_case(bytes);
}

std::string MysqlGtid::text() const {
  return fmt::format("{}:{}{}{}", uuid_text(origin), origin.tag, origin.tag.empty() ? "" : ":", number);
}

std::string Gtid::text() const {
  const auto* mysql = std::get_if<MysqlGtid>(this);
  return mysql != nullptr ? mysql->text() : std::get<MariadbGtid>(*this).text();
}

std::optional<GtidSet> GtidSet::parse(std::string_view text) {
  if (const auto state = parse_mariadb_state(text)) return GtidSet(MariadbPosition(*state));
  GtidSet set;
  for (const std::string_view server : split(text, ',')) {
    if (!trimmed(server).empty() && !set.parse_one_server(server)) return std::nullopt;
  }
  return set;
}

bool GtidSet::parse_one_server(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, ':');
  GtidOrigin origin;
  if (parts.size() < 2 || !parse_uuid(trimmed(parts[0]), origin)) return false;
  for (size_t i = 1; i < parts.size(); ++i) {
    const std::string_view part = trimmed(parts[i]);
    if (is_tag(part) && i + 1 < parts.size()) {
      origin.tag = lower_case(part);
      continue;
    }
    const std::vector<std::string_view> bounds = split(part, '-');
    const auto first = parse_number<int64_t>(trimmed(bounds.front()));
    const auto last = parse_number<int64_t>(trimmed(bounds.back()));
    if (bounds.size() > 2 || !first || !last || *first < 1 || *last < *first || *last > largest_number) return false;
    add(origin, {*first, *last});
  }
  return true;
}

GtidSet GtidSet::decode(std::string_view bytes) {
  ByteReader reader(bytes);
  uint64_t count = reader.u64();
  const bool tagged = count >> last_byte_shift == tagged_format;
  if (tagged) count = count << 8 >> 16;
  GtidSet set;
  for (; count > 0; --count) {
    GtidOrigin origin;
    reader.bytes(origin.uuid.size()).copy(origin.uuid.data(), origin.uuid.size());
    // A tag's length is a variable-length integer, which for short ones is the value doubled.
    if (tagged) origin.tag = logged_tag(reader.bytes(reader.u8() / 2));
    for (uint64_t ranges = reader.u64(); ranges > 0; --ranges) {
      const auto first = static_cast<int64_t>(reader.u64());
      const auto end = static_cast<int64_t>(reader.u64());
      if (first < 1 || end <= first) throw_damaged("a GTID range is empty");
      set.add(origin, {first, end - 1});
    }
  }
  return set;
}

std::string GtidSet::text() const {
  std::string text = text_of(mariadb_.gtids());
  const GtidOrigin* previous = nullptr;
  for (const auto& [origin, ranges] : ranges_) {
    if (previous == nullptr || previous->uuid != origin.uuid) text += (text.empty() ? "" : ",") + uuid_text(origin);
    if (!origin.tag.empty()) text += ':' + origin.tag;
    for (const auto [first, last] : ranges) {
      text += first == last ? fmt::format(":{}", first) : fmt::format(":{}-{}", first, last);
    }
    previous = &origin;
  }
  return text;
}

std::string GtidSet::encode() const {
  const bool tagged = std::ranges::any_of(ranges_, [](const auto& entry) { return !entry.first.tag.empty(); });
  std::string out;
  append_u64(out, tagged ? tagged_format << last_byte_shift | ranges_.size() << 8 | tagged_format : ranges_.size());
  for (const auto& [origin, ranges] : ranges_) {
    out.append(origin.uuid.data(), origin.uuid.size());
    if (tagged) out += static_cast<char>(origin.tag.size() * 2) + origin.tag;
    append_u64(out, ranges.size());
    for (const auto [first, last] : ranges) {
      append_u64(out, static_cast<uint64_t>(first));
      append_u64(out, static_cast<uint64_t>(last) + 1);
    }
  }
  return out;
}

void GtidSet::add(const Gtid& gtid) {
  if (const auto* mysql = std::get_if<MysqlGtid>(&gtid)) {
    add(mysql->origin, {mysql->number, mysql->number});
  } else {
    mariadb_.pass(std::get<MariadbGtid>(gtid));
  }
}

void GtidSet::add(const GtidSet& other) {
  mariadb_.add_domains(other.mariadb_);
  for (const auto& [origin, ranges] : other.ranges_) {
    for (const Range range : ranges) add(origin, range);
  }
}

void GtidSet::add(const GtidOrigin& origin, Range range) {
  Ranges& ranges = ranges_[origin];
  const auto begin = std::ranges::lower_bound(ranges, range.first - 1, {}, &Range::last);
  const auto end = std::ranges::upper_bound(begin, ranges.end(), range.last + 1, {}, &Range::first);
  if (begin == end) {
    ranges.insert(begin, range);
    return;
  }
  *begin = {std::min(range.first, begin->first), std::max(range.last, std::prev(end)->last)};
  ranges.erase(std::next(begin), end);
}

bool GtidSet::contains(const Gtid& gtid) const {
  const auto* mysql = std::get_if<MysqlGtid>(&gtid);
  if (mysql == nullptr) return mariadb_.has_seen(std::get<MariadbGtid>(gtid));
  const auto found = ranges_.find(mysql->origin);
  if (found == ranges_.end()) return false;
  const auto range = std::ranges::lower_bound(found->second, mysql->number, {}, &Range::last);
  return range != found->second.end() && range->first <= mysql->number;
}

GtidSet GtidSet::minus(const GtidSet& other) const {
  static const Ranges none;
  GtidSet rest(mariadb_);
  for (const auto& [origin, ranges] : ranges_) {
    const auto found = other.ranges_.find(origin);
    const Ranges& holes = found == other.ranges_.end() ? none : found->second;
    for (Range range : ranges) {
      auto hole = std::ranges::lower_bound(holes, range.first, {}, &Range::last);
      for (; hole != holes.end() && hole->first <= range.last; ++hole) {
        if (hole->first > range.first) rest.add(origin, {range.first, hole->first - 1});
        range.first = hole->last + 1;
      }
      if (range.first <= range.last) rest.add(origin, range);
    }
  }
  return rest;
}

}  // namespace millrace
