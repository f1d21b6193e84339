#include "connectors/kafka/source/time_order.h"

#include <algorithm>
#include <utility>

namespace millrace {
namespace {

/// With less for each partition, waiting for the slowest would have the others fetched over and over.
constexpr size_t least_share = size_t{256} << 10U;

}  // namespace

TimeOrder::TimeOrder(const Backlog& backlog, std::string_view statements, Holds holds)
    : backlog_(backlog), ledger_(statements), holds_(std::move(holds)) {}

void TimeOrder::offer(Track& track) {
  const HeldRecord& record = track.records.front();
  const SourcePartition& partition = *track.partition;
  if (record.offset >= partition.stop_at) return;
  if (const auto hold = holds_.find(partition.name); hold != holds_.end() && hold->second.offset == record.offset) {
    held_[partition.name] = &track;
    return;
  }
  // Within one millisecond, a statement goes first.
  heap_.push((static_cast<uint64_t>(record.time) * 2) + (record.statement_id == 0 ? 1 : 0), track);
}

std::optional<int64_t> TimeOrder::oldest_time() const {
  if (heap_.top() == nullptr) return std::nullopt;
  return heap_.top()->records.front().time;
}

Track* TimeOrder::next(std::optional<Wait>& wait) {
  Track* const track = heap_.top();
  const HeldRecord& record = track->records.front();
  const size_t partitions = backlog_.partitions().size();
  if (partitions == 1 || is_copy(record)) return track;
  const bool statement = record.statement_id != 0;
  if (statement && record.offset >= track->partition->surveyed) {
    wait = {.survey = Wait::Survey::now};
    return nullptr;
  }
  if (statement || partitions * least_share <= backlog_.budget()) {
    if (const SourcePartition* behind = laggard(record.time)) {
      wait = {.partition = behind};
      return nullptr;
    }
  }
  if (!statement) return track;
  Track* const due = holder_of_copy(*track);
  if (due->records.front().removes_rows) {
    // Older rows that came after it would outlive it.
    for (const auto& [partition, held] : held_) {
      if (held->records.front().time < due->records.front().time) overdue_.insert(partition);
    }
  }
  if (overdue_.empty()) return due;
  wait = Wait{};
  return nullptr;
}

int64_t TimeOrder::safe_time_of(const SourcePartition& partition) {
  if (!partition.may_hide(0, std::min(partition.committed_end, partition.stop_at))) return INT64_MAX;
  const Track* track = partition.track_of(0);
  // Only the records of streams can show how far a partition has come with none of these at hand.
  return track != nullptr && track->missing_from ? INT64_MIN : partition.newest_time;
}

const SourcePartition* TimeOrder::laggard(int64_t time) {
  if (time < safe_before_) return nullptr;
  const SourcePartition& slowest = *std::ranges::min_element(backlog_.partitions(), {}, safe_time_of);
  safe_before_ = safe_time_of(slowest);
  return time < safe_before_ ? nullptr : &slowest;
}

// What precedes a copy in its partition precedes the statement, whatever the times say.
Track* TimeOrder::holder_of_copy(const Track& first) const {
  const uint64_t id = first.records.front().statement_id;
  for (const auto& [rank, track] : heap_.entries()) {
    if (track->records.front().statement_id != id && std::ranges::count(track->statements, id) > 0) return track;
  }
  return heap_.top();
}

bool TimeOrder::is_copy(const HeldRecord& record) const {
  return record.statement_id != 0 && ledger_.is_copy(record.statement_id, record.partition);
}

void TimeOrder::take(const Track& track) {
  heap_.remove(track);
  const HeldRecord& record = track.records.front();
  if (record.statement_id == 0) return;
  if (!is_copy(record)) {
    for (const auto& [partition, hold] : Holds(holds_)) {
      if (!hold.tried.contains(record.statement_id)) release(partition);
    }
  }
  const auto siblings = std::ranges::count(backlog_.partitions(), track.partition->topic, &SourcePartition::topic);
  ledger_.note(record.statement_id, record.partition, static_cast<size_t>(siblings));
  ledger_changed_ = true;
}

void TimeOrder::left(Track& track) {
  if (track.records.empty()) {
    safe_before_ = std::min(safe_before_, safe_time_of(*track.partition));
  } else {
    offer(track);
  }
}

std::vector<TopicPartition> TimeOrder::expire_holds() {
  std::vector<TopicPartition> expired;
  for (const auto& [partition, track] : held_) {
    const Hold& hold = holds_.at(partition);
    const int64_t horizon = track->records.front().time + hold.patience;
    if (overdue_.contains(partition) || (std::chrono::steady_clock::now() >= hold.until &&
                                         oldest_time().value_or(INT64_MAX) > horizon && laggard(horizon) == nullptr)) {
      expired.push_back(partition);
    }
  }
  for (const TopicPartition& partition : expired) release(partition);
  return expired;
}

void TimeOrder::release(const TopicPartition& partition) {
  holds_.erase(partition);
  overdue_.erase(partition);
  if (const auto held = held_.extract(partition)) offer(*held.mapped());
}

std::optional<std::string> TimeOrder::take_statements() {
  if (!std::exchange(ledger_changed_, false)) return std::nullopt;
  return ledger_.state();
}

}  // namespace millrace
