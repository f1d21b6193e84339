#include "connectors/mysql/binlog/binlog_cursor.h"

#include <fmt/core.h>

#include <utility>

#include "codecs/binlog/mariadb_events.h"

namespace millrace {
namespace {

/// Whether the server makes the event up, or changes it, when it sends it.
bool is_synthetic(EventType type) {
  return type == EventType::rotate || type == EventType::format_description || type == EventType::heartbeat ||
         type == EventType::start_encryption;
}

Anchor anchor_of(const Event& event) {
  return {static_cast<uint32_t>(event.bytes.size()), fingerprint(event)};
}

}  // namespace

Failure log_was_replaced(const MysqlServer& server, const BinlogPosition& position) {
  return {Fault::blocked,
          fmt::format("the binlog of {} no longer holds what the job read before {}: it was reset, or cut by a crash",
                      server.endpoint().address(), position.place.text()),
          "the sinks may now differ from the source: copy the tables again with `millrace resnapshot`, or choose a "
          "position with `millrace state set`"};
}

BinlogCursor::BinlogCursor(const MysqlServer& server, BinlogPosition start, std::optional<uint32_t> server_id)
    : position_(std::move(start)),
      dump_(server, {position_.place.file, position_.place.offset - position_.anchor.size}, server_id) {
  if (position_.anchor.size != 0 && !finds_anchor()) throw log_was_replaced(server, position_);
}

bool BinlogCursor::finds_anchor() {
  bool file_opened = false;
  try {
    Event event = dump_.fetch();
    while (is_synthetic(event.type) && event.type != EventType::heartbeat) {
      file_opened = event.type != EventType::rotate;
      event = dump_.fetch();
    }
    return anchor_of(event) == position_.anchor && dump_.place() == position_.place;
  } catch (const Failure& failure) {
    // In another log the offset is most likely inside an event, which reads as damage.
    if (!file_opened || failure.fault() != Fault::blocked) throw;
    return false;
  }
}

EventRole BinlogCursor::next() {
  pass_transaction();
  event_ = fetch();
  const bool was_inside = tracker_.inside();
  const EventRole role = tracker_.follow(event_);
  transaction_to_pass_ = tracker_.just_ended();
  if (!was_inside) {
    const std::optional<Gtid>& gtid = tracker_.header().gtid;
    seen_before_ = tracker_.inside() && gtid && position_.gtids && position_.gtids->contains(*gtid);
    if (!tracker_.inside() && !transaction_to_pass_ && role == EventRole::none) {
      if (const auto earlier = parse_earlier_gtids(event_); earlier && position_.gtids) position_.gtids->add(*earlier);
      pass_event();
    }
  }
  return seen_before_ ? EventRole::none : role;
}

Event BinlogCursor::fetch() {
  while (true) {
    if (in_payload_) [[unlikely]] {
      if (const std::optional<Event> inner = payload_.next()) return *inner;
      in_payload_ = false;
    }
    outer_event_ = dump_.fetch();
    if (outer_event_.type < EventType::transaction_payload) return outer_event_;
    if (is_compressed(outer_event_.type)) return inflate(outer_event_, inflated_);
    if (outer_event_.type != EventType::transaction_payload) return outer_event_;
    payload_.open(outer_event_);
    in_payload_ = true;
  }
}

void BinlogCursor::pass_transaction() {
  if (!std::exchange(transaction_to_pass_, false)) return;
  // A transaction that a crash cut short is ended by the next file, and never had its GTID.
  if (position_.gtids && event_.type != EventType::format_description) {
    if (const std::optional<Gtid>& gtid = tracker_.header().gtid) {
      position_.gtids->add(*gtid);
    } else {
      position_.gtids.reset();
    }
  }
  pass_event();
}

void BinlogCursor::pass_event() {
  if (dump_.place() == position_.place) return;
  position_.place = dump_.place();
  position_.anchor = is_synthetic(outer_event_.type) ? Anchor{} : anchor_of(outer_event_);
}

}  // namespace millrace
