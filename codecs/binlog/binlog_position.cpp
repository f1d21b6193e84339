#include "codecs/binlog/binlog_position.h"

#include <nlohmann/json.hpp>
#include <utility>

#include "codecs/binlog/event_bodies.h"
#include "codecs/text/stored_json.h"
#include "model/failure.h"
#include "model/text.h"

namespace millrace {
namespace {

[[noreturn]] void throw_unreadable() {
  throw Failure(Fault::blocked, "the stored position is not a MySQL binlog position",
                "restore the job's state, or choose a position with `millrace state set`");
}

}  // namespace

void BinlogOffset::move_past(const Event& event) {
  if (event.type == EventType::rotate) [[unlikely]] {
    const Rotation rotation = parse_rotation(event);
    file = rotation.file;
    offset = rotation.offset;
    return;
  }
  // Offsets in events wrap at 4 GiB, so only the step forward counts.
  const auto step = static_cast<int32_t>(event.end_offset - static_cast<uint32_t>(offset));
  // An event of the file may end at a multiple of 4 GiB too.
  const bool made_up = event.end_offset == 0 &&
                       (event.type == EventType::format_description || static_cast<size_t>(step) != event.bytes.size());
  if (step > 0 && !made_up) offset += static_cast<uint64_t>(step);
}

uint64_t BinlogOffset::file_number() const {
  return parse_number<uint64_t>(std::string_view(file).substr(file.rfind('.') + 1)).value_or(0);
}

std::string BinlogOffset::text() const {
  return file + ':' + std::to_string(offset);
}

std::strong_ordering BinlogOffset::operator<=>(const BinlogOffset& other) const {
  if (file == other.file) return offset <=> other.offset;
  return std::pair(file_number(), offset) <=> std::pair(other.file_number(), other.offset);
}

std::string BinlogPosition::encode() const {
  nlohmann::ordered_json stored{{"file", place.file}, {"pos", place.offset}};
  if (gtids) stored["gtid"] = gtids->text();
  if (gtids && !gtids->mariadb().ahead().empty()) stored["domains_ahead"] = gtids->mariadb().ahead();
  stored["server"] = server;
  if (anchor.size != 0) stored["anchor"] = {anchor.size, anchor.fingerprint};
  if (delivered_changes != 0) {
    stored["delivered_changes"] = delivered_changes;
    stored["delivered_of"] = delivered_of;
  }
  return stored.dump();
}

BinlogPosition BinlogPosition::decode(std::string_view stored) {
  try {
    const auto fields = parse_stored(stored);
    BinlogPosition position{.server = fields.at("server"), .place = {fields.at("file"), fields.at("pos")}};
    if (fields.contains("gtid")) {
      position.gtids = GtidSet::parse(fields["gtid"].get<std::string>());
      if (!position.gtids) throw_unreadable();
      position.gtids->mariadb().set_ahead(fields.value("domains_ahead", std::set<uint32_t>()));
    }
    if (fields.contains("anchor")) position.anchor = {fields["anchor"].at(0), fields["anchor"].at(1)};
    position.delivered_changes = fields.value("delivered_changes", uint64_t{0});
    position.delivered_of = fields.value("delivered_of", "");
    return position;
  } catch (const nlohmann::json::exception&) {
    throw_unreadable();
  }
}

}  // namespace millrace
