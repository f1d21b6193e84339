#include "model/wait_note.h"

#include <utility>

namespace millrace {

std::optional<WaitBoard::Wait> WaitBoard::oldest() const {
  const std::scoped_lock lock(mutex_);
  return waits_.empty() ? std::nullopt : std::optional(waits_.front());
}

std::shared_ptr<WaitBoard>& WaitBoard::of_this_thread() {
  thread_local std::shared_ptr<WaitBoard> board;
  return board;
}

WaitNote::WaitNote(std::string reason) {
  if (!board_) return;
  const std::scoped_lock lock(board_->mutex_);
  place_ = board_->waits_.insert(board_->waits_.end(), {std::move(reason), std::chrono::steady_clock::now()});
}

WaitNote::~WaitNote() {
  if (!board_) return;
  const std::scoped_lock lock(board_->mutex_);
  board_->waits_.erase(place_);
}

}  // namespace millrace
