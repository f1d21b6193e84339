#include "connectors/kafka/source/lane_memory.h"

#include <algorithm>
#include <utility>

namespace millrace {

std::optional<Offsets> OrdinalJournal::restart(std::optional<uint64_t> end_before_ordinal) {
  if (end_before_ordinal && end_before_ordinal != cut_before_) {
    const auto later = std::ranges::upper_bound(steps_, *end_before_ordinal, {}, &Step::transaction);
    const uint64_t blamed = later == steps_.begin() ? 0 : std::prev(later)->transaction;
    cut_.clear();
    for (const Step& step : steps_) {
      if (step.transaction >= blamed) break;
      int64_t& next = cut_[partitions_[step.slot].name];
      next = std::max(next, step.next);
    }
  }
  cut_before_ = end_before_ordinal;
  partitions_.clear();
  steps_.clear();
  forgotten_ = 0;
  return end_before_ordinal ? std::optional(cut_) : std::nullopt;
}

void OrdinalJournal::add(uint64_t transaction, size_t slot, int64_t offset) {
  uint64_t& last = partitions_[slot].last_step;
  if (last > forgotten_ && steps_[last - forgotten_ - 1].transaction == transaction) {
    steps_[last - forgotten_ - 1].next = offset + 1;
    return;
  }
  steps_.push_back({transaction, slot, offset + 1});
  last = forgotten_ + steps_.size();
}

void OrdinalJournal::forget_committed() {
  for (const uint64_t committed = committed_; !steps_.empty() && steps_.front().transaction < committed; ++forgotten_) {
    steps_.pop_front();
  }
}

bool EarlyRows::hold(const TopicPartition& partition, Hold hold, uint64_t ordinal, const std::string& shape) {
  const std::scoped_lock lock(mutex_);
  if (const auto waited = in_vain_.find(shape); waited != in_vain_.end() && ordinal < waited->second) return false;
  Hold& held = holds_[partition];
  if (held.offset == hold.offset) hold.tried = std::move(held.tried);
  for (const auto& [at, id] : statements_) {
    if (at < ordinal) hold.tried.insert(id);
  }
  held = std::move(hold);
  shapes_[partition] = shape;
  return true;
}

Holds EarlyRows::restart() {
  const std::scoped_lock lock(mutex_);
  statements_.clear();
  return holds_;
}

void EarlyRows::note_expiry(const TopicPartition& partition) {
  const std::scoped_lock lock(mutex_);
  in_vain_[shapes_[partition]] = UINT64_MAX;
  holds_.erase(partition);
}

void EarlyRows::note_statement(uint64_t id, uint64_t ordinal) {
  constexpr size_t most_remembered = 10'000;
  const std::scoped_lock lock(mutex_);
  statements_[ordinal] = id;
  if (statements_.size() > most_remembered) statements_.erase(statements_.begin());
  for (auto& [shape, until] : in_vain_) until = std::min(until, ordinal);
}

}  // namespace millrace
