#include "connectors/kafka/source/group_mirror.h"

#include <algorithm>
#include <utility>

#include "connectors/kafka/source/position.h"
#include "model/clock.h"
#include "model/job_log.h"
#include "model/log.h"

namespace millrace {

using namespace std::chrono_literals;

void GroupMirror::open(size_t lane, const Mark& mark) {
  if (!config_.mirrors_offsets) return;
  const std::scoped_lock lock(mutex_);
  marks_.at(lane) = mark;
  if (!thread_.joinable()) thread_ = std::jthread(with_this_log([this](const std::stop_token& stop) { run(stop); }));
}

void GroupMirror::note_commit(size_t lane, const MarkUpdate& update) {
  if (!config_.mirrors_offsets) return;
  const std::scoped_lock lock(mutex_);
  marks_.at(lane).apply(update);
  changed_ = true;
}

void GroupMirror::run(const std::stop_token& stop) {
  for (bool last = false; !last;) {
    last = !sleep_unless_stopped(1s, stop);
    {
      const std::scoped_lock lock(mutex_);
      // Brokers forget the offsets of a group without members some time after they were committed.
      if (std::chrono::steady_clock::now() > copy_all_at_) {
        copied_.clear();
        copy_all_at_ = std::chrono::steady_clock::now() + 10min;
        changed_ = true;
      }
      if (!std::exchange(changed_, false) && last_trouble_.empty()) continue;
    }
    try {
      copy_offsets();
      last_trouble_.clear();
    } catch (const std::exception&) {
      const Failure failure = Failure::current();
      if (std::exchange(last_trouble_, failure.cause()).empty()) {
        log_warning(failure.cause() + "; only lag monitors need them; " + failure.remedy());
      }
      last = last || stop.stop_requested();
    }
  }
}

void GroupMirror::copy_offsets() {
  Offsets moved = lowest_offsets();
  std::erase_if(moved, [&](const auto& each) {
    const auto copied = copied_.find(each.first);
    return copied == copied_.end() ? config_.subscription_of(each.first.topic) == nullptr
                                   : copied->second == each.second;
  });
  if (moved.empty()) return;
  if (!group_) group_.emplace(config_.client, config_.group);
  group_->commit(moved);
  for (const auto& [partition, offset] : moved) copied_[partition] = offset;
}

Offsets GroupMirror::lowest_offsets() {
  std::unique_lock lock(mutex_);
  const std::vector<Mark> marks = marks_;
  lock.unlock();
  if (std::ranges::any_of(marks, [](const Mark& mark) { return mark.head.position.empty(); })) return {};
  Offsets lowest = KafkaPosition::of(marks.front()).offsets();
  for (const Mark& mark : std::span(marks).subspan(1)) {
    Offsets others = KafkaPosition::of(mark).offsets();
    for (auto& [partition, offset] : lowest) offset = std::min(offset, others[partition]);
  }
  return lowest;
}

}  // namespace millrace
